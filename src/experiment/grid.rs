//! A `[[grid]]` of an experiment file: one method with every combination of some options.

use crate::core::spelling::Spelling;
use crate::{Error, Result};
use itertools::Itertools;
use toml::{Table, Value};

/// A few long lists have more combinations than memory holds.
const MAX_METHODS: usize = 10_000;

/// The values of one option, as a spelling writes them.
fn values(key: &str, given: &Value) -> Result<Vec<String>> {
    let text = |value: &Value| match value {
        Value::String(text) => Some(text.clone()),
        Value::Boolean(on) => Some(if *on { "on" } else { "off" }.to_owned()),
        Value::Integer(number) => Some(number.to_string()),
        Value::Float(number) => Some(number.to_string()),
        _ => None,
    };
    let all = (given.as_array()).map_or(std::slice::from_ref(given), Vec::as_slice);
    let texts: Option<Vec<_>> = all.iter().map(text).collect();
    texts.filter(|texts| !texts.is_empty()).ok_or_else(|| {
        Error::Input(format!(
            "`{key}` of a grid takes one or more texts, numbers or switches"
        ))
    })
}

/// The grid's methods, with their options in alphabetical order.
pub(super) fn methods(grid: &Table) -> Result<Vec<String>> {
    let names = (grid.get("method")).ok_or_else(|| Error::Input("a grid needs `method`".into()))?;
    let names = values("method", names)?;
    let mut methods: Vec<Spelling> = names.iter().map(|name| name.parse()).try_collect()?;
    for (key, given) in grid.iter().filter(|(key, _)| *key != "method") {
        let values = values(key, given)?;
        if methods.len() * values.len() > MAX_METHODS {
            return Err(Error::Input(format!(
                "a grid has {MAX_METHODS} combinations at most"
            )));
        }
        methods = itertools::iproduct!(&methods, &values)
            .map(|(method, value)| method.with(key, value))
            .collect();
    }
    Ok(methods.iter().map(Spelling::to_string).collect())
}
