//! Python's classes as regopt's plug-ins. regopt/plugins.py has the other side.

use crate::errors::{InputError, inside};
use crate::expression::{Variables, Yielded};
use crate::graph::{Graph, coloring, numbers};
use crate::point::Point;
use crate::solver::Solver;
use pyo3::prelude::*;
use pyo3::types::PyDict;
use regopt::allocate::{self, Solution, Task};
use regopt::coalesce::{self, Color, Coloring, Context, Edge};
use regopt::good_lp::Constraint;
use regopt::{Options, Registry};
use std::collections::BTreeSet;
use std::sync::{Arc, Mutex};

/// An option's default, which also says its kind.
#[derive(Clone, FromPyObject, IntoPyObject)]
enum Setting {
    Switch(bool),
    Count(usize),
    Number(f64),
    Text(Option<String>),
}

/// A class, as `regopt.plugins.Entry` describes it.
#[derive(FromPyObject)]
pub struct Entry {
    kind: String,
    name: String,
    summary: String,
    options: Vec<(String, Setting)>,
    /// Why it cannot run here.
    obstacle: Option<String>,
    /// Takes the options, and returns what makes the plug-in.
    configure: Py<PyAny>,
}

/// A registry keeps its names for ever, and a notebook makes many registries.
fn kept(text: &str) -> &'static str {
    static TEXTS: Mutex<BTreeSet<&str>> = Mutex::new(BTreeSet::new());
    let mut texts = TEXTS.lock().expect("no thread panics here");
    let text = (texts.get(text).copied()).unwrap_or_else(|| text.to_owned().leak());
    texts.insert(text);
    text
}

/// A Python object, or why it could not be made.
#[derive(Clone)]
pub struct Object(regopt::Result<Arc<Py<PyAny>>>);

impl Object {
    pub fn call<T>(&self, call: impl FnOnce(&Bound<PyAny>) -> PyResult<T>) -> regopt::Result<T> {
        let object = self.0.as_ref().map_err(Clone::clone)?;
        inside(|py| call(object.bind(py)))
    }

    /// The same for a method of a trait that has no errors.
    fn ask<T>(&self, call: impl FnOnce(&Bound<PyAny>) -> PyResult<T>) -> T {
        self.call(call).unwrap_or_else(|error| error.raise())
    }

    /// What calling this object returns.
    pub fn make(&self) -> Self {
        Self(self.call(|maker| Ok(maker.call0()?.unbind().into())))
    }
}

impl Entry {
    fn maker(&self, options: &mut Options) -> Object {
        let mut values = Vec::new();
        for (key, default) in &self.options {
            let key = kept(key);
            values.push((
                key,
                match default.clone() {
                    Setting::Switch(default) => Setting::Switch(options.switch(key, default)),
                    Setting::Count(default) => Setting::Count(options.count(key, default)),
                    Setting::Number(default) => Setting::Number(options.number(key, default)),
                    Setting::Text(default) => Setting::Text(options.text(key, "TEXT").or(default)),
                },
            ));
        }
        if let Some(obstacle) = &self.obstacle {
            options.refuse(obstacle);
        }
        Object(inside(|py| {
            let given = PyDict::new(py);
            (values.into_iter()).try_for_each(|(key, value)| given.set_item(key, value))?;
            Ok(self.configure.call1(py, (given,))?.into())
        }))
    }

    fn build(&self, options: &mut Options) -> Object {
        let object = self.maker(options).make();
        if let Err(error) = &object.0 {
            options.refuse(error);
        }
        object
    }

    fn add(self: Arc<Self>, registry: &mut Registry) {
        let (name, summary, kind) = (kept(&self.name), kept(&self.summary), self.kind.clone());
        match kind.as_str() {
            "cut" => registry.add_cut_with(name, summary, move |given| Cut(self.build(given))),
            "heuristic" => registry
                .add_heuristic_with(name, summary, move |given| Heuristic(self.build(given))),
            "allocator" => registry
                .add_allocator_with(name, summary, move |given| Allocator(self.build(given))),
            _ => registry.add_solver_with(name, summary, move |given| {
                let maker = self.maker(given);
                move || Solver::new(maker.make())
            }),
        }
    }
}

/// regopt's own plug-ins and these.
pub fn registry(entries: &[Arc<Entry>]) -> PyResult<Registry> {
    let mut registry = Registry::default();
    for entry in entries {
        if registry.has(&entry.name) {
            let reason = format!(
                "the name `{}` is taken; give the class another `name`",
                entry.name
            );
            return Err(InputError::new_err(reason));
        }
        entry.clone().add(&mut registry);
    }
    Ok(registry)
}

fn copy(py: Python, graph: &coalesce::Graph) -> PyResult<Py<Graph>> {
    Py::new(py, Graph::new(graph.clone()))
}

struct Cut(Object);

impl Cut {
    fn inequalities(
        &self,
        vars: &coalesce::Variables,
        point: Option<coalesce::Point>,
    ) -> Vec<Constraint> {
        self.0.ask(|cut| {
            let (py, has_z) = (cut.py(), vars.z(Edge(0), Color(0)).is_some());
            let graph = copy(py, vars.graph())?;
            let theirs = Variables {
                graph: graph.clone_ref(py),
                has_z,
            };
            let found = match point.map(|point| Point::new(point, graph.clone_ref(py))) {
                Some(point) => cut.call_method1("separate", (theirs, point))?,
                None => cut.call_method1("enumerate", (theirs,))?,
            };
            let constraint = |item: PyResult<Bound<PyAny>>| {
                item?.extract::<Yielded>()?.constraint(vars, graph.get())
            };
            found.try_iter()?.map(constraint).collect()
        })
    }

    fn implements(&self, method: &str) -> bool {
        let asked = self
            .0
            .call(|cut| cut.call_method1("_implements", (method,))?.extract());
        asked.unwrap_or(true)
    }
}

impl coalesce::Cut for Cut {
    fn enumerate(&self, vars: &coalesce::Variables) -> Vec<Constraint> {
        self.inequalities(vars, None)
    }

    fn separate(&self, vars: &coalesce::Variables, point: coalesce::Point) -> Vec<Constraint> {
        self.inequalities(vars, Some(point))
    }

    fn separates(&self) -> bool {
        self.implements("separate")
    }

    fn breaks_symmetry(&self) -> bool {
        self.implements("permute")
    }

    fn permute(&self, graph: &coalesce::Graph, colors: &[Color]) -> Coloring {
        self.0.ask(|cut| {
            let arguments = (copy(cut.py(), graph)?, numbers(colors.iter().copied()));
            cut.call_method1("permute", arguments)?
                .extract()
                .map(coloring)
        })
    }
}

struct Heuristic(Object);

impl coalesce::Heuristic for Heuristic {
    fn color(&self, graph: &coalesce::Graph, context: &Context) -> Option<Coloring> {
        self.0.ask(|heuristic| {
            let seconds = context.deadline.remaining().as_secs_f64();
            let arguments = (copy(heuristic.py(), graph)?, seconds, context.seed);
            let colors: Option<_> = heuristic.call_method1("_color", arguments)?.extract()?;
            Ok(colors.map(coloring))
        })
    }
}

struct Allocator(Object);

impl allocate::Allocator for Allocator {
    fn allocate(&self, task: &Task) -> regopt::Result<()> {
        let (function, target, session) = (task.function, task.target, task.session);
        let seconds = session.deadline().remaining().as_secs_f64();
        let arguments = (
            allocate::json::function(function, target),
            seconds,
            session.seed(),
        );
        let lines: Option<String> =
            (self.0).ask(|it| it.call_method1("_allocate", arguments)?.extract());
        let Some(lines) = lines else {
            task.give_up("the allocator found no allocation");
            return Ok(());
        };
        let text = format!(
            "{}function {}\n{lines}",
            Solution::header(None, None),
            function.name
        );
        let read = Solution::parse("its steps", &text).and_then(|all| all.of(function, target));
        task.offer(read.map_err(|why| regopt::Error::Failure(why.to_string()))?)
            .map(drop)
    }
}
