//! The method `optimal`: for each independent part, the exact route that suits its structure.
//! See models/optimal.md.

mod classes;
mod cores;
mod neighborhood;
mod overfull;
mod relaxation;
mod routes;
mod sat;
#[cfg(test)]
mod tests;
mod turns;

pub(crate) use routes::Optimal;
