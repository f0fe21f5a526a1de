//! A small part of a graph that cannot be colored from its nodes' lists, found by backtracking.

use crate::allocate::{Register, Registers};
use itertools::Itertools;

/// The assignments that a first attempt may make. Each further one has twice as many.
const FIRST_BUDGET: usize = 200;
const ATTEMPTS: usize = 6;

/// A condition on the colors.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(super) enum Condition {
    /// A node has one of these.
    Within(usize, Registers),
    Apart(usize, usize),
}

impl Condition {
    pub fn nodes(self) -> [usize; 2] {
        match self {
            Self::Within(node, _) => [node; 2],
            Self::Apart(one, other) => [one, other],
        }
    }
}

struct OutOfBudget;

struct Search {
    /// By node, as are the next three.
    lists: Vec<Registers>,
    neighbors: Vec<Vec<usize>>,
    /// One more than how often it has run out of colors, or has made a neighbor do so.
    failures: Vec<usize>,
    /// Whether this attempt has colored it or found it without a color.
    is_involved: Vec<bool>,
    /// The nodes that are yet to be colored.
    open: Vec<usize>,
    budget: usize,
}

impl Search {
    /// It leaves out the nodes that have a color whatever their neighbors take.
    fn new(nodes: usize, colors: Registers, conditions: &[Condition]) -> Self {
        let (mut lists, mut neighbors) = (vec![colors; nodes], vec![Vec::new(); nodes]);
        for &condition in conditions {
            match condition {
                Condition::Within(node, list) => lists[node] = lists[node] & list,
                Condition::Apart(one, other) => {
                    neighbors[one].push(other);
                    neighbors[other].push(one);
                }
            }
        }
        let (mut is_open, mut pending) = (vec![true; nodes], (0..nodes).collect_vec());
        while let Some(node) = pending.pop() {
            let competes =
                |&&other: &&usize| is_open[other] && !(lists[other] & lists[node]).is_empty();
            if is_open[node] && neighbors[node].iter().filter(competes).count() < lists[node].len()
            {
                is_open[node] = false;
                pending.extend(&neighbors[node]);
            }
        }
        (neighbors.iter_mut()).for_each(|all| all.retain(|&other| is_open[other]));
        Self {
            lists,
            neighbors,
            failures: vec![1; nodes],
            is_involved: Vec::new(),
            open: (0..nodes).filter(|&node| is_open[node]).collect(),
            budget: 0,
        }
    }

    /// One of each kind of color in a node's list. Two are alike if the same open nodes can have them.
    fn choices(&self, node: usize) -> Vec<Register> {
        let (mut rest, mut choices) = (self.lists[node], Vec::new());
        while let Some(color) = rest.first() {
            let narrow = |alike: Registers, &other: &usize| match self.lists[other] {
                list if list.contains(color) => alike & list,
                list => alike - list,
            };
            rest = rest - self.open.iter().fold(rest, narrow);
            choices.push(color);
        }
        choices
    }

    /// Whether the open nodes can be colored. It leaves them and their lists as they were.
    fn extend(&mut self) -> Result<bool, OutOfBudget> {
        let ease =
            |&node: &usize| (self.lists[node].len().saturating_sub(1) << 20) / self.failures[node];
        let Some(position) = self.open.iter().position_min_by_key(ease) else {
            return Ok(true);
        };
        self.budget = self.budget.checked_sub(1).ok_or(OutOfBudget)?;
        let node = self.open.swap_remove(position);
        let (choices, mut outcome) = (self.choices(node), Ok(false));
        let list = std::mem::take(&mut self.lists[node]);
        self.is_involved[node] = true;
        for color in choices {
            let losing = self.neighbors[node].iter().copied();
            let losing = losing
                .filter(|&other| self.lists[other].contains(color))
                .collect_vec();
            if let Some(&stuck) = losing.iter().find(|&&other| self.lists[other].len() == 1) {
                self.is_involved[stuck] = true;
                [node, stuck]
                    .into_iter()
                    .for_each(|each| self.failures[each] += 1);
                continue;
            }
            losing
                .iter()
                .for_each(|&other| self.lists[other].remove(color));
            outcome = self.extend();
            losing
                .iter()
                .for_each(|&other| self.lists[other].insert(color));
            if !matches!(outcome, Ok(false)) {
                break;
            }
        }
        self.lists[node] = list;
        self.open.push(node);
        outcome
    }
}

/// If the conditions are shown to conflict, those among the nodes that this took.
fn refute(nodes: usize, colors: Registers, conditions: &[Condition]) -> Option<Vec<Condition>> {
    let mut search = Search::new(nodes, colors, conditions);
    let attempt = |number: usize| {
        search.is_involved = vec![false; nodes];
        search.budget = search.open.len() + (FIRST_BUDGET << number);
        search.extend().ok()
    };
    let is_colorable = (0..ATTEMPTS).find_map(attempt)?;
    let is_involved = |condition: &Condition| {
        condition
            .nodes()
            .iter()
            .all(|&node| search.is_involved[node])
    };
    // Colors that are alike among all open nodes are so among the involved ones.
    (!is_colorable).then(|| conditions.iter().copied().filter(is_involved).collect())
}

/// Few of the conditions that cannot hold together. `None` if all can, or if that is hard to tell.
pub(super) fn conflict(
    nodes: usize,
    colors: Registers,
    conditions: &[Condition],
) -> Option<Vec<Condition>> {
    let mut core = refute(nodes, colors, conditions)?;
    let try_without = |core: &mut Vec<Condition>, is_dropped: &dyn Fn(Condition) -> bool| {
        let rest = core
            .iter()
            .copied()
            .filter(|&each| !is_dropped(each))
            .collect_vec();
        if let Some(smaller) = (rest.len() < core.len())
            .then(|| refute(nodes, colors, &rest))
            .flatten()
        {
            *core = smaller;
        }
    };
    for node in core
        .iter()
        .flat_map(|each| each.nodes())
        .unique()
        .collect_vec()
    {
        try_without(&mut core, &|each| each.nodes().contains(&node));
    }
    for condition in core.clone() {
        try_without(&mut core, &|each| each == condition);
    }
    Some(core)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn is_colorable(nodes: usize, colors: Registers, conditions: &[Condition]) -> bool {
        let mut colorings = (0..nodes)
            .map(|_| colors.iter().collect_vec())
            .multi_cartesian_product();
        colorings.any(|coloring| {
            conditions.iter().all(|&condition| match condition {
                Condition::Within(node, list) => list.contains(coloring[node]),
                Condition::Apart(one, other) => coloring[one] != coloring[other],
            })
        })
    }

    #[test]
    fn a_conflict_is_found_exactly_where_there_is_one_and_needs_all_its_conditions() {
        let (nodes, colors, mut conflicts) = (6, Registers::all(3), 0);
        for mut rng in (0..400).map(fastrand::Rng::with_seed) {
            let pairs = (0..nodes)
                .array_combinations()
                .map(|[u, v]| Condition::Apart(u, v));
            let mut conditions = pairs.filter(|_| rng.u8(..5) < 2).collect_vec();
            for node in 0..rng.usize(..nodes) {
                let list = colors.iter().filter(|_| rng.u8(..4) > 0).collect();
                conditions.push(Condition::Within(node, list));
            }
            let found = conflict(nodes, colors, &conditions);
            assert_eq!(found.is_none(), is_colorable(nodes, colors, &conditions));
            let Some(core) = found else { continue };
            assert!(!is_colorable(nodes, colors, &core));
            let mut smaller = core.iter().copied().combinations(core.len() - 1);
            assert!(smaller.all(|rest| is_colorable(nodes, colors, &rest)));
            conflicts += 1;
        }
        assert!((30..350).contains(&conflicts), "{conflicts}");
    }
}
