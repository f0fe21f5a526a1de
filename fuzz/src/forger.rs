//! Reads any bytes as a small graph and a certificate. Numbers are mostly in range, so that the
//! verifier has to look at the reasoning to refuse it.

use crate::certificate::{
    Certificate, Group, Part, Reduction, Refutation, Row, Step, Variable, Witness,
};
use crate::coalesce::{MAX_WEIGHT, Problem};

/// Those at which 64-bit and 128-bit integers wrap.
const EDGES: [u128; 6] = [1 << 31, 1 << 62, 1 << 63, 1 << 64, 1 << 126, 1 << 127];

struct Forger<'a> {
    bytes: std::slice::Iter<'a, u8>,
    nodes: u32,
    variables: u32,
}

pub fn forge(bytes: &[u8]) -> (Problem, Certificate) {
    let mut forger = Forger {
        bytes: bytes.iter(),
        nodes: 0,
        variables: 0,
    };
    let problem = forger.problem();
    let (reductions, parts) = (
        forger.list(4, Forger::reduction),
        forger.list(2, Forger::part),
    );
    (problem, Certificate::Graph { reductions, parts })
}

impl Forger<'_> {
    fn below(&mut self, count: u32) -> u32 {
        u32::from(*self.bytes.next().unwrap_or(&0)) % count
    }

    fn list<T>(&mut self, most: u32, item: impl Fn(&mut Self) -> T) -> Vec<T> {
        (0..self.below(most + 1)).map(|_| item(self)).collect()
    }

    /// Mostly from 0 to `most`, and else near a power of two.
    fn number(&mut self, most: u32) -> u128 {
        match self.below(256) {
            byte @ 244.. => EDGES[byte as usize % 6] - u128::from(byte >= 250),
            byte => (byte % (most + 1)).into(),
        }
    }

    /// Mostly from -2 to 3.
    fn signed(&mut self) -> i128 {
        match self.number(5) {
            number @ 4..=5 => 3 - number as i128,
            number => number as i128,
        }
    }

    fn node(&mut self) -> u32 {
        self.number(self.nodes - 1) as u32
    }

    fn nodes(&mut self) -> Vec<u32> {
        self.list(4, Self::node)
    }

    fn colors(&mut self) -> u64 {
        self.number(15) as u64
    }

    fn limit(&mut self) -> Option<u64> {
        Some(self.number(12) as u64).filter(|&limit| limit != 12)
    }

    fn problem(&mut self) -> Problem {
        let registers = 1 + self.below(3);
        self.nodes = registers + 1 + self.below(5);
        let mut problem =
            Problem::new(self.nodes as usize, registers as usize).expect("it is small");
        for _ in 0..self.below(13) {
            let [u, v] = [(); 2].map(|()| self.below(self.nodes) as usize);
            match self.below(8) {
                0..3 => problem.add_interference(u, v),
                7 => problem.add_affinity(u, v, MAX_WEIGHT / 16),
                weight => problem.add_affinity(u, v, u64::from(weight) - 2),
            }
            .expect("it is within the limits");
        }
        problem
    }

    fn reduction(&mut self) -> Reduction {
        match self.below(3) {
            0 => Reduction::Drop(self.node()),
            1 => Reduction::Merge(
                "rule".into(),
                self.list(3, |forger| (forger.node(), forger.node())),
            ),
            _ => Reduction::Restrict("rule".into(), self.node(), self.colors()),
        }
    }

    fn part(&mut self) -> Part {
        if self.below(2) == 0 {
            let clusters = self.list(5, |forger| forger.list(2, Self::node));
            return Part::Elimination {
                clusters,
                steps: self.list(12, Self::step),
            };
        }
        let (values, variables) = (self.nodes(), self.list(5, Self::variable));
        self.variables = variables.len() as u32;
        let refutation = Refutation {
            bound: self.limit(),
            rows: self.list(3, Self::row),
            steps: self.list(4, Self::rule).join("\n"),
        };
        Part::Linear {
            values,
            variables,
            refutation,
        }
    }

    fn cluster(&mut self) -> u32 {
        self.below(5)
    }

    fn step(&mut self) -> Step {
        match self.below(7) {
            0 => Step::Decide(self.cluster()),
            1 => Step::Fold(self.cluster()),
            2 => Step::Bridge {
                cluster: self.cluster(),
                first: self.cluster(),
                limit: self.limit(),
            },
            3 => Step::Sweep {
                order: self.list(5, Self::cluster),
                limit: self.limit(),
            },
            4 => Step::Compact(self.list(3, Self::cluster)),
            5 => Step::Assume(self.cluster(), self.list(3, |forger| forger.below(9))),
            _ => Step::Close,
        }
    }

    fn variable(&mut self) -> Variable {
        match self.below(8) {
            0..4 => Variable::Split(self.node(), self.node()),
            4..6 => Variable::In(self.node(), self.colors()),
            6 => Variable::Agree(self.node(), self.node(), self.number(3) as u8),
            _ => Variable::Unknown,
        }
    }

    /// A variable's number, which may be one too high.
    fn x(&mut self) -> u32 {
        1 + self.below(self.variables + 1)
    }

    fn row(&mut self) -> Row {
        let group = |forger: &mut Self| Group {
            root: forger.node(),
            splits: forger.list(2, Self::x),
        };
        Row {
            family: "family".into(),
            terms: self.list(4, |forger| (forger.signed() as i64, forger.x())),
            least: self.signed() as i64,
            witness: match self.below(4) {
                0 => Witness::Local,
                1 => Witness::Clique(self.nodes()),
                2 => Witness::Tree(self.nodes()),
                _ => Witness::Hall(self.list(4, group)),
            },
        }
    }

    fn literal(&mut self) -> String {
        format!("{}x{}", ["", "~"][self.below(2) as usize], self.x())
    }

    fn constraint(&mut self) -> String {
        let terms = self.list(3, |forger| {
            format!("{} {} ", forger.signed(), forger.literal())
        });
        format!("{}>= {}", terms.concat(), self.signed())
    }

    /// A constraint by its number or its label, or a literal.
    fn operand(&mut self) -> String {
        match self.below(4) {
            0 => "@cost".into(),
            1 => format!("@r{}", self.below(3)),
            2 => self.signed().to_string(),
            _ => self.literal(),
        }
    }

    fn operation(&mut self) -> String {
        match self.below(5) {
            0 => format!(" {} +", self.operand()),
            1 => format!(" {} *", self.number(5)),
            2 => format!(" {} d", self.number(5)),
            3 => format!(" x{} w", self.x()),
            _ => " s".into(),
        }
    }

    fn rule(&mut self) -> String {
        let hint = |forger: &mut Self| format!(" {}", forger.signed());
        let image = |forger: &mut Self| match forger.below(3) {
            2 => format!(" x{} -> {}", forger.x(), forger.literal()),
            value => format!(" x{} -> {value}", forger.x()),
        };
        match self.below(5) {
            0 => format!(
                "pol {}{}",
                self.operand(),
                self.list(6, Self::operation).concat()
            ),
            1 => format!("rup {}", self.constraint()),
            2 => format!(
                "rup {} : ~{}",
                self.constraint(),
                self.list(3, hint).concat()
            ),
            3 => format!(
                "red {} :{}",
                self.constraint(),
                self.list(2, image).concat()
            ),
            _ => format!("del id{}", hint(self)),
        }
    }
}
