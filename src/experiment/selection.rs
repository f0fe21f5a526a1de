//! The choice among a file's functions, and of their machine.

use crate::allocate::{Objective, Solution, Target};
use crate::core::Result;
use crate::results::sweep::Cells;
use itertools::Itertools;
use serde::{Deserialize, Serialize};

/// Begins the comment that names a solution's objective. It decides the cost, but not what is legal.
const OBJECTIVE: &str = "objective";

/// What replaces the machine that a file of functions names.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, clap::Args)]
#[command(next_help_heading = "Functions")]
pub struct Machine {
    /// A bundled target, or a target's TOML file [default: the one that the file names]
    #[arg(long, value_name = "T")]
    pub target: Option<String>,
    /// Allocate only the first K registers of each bank; for a DIMACS graph, the number of colors
    #[arg(long, value_name = "K")]
    pub registers: Option<usize>,
    /// What to minimize: speed or size [default: size under -Os and -Oz, else speed]
    #[arg(long, value_name = "WHAT")]
    pub objective: Option<Objective>,
    /// Clang's flags for C, C++ and IR files, after -O2
    #[arg(last = true, value_name = "CLANG_FLAGS")]
    pub flags: Vec<String>,
}

/// Which functions to allocate, and for what machine.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, clap::Args)]
#[command(next_help_heading = "Functions")]
pub struct Selection {
    /// The machine
    #[command(flatten)]
    pub machine: Machine,
    /// Only the function with this name; repeat it for several
    #[arg(long = "function", value_name = "NAME")]
    pub functions: Vec<String>,
    /// Only functions with at least N instructions
    #[arg(long, value_name = "N")]
    pub min_size: Option<usize>,
    /// Only functions with at most N instructions
    #[arg(long, value_name = "N")]
    pub max_size: Option<usize>,
    /// Have the method explain its steps
    #[arg(long)]
    pub trace: bool,
}

impl Machine {
    /// Refuses a target that no file could use.
    pub(crate) fn check(&self) -> Result<()> {
        Target::load_with(self.target.as_deref().unwrap_or("plain"), self.registers).map(drop)
    }

    /// What a row says of the machine. `own` is the target of a file that has been read.
    pub(crate) fn cells(&self, own: Option<&Target>) -> Result<Cells> {
        let given = self.target.as_deref();
        let name = match own {
            Some(target) => Some(target.name.clone()),
            None => given
                .map(Target::load)
                .transpose()?
                .map(|target| target.name),
        };
        Ok(Cells {
            target: name.unwrap_or_default(),
            registers: self.registers,
            objective: (self.objective).map_or(String::new(), |each| each.to_string()),
            prices: Target::split_prices(given.unwrap_or_default()).1.join(" "),
        })
    }

    /// The lines that start a solution file.
    pub(crate) fn solution_header(&self) -> String {
        let mut header = Solution::header(self.target.as_deref(), self.registers);
        header.extend(self.objective.map(|each| format!("# {OBJECTIVE} {each}\n")));
        header
    }

    /// Takes what it leaves open from the start of a solution file.
    pub(crate) fn complete(&mut self, solution: &Solution, text: &str) {
        let stated = |line: &str| match line
            .trim()
            .strip_prefix('#')?
            .split_whitespace()
            .collect_tuple()?
        {
            (key, value) if key.eq_ignore_ascii_case(OBJECTIVE) => value.parse().ok(),
            _ => None,
        };
        self.target = self.target.take().or(solution.target.map(String::from));
        self.registers = self.registers.or(solution.registers);
        self.objective = (self.objective).or_else(|| text.split(['\n', '\r']).find_map(stated));
    }
}

impl Selection {
    /// Whether it asks for nothing that only functions have.
    pub(crate) fn suits_graphs(&self) -> bool {
        let mut plain = Self::default();
        plain.machine.registers = self.machine.registers;
        *self == plain
    }

    /// Whether a function is wanted. One that cannot be read has no size, and gets its row.
    pub(crate) fn admits(&self, name: &str, size: Option<usize>) -> bool {
        let sizes = self.min_size.unwrap_or(0)..=self.max_size.unwrap_or(usize::MAX);
        (self.functions.is_empty() || self.functions.iter().any(|wanted| wanted == name))
            && size.is_none_or(|size| sizes.contains(&size))
    }
}
