//! Grund and Hack's model: `y[uv] >= x[u,c] - x[v,c]` for every affinity and color.

use super::{Builder, Defaults, Formulation};
use good_lp::constraint;

pub(crate) struct GrundHack;

impl Formulation for GrundHack {
    fn build(&self, program: &mut Builder) {
        let graph = program.graph();
        for (e, affinity) in graph.edges() {
            let (u, v) = (affinity.u, affinity.v);
            for c in graph.allowed(u).iter() {
                let split = constraint!(program.y(e) >= program.x(u, c) - program.x(v, c));
                program.require("affinity", split);
            }
        }
    }

    fn defaults(&self) -> Defaults {
        Defaults {
            reduce: "core",
            cuts: "path+clique-ray",
            warm_start: false,
        }
    }
}
