//! The methods whose answers come from outside regopt: files of solutions, and a user's program.

mod command;
mod descendants;
pub(crate) mod keeper;
mod stored;

pub(crate) use command::UserCommand;
pub(crate) use stored::Stored;
