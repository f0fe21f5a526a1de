//! The costs between the labels of two clusters, and the least sums through them.

use multiversion::multiversion;

/// Costs count in these parts of a weight, so that they can be shared out.
pub(super) const GRAIN: i64 = 256;
/// The cost of what is discarded. A few of these can be added without overflow.
pub(super) const NEVER: i64 = 1 << 60;
/// Any other number stays below this, so no short sum is mistaken for [`NEVER`].
const MAX_FINITE: i64 = 1 << 56;
/// Up to this many pairs of labels, a table is faster than its terms.
const SMALL: usize = 8192;

/// Ends a short sum: one that had [`NEVER`] in it becomes that.
pub(super) fn settle(sums: &mut [i64]) -> Result<(), String> {
    let mut is_too_large = false;
    for sum in sums {
        is_too_large |= sum.abs() > MAX_FINITE && *sum < NEVER / 2;
        *sum = if *sum < NEVER / 2 { *sum } else { NEVER };
    }
    if is_too_large {
        Err("a cost is too large".into())
    } else {
        Ok(())
    }
}

pub(super) fn add(sums: &mut [i64], more: &[i64]) -> Result<(), String> {
    sums.iter_mut()
        .zip(more)
        .for_each(|(sum, more)| *sum += more);
    settle(sums)
}

pub(super) fn least(costs: &[i64]) -> i64 {
    costs.iter().copied().min().unwrap_or(NEVER)
}

/// Lowers each of `least` to `value` plus its entry of `line`.
#[multiversion(targets("x86_64+avx512f", "x86_64+avx2"))]
pub(super) fn relax(least: &mut [i64], value: i64, line: &[i64]) {
    for (least, entry) in least.iter_mut().zip(line) {
        *least = (*least).min(value + entry);
    }
}

/// An affinity between two clusters.
pub(super) struct Term {
    pub weight: i64,
    /// For each of the two clusters: the color that each label gives the affinity's end.
    pub colors: [Vec<u8>; 2],
}

pub(super) enum Matrix {
    /// The weight of those that are split.
    Terms(Vec<Term>),
    /// One row for each label of the first cluster.
    Table(Vec<Vec<i64>>),
}

/// Labels of the two clusters, sorted into classes that agree on some of the terms.
struct Classes {
    /// The labels that values come from, and then those that they go to.
    of_label: Vec<u32>,
    count: usize,
}

impl Matrix {
    pub fn of_terms(terms: Vec<Term>) -> Self {
        let [rows, columns] = terms[0].colors.each_ref().map(Vec::len);
        let matrix = Self::Terms(terms);
        match rows * columns <= SMALL {
            true => Self::Table((0..rows).map(|label| matrix.line(0, label)).collect()),
            false => matrix,
        }
    }

    /// How many costs it holds.
    pub fn size(&self) -> usize {
        match self {
            Self::Table(rows) => rows.iter().map(Vec::len).sum(),
            Self::Terms(terms) => terms
                .iter()
                .flat_map(|term| &term.colors)
                .map(|colors| colors.len() / 8)
                .sum(),
        }
    }

    /// The costs from one label of the cluster at this end to each label of the other.
    pub fn line(&self, end: usize, label: usize) -> Vec<i64> {
        match self {
            Self::Table(rows) if end == 0 => rows[label].clone(),
            Self::Table(rows) => rows.iter().map(|row| row[label]).collect(),
            Self::Terms(terms) => {
                let mut line = vec![0; terms[0].colors[1 - end].len()];
                for Term { weight, colors } in terms {
                    for (sum, &color) in line.iter_mut().zip(&colors[1 - end]) {
                        *sum += weight * i64::from(color != colors[end][label]);
                    }
                }
                line
            }
        }
    }

    /// For each of the `count` labels of the other end, the least of `values[p]` plus the cost from p.
    pub fn least_sums(&self, from: usize, values: &[i64], count: usize) -> Vec<i64> {
        let mut sums = vec![NEVER; count];
        match self {
            Self::Table(rows) if from == 1 => {
                for (sum, row) in sums.iter_mut().zip(rows) {
                    *sum = row
                        .iter()
                        .zip(values)
                        .fold(NEVER, |least, (a, b)| least.min(a + b));
                }
            }
            Self::Table(rows) => {
                (rows.iter().zip(values)).for_each(|(row, &value)| relax(&mut sums, value, row))
            }
            Self::Terms(terms) if terms.len() <= values.len().min(count).ilog2() as usize => {
                let of_label = vec![0; values.len() + count];
                by_subsets(
                    terms,
                    from,
                    values,
                    &Classes { of_label, count: 1 },
                    0,
                    &mut sums,
                );
            }
            Self::Terms(_) => {
                for (label, &value) in values.iter().enumerate() {
                    relax(&mut sums, value, &self.line(from, label));
                }
            }
        }
        sums
    }

    /// The matrix for the labels of one end that are `kept`.
    pub fn select(&self, end: usize, kept: &[usize]) -> Self {
        match self {
            Self::Table(rows) if end == 0 => Self::Table(picked(rows, kept)),
            Self::Table(rows) => Self::Table(rows.iter().map(|row| picked(row, kept)).collect()),
            Self::Terms(terms) => {
                let select = |term: &Term| {
                    let (weight, mut colors) = (term.weight, term.colors.clone());
                    colors[end] = picked(&colors[end], kept);
                    Term { weight, colors }
                };
                Self::of_terms(terms.iter().map(select).collect())
            }
        }
    }
}

pub(super) fn picked<T: Clone>(items: &[T], positions: &[usize]) -> Vec<T> {
    positions.iter().map(|&at| items[at].clone()).collect()
}

/// Each term is either `paid`, or its two colors must agree. Every pair of labels is met with just
/// its split terms paid, and never with fewer, so the least over all subsets is the least sum.
fn by_subsets(
    terms: &[Term],
    from: usize,
    values: &[i64],
    classes: &Classes,
    paid: i64,
    sums: &mut [i64],
) {
    let Some((term, rest)) = terms.split_first() else {
        let (sources, targets) = classes.of_label.split_at(values.len());
        let mut least = vec![NEVER; classes.count];
        for (&class, &value) in sources.iter().zip(values) {
            least[class as usize] = least[class as usize].min(value);
        }
        for (sum, &class) in sums.iter_mut().zip(targets) {
            *sum = (*sum).min(least[class as usize] + paid);
        }
        return;
    };
    by_subsets(rest, from, values, classes, paid + term.weight, sums);
    let colors = || term.colors[from].iter().chain(&term.colors[1 - from]);
    let width = usize::from(colors().copied().max().unwrap_or(0)) + 1;
    let (mut numbers, mut count) = (vec![u32::MAX; classes.count * width], 0);
    let refine = |(&class, &color): (&u32, &u8)| {
        let number = &mut numbers[class as usize * width + usize::from(color)];
        if *number == u32::MAX {
            (*number, count) = (count as u32, count + 1);
        }
        *number
    };
    let of_label = classes.of_label.iter().zip(colors()).map(refine).collect();
    by_subsets(rest, from, values, &Classes { of_label, count }, paid, sums);
}
