//! What a run measures about itself.

use serde::{Deserialize, Serialize};

/// Where a run's time went, and how large its models were. Sums over its independent parts.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Statistics {
    /// Time in reductions.
    pub reduce_seconds: f64,
    /// Time building models.
    pub build_seconds: f64,
    /// Time checking answers.
    pub check_seconds: f64,
    /// The values that the reductions leave.
    pub reduced_values: usize,
    /// The parts that were solved apart.
    pub parts: usize,
    /// The models' variables.
    pub columns: usize,
    /// The models' constraints, cuts included.
    pub rows: usize,
    /// Branch-and-bound nodes.
    pub nodes: u64,
    /// What the cuts did.
    pub cuts: CutLog,
    /// What a program outside this process used for the run.
    pub outside: Option<Usage>,
}

/// A program's use of the machine.
#[derive(Debug, Clone, Copy, Default, PartialEq, Serialize, Deserialize)]
pub struct Usage {
    /// The processor time of all its processes.
    pub cpu_seconds: f64,
    /// Their memory together. `None` if it ended before it was first weighed.
    pub peak_mib: Option<f64>,
}

/// What one family of cuts did.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct FamilyLog {
    /// The family's name.
    pub name: String,
    /// Inequalities that it produced, duplicates included.
    pub found: usize,
    /// Rows that went into the model.
    pub added: usize,
    /// Rows with no slack in the last relaxation.
    pub binding: usize,
    /// Time spent enumerating and separating.
    pub seconds: f64,
}

/// What the cuts did in one run, summed over its independent parts.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct CutLog {
    /// One entry for each family.
    pub families: Vec<FamilyLog>,
    /// The relaxation's bound before the first round of separation, and after each.
    pub bounds: Vec<f64>,
    /// Time spent solving relaxations.
    pub lp_seconds: f64,
}

impl CutLog {
    pub(crate) fn family(&mut self, name: &str) -> &mut FamilyLog {
        let known = self.families.iter().position(|family| family.name == name);
        let index = known.unwrap_or_else(|| {
            self.families.push(FamilyLog {
                name: name.to_owned(),
                ..FamilyLog::default()
            });
            self.families.len() - 1
        });
        &mut self.families[index]
    }

    /// Adds another part's log. A part that stopped earlier keeps its last bound.
    pub(crate) fn absorb(&mut self, other: &Self) {
        for theirs in &other.families {
            let ours = self.family(&theirs.name);
            ours.found += theirs.found;
            ours.added += theirs.added;
            ours.binding += theirs.binding;
            ours.seconds += theirs.seconds;
        }
        let at =
            |bounds: &[f64], round: usize| *bounds.get(round).or(bounds.last()).unwrap_or(&0.0);
        self.bounds = (0..self.bounds.len().max(other.bounds.len()))
            .map(|round| at(&self.bounds, round) + at(&other.bounds, round))
            .collect();
        self.lp_seconds += other.lp_seconds;
    }
}
