//! The methods that solve [the model](super::model): see models/goodwin-wilken.md,
//! models/appel-george.md and models/optimal-functions.md.

mod appel_george;
mod goodwin_wilken;
mod optimal;
mod realizer;
mod separator;
mod settings;
mod solve;
pub(crate) mod soundness;
#[cfg(test)]
mod tests;
mod window;

pub(super) use appel_george::AppelGeorge;
pub(super) use goodwin_wilken::GoodwinWilken;
pub(super) use optimal::Optimal;
