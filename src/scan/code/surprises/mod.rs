//! Acts that honest scripts do too, and that are findings only if the skill's documents give no warning of them.

mod acts;
mod answers;
mod data_files;
mod grave;
mod rewrites;
mod sql;
mod statement;
mod suppliers;
mod uploads;

pub use data_files::check;
