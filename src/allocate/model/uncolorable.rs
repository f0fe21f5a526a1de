//! `uncolorable`: where the chains that a point keeps whole cannot be given registers, one of them breaks.
//!
//! The states that lose nothing on their [links](super::chains) form *webs*, each with one register.
//! A few webs that have no coloring give a cut. See models/goodwin-wilken.md.

use super::chains::{Chains, Step};
use super::list_coloring::{Condition, conflict};
use super::state::{Link, Occupant};
use super::variables::Variables;
use super::{Cut, Point};
use crate::allocate::Registers;
use good_lp::{Constraint, Expression, constraint};
use itertools::Itertools;
use rustc_hash::{FxHashMap, FxHashSet};
use std::collections::{BTreeMap, VecDeque};

/// A state or a link counts as whole from here on.
const WHOLE: f64 = 0.98;
/// The most cuts for one bank at one point.
const MAX_CUTS: usize = 4;

pub(crate) struct Uncolorable;

/// The whole states that whole links join to a first one, each with its distance and the step that reached it.
type Tree<'a> = FxHashMap<usize, (usize, Option<(usize, &'a Link)>)>;

fn whole_steps<'a>(chains: &Chains<'a>, state: usize) -> impl Iterator<Item = Step<'a>> {
    (chains.steps[state].iter().copied()).filter(|step| step.kept > WHOLE)
}

fn grow<'a>(chains: &Chains<'a>, root: usize) -> Tree<'a> {
    let (mut tree, mut pending) = (Tree::from_iter([(root, (0, None))]), VecDeque::from([root]));
    while let Some(here) = pending.pop_front() {
        let distance = tree[&here].0 + 1;
        for step in whole_steps(chains, here) {
            tree.entry(step.there).or_insert_with(|| {
                pending.push_back(step.there);
                (distance, Some((here, step.link)))
            });
        }
    }
    tree
}

/// The registers of a bank as colors. Of a class's optional saves only as many count as the point
/// pays for, and each of those stands for any of them.
struct Palette {
    colors: Registers,
    /// For each class that is not all paid for: its optional registers.
    limited: Vec<Registers>,
    /// At least 1 if more are paid for.
    further: Expression,
}

impl Palette {
    fn new(vars: &Variables, point: Point, bank: Registers) -> Self {
        let (mut colors, mut limited, mut further) = (bank, Vec::new(), Expression::default());
        for class in vars
            .saves
            .iter()
            .filter(|class| class.optional.is_subset(bank))
        {
            let is_unpaid = |&&save: &&_| point.value(&Expression::from(save)) < 1.0 - WHOLE;
            if let Some((paid, &next)) = class.saved.iter().find_position(is_unpaid) {
                colors = colors - class.optional.iter().skip(paid).collect();
                limited.push(class.optional);
                further += next;
            }
        }
        Self {
            colors,
            limited,
            further,
        }
    }

    fn list(&self, registers: Registers) -> Registers {
        let reached = self
            .limited
            .iter()
            .filter(|&&class| !(class & registers).is_empty());
        reached.fold(registers, |all, &class| all | class) & self.colors
    }
}

/// The webs of one bank.
struct Webs<'a> {
    chains: &'a Chains<'a>,
    palette: Palette,
    count: usize,
    /// By state.
    web_of: Vec<Option<usize>>,
}

/// A condition, with the states that show it in the order of its nodes.
type Shown = (Condition, [usize; 2]);
type Witnesses = FxHashMap<Condition, Vec<[usize; 2]>>;

impl<'a> Webs<'a> {
    fn new(chains: &'a Chains<'a>, point: Point, bank: Registers) -> Self {
        let (vars, mut web_of, mut count) = (chains.vars, vec![None; chains.held.len()], 0);
        let is_inside = |one: &&Occupant| !(one.registers & bank).is_empty();
        for one in vars.moments.iter().flatten().filter(is_inside) {
            let mut pending = Vec::new();
            if chains.held[one.state] > WHOLE && web_of[one.state].is_none() {
                pending.push(one.state);
                count += 1;
            }
            while let Some(state) = pending.pop() {
                if web_of[state].replace(count - 1).is_none() {
                    pending.extend(whole_steps(chains, state).map(|step| step.there));
                }
            }
        }
        let palette = Palette::new(vars, point, bank);
        Self {
            chains,
            palette,
            count,
            web_of,
        }
    }

    /// The occupants of a moment that are in webs, each with its web.
    fn present(&self, moment: &'a [Occupant]) -> impl Iterator<Item = (usize, &'a Occupant)> {
        moment
            .iter()
            .filter_map(|one| Some((self.web_of[one.state]?, one)))
    }

    /// Shows `visit` the conditions among the occupants that `is_new` picks and those that are `present`.
    fn show(
        &self,
        present: &[(usize, &Occupant)],
        is_new: impl Fn(usize, &Occupant) -> bool,
        visit: &mut impl FnMut(Shown),
    ) {
        for &(web, one) in present.iter().filter(|&&(web, one)| is_new(web, one)) {
            visit((
                Condition::Within(web, self.palette.list(one.registers)),
                [one.state; 2],
            ));
            // A web that is its own rival is `copy-path`'s concern.
            for &(rival, other) in present
                .iter()
                .filter(|pair| pair.0 != web && !one.may_share(pair.1))
            {
                visit(match web < rival {
                    true => (Condition::Apart(web, rival), [one.state, other.state]),
                    false => (Condition::Apart(rival, web), [other.state, one.state]),
                });
            }
        }
    }

    /// The conditions of the machine's registers that are in webs.
    fn precolored(&self) -> impl Iterator<Item = Shown> {
        let registers = Registers::all(self.chains.vars.target.register_count()).iter();
        registers.filter_map(|r| {
            let list = self.palette.list(Registers::only(r));
            Some((
                Condition::Within(self.web_of[r.index()]?, list),
                [r.index(); 2],
            ))
        })
    }

    fn conditions(&self) -> Vec<Condition> {
        let mut all: FxHashSet<Condition> = self.precolored().map(|shown| shown.0).collect();
        // By web: the last moment that it was in, and how. Most moments repeat the one before.
        let (mut last, mut present, mut now) = (vec![None; self.count], Vec::new(), 0);
        for moment in &self.chains.vars.moments {
            present.clear();
            present.extend(self.present(moment));
            let is_new =
                |web: usize, one: &Occupant| last[web] != Some((now, one.registers, one.content));
            self.show(&present, is_new, &mut |shown| _ = all.insert(shown.0));
            now += usize::from(!present.is_empty());
            (present.iter())
                .for_each(|&(web, one)| last[web] = Some((now, one.registers, one.content)));
        }
        all.into_iter().sorted_unstable().collect()
    }

    /// For each condition of a core, all the states that show it. Also each web's root: its state
    /// where most of the others are live beside it, so that the paths are short.
    fn locate(&self, core: &[Condition]) -> (Witnesses, BTreeMap<usize, usize>) {
        let webs: FxHashSet<usize> = core.iter().flat_map(|each| each.nodes()).collect();
        let (mut shown, mut roots) = (self.precolored().collect_vec(), Vec::new());
        for moment in &self.chains.vars.moments {
            let present = self
                .present(moment)
                .filter(|pair| webs.contains(&pair.0))
                .collect_vec();
            self.show(&present, |_, _| true, &mut |each| shown.push(each));
            roots.extend(
                present
                    .iter()
                    .map(|&(web, one)| (web, (present.len(), one.state))),
            );
        }
        let roots = roots.into_iter().into_grouping_map().max().into_iter();
        let shown = shown.into_iter().into_group_map().into_iter().collect();
        (shown, roots.map(|(web, (_, state))| (web, state)).collect())
    }

    /// Some root has no register, or a link on the way to the states that show the conflict breaks.
    fn cut(&self, core: &[Condition]) -> Constraint {
        let (chains, (shown, roots)) = (self.chains, self.locate(core));
        let trees: FxHashMap<_, _> = roots
            .iter()
            .map(|(&web, &root)| (web, grow(chains, root)))
            .collect();
        let (mut losses, mut reached) = (self.palette.further.clone(), FxHashSet::default());
        roots
            .values()
            .for_each(|&root| losses += 1 - chains.h(root));
        for condition in core {
            let own = condition.nodes().map(|web| &trees[&web]);
            let distance = |states: &&[usize; 2]| own[0][&states[0]].0 + own[1][&states[1]].0;
            let nearest = shown[condition].iter().min_by_key(distance);
            for (tree, mut state) in own.into_iter().zip(nearest.into_iter().flatten().copied()) {
                while let Some((last, link)) = tree[&state].1.filter(|_| reached.insert(state)) {
                    losses += chains.loss(last, link);
                    state = last;
                }
            }
        }
        constraint!(losses >= 1)
    }

    fn cuts(&self) -> Vec<Constraint> {
        let (mut conditions, mut cuts) = (self.conditions(), Vec::new());
        while cuts.len() < MAX_CUTS
            && let Some(core) = conflict(self.count, self.palette.colors, &conditions)
        {
            cuts.push(self.cut(&core));
            // The last web has begun latest, so it is likely the shortest.
            let last = core.iter().flat_map(|each| each.nodes()).max();
            conditions.retain(|each| !each.nodes().map(Some).contains(&last));
        }
        cuts
    }
}

impl Cut for Uncolorable {
    fn separate(&self, vars: &Variables, point: Point) -> Vec<Constraint> {
        if vars.moments.is_empty() {
            return Vec::new();
        }
        let chains = Chains::new(vars, point);
        let banks = vars.target.banks.iter();
        banks
            .flat_map(|&bank| Webs::new(&chains, point, bank).cuts())
            .collect()
    }
}
