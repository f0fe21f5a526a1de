//! A folder whose instances are each solved under several settings of the machine.

use itertools::Itertools;
use serde::{Deserialize, Serialize};

/// What is swept: `target`, `registers`, `objective` or a price.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Axis {
    /// Its column, or its key in the column `prices`.
    pub name: String,
    /// Two or more, in the user's order.
    pub values: Vec<String>,
}

/// The cells of a row that say for what machine it is.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct Cells {
    pub target: String,
    pub registers: Option<usize>,
    pub objective: String,
    pub prices: String,
}

impl Cells {
    fn value(&self, axis: &str) -> Option<String> {
        match axis {
            "target" => Some(self.target.clone()),
            "registers" => self.registers.map(|count| count.to_string()),
            "objective" => Some(self.objective.clone()),
            price => {
                let mut pairs = self
                    .prices
                    .split(' ')
                    .filter_map(|pair| pair.split_once('='));
                pairs
                    .rfind(|pair| pair.0 == price)
                    .map(|pair| pair.1.into())
            }
        }
    }

    /// The name of their setting, which is empty without a sweep.
    pub fn setting(&self, axes: &[Axis]) -> String {
        let values = axes
            .iter()
            .map(|axis| self.value(&axis.name).unwrap_or_default());
        setting_name(axes.iter().zip(values))
    }
}

/// Such as `registers=4 load=2`.
pub(crate) fn setting_name<'a>(
    values: impl IntoIterator<Item = (&'a Axis, impl AsRef<str>)>,
) -> String {
    let pair =
        |(axis, value): (&Axis, _)| format!("{}={}", axis.name, AsRef::<str>::as_ref(&value));
    values.into_iter().map(pair).join(" ")
}

/// An instance under one setting. Only the runs of one case compare.
pub(crate) fn case_name(instance: &str, setting: &str) -> String {
    match setting {
        "" => instance.to_owned(),
        _ => format!("{instance} ({setting})"),
    }
}
