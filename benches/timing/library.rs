//! The library's side of the benchmark: one method on one file, in this process.
//!
//! `time-library graphs` and `time-library functions` print the registry's names, one a line.
//! `time-library FILE METHOD SECONDS` prints the answer as `regopt solve --json` names its fields.

use regopt::allocate::Task;
use regopt::allocate::text::Program;
use regopt::coalesce::{Problem, Session};
use regopt::{Registry, Result};
use serde_json::{Value, json};

fn solve(registry: &Registry, file: &str, method: &str, seconds: f64) -> Result<Value> {
    // As on the command line, reading counts towards the limit.
    let session = Session::new(seconds);
    if file.ends_with(".fn") {
        let program = Program::read(file, None, None)?.remove(0);
        let task = Task::new(&program.function, program.target(), &session);
        let answer = registry.allocator(method)?.solve(&task)?;
        let cost = answer.overhead.map(|overhead| overhead.total());
        Ok(json!({"status": answer.status, "cost": cost, "message": answer.message}))
    } else {
        let problem = Problem::read(file)?;
        let answer = registry.method(method)?.solve(&problem, &session)?;
        let message = session
            .was_cut_short()
            .then_some("cut short near the time limit");
        Ok(json!({"status": answer.status, "cost": answer.cost, "message": message}))
    }
}

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let registry = Registry::default();
    let arguments: Vec<String> = std::env::args().skip(1).collect();
    let text = match &arguments[..] {
        [kind] if kind == "graphs" => registry.method_names().join("\n"),
        [kind] if kind == "functions" => registry.allocator_names().join("\n"),
        [file, method, seconds] => solve(&registry, file, method, seconds.parse()?)?.to_string(),
        _ => return Err("usage: time-library graphs | functions | FILE METHOD SECONDS".into()),
    };
    println!("{text}");
    Ok(())
}
