//! The per-color model: `z[e,c] <= x[u,c]`, `z[e,c] <= x[v,c]`, and `y[e] = 1 - sum of z[e,c]`.

use super::{Builder, Formulation};
use good_lp::{Expression, constraint};

pub(crate) struct PerColor;

impl Formulation for PerColor {
    fn build(&self, program: &mut Builder) {
        let graph = program.graph();
        for (e, affinity) in graph.edges() {
            let (u, v) = (affinity.u, affinity.v);
            let mut agreement = Expression::default();
            for c in (graph.allowed(u) & graph.allowed(v)).iter() {
                let z = program.add_agreement(e, c);
                program.require("agree", constraint!(z <= program.x(u, c)));
                program.require("agree", constraint!(z <= program.x(v, c)));
                agreement += z;
            }
            program.require("affinity", constraint!(program.y(e) + agreement == 1));
        }
    }
}
