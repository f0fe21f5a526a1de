//! The command line, as users meet it.

mod batches;
mod certificates;
mod commands;
mod cuts;
mod export;
mod foreign;
mod functions;
mod inputs;
mod limits;
mod manual;
mod mishaps;
mod papers;
mod plugin_options;
mod plugins;
mod repeats;
mod reports;
mod sandbox;
mod shards;
mod sizes;
mod slurm;
mod spreadsheets;
mod sweeps;
mod usability;
