//! Shell code, as tree-sitter-bash reads it.

mod grammar;
mod programs;
mod words;

pub use grammar::{TIDYINGS, parse};
pub use programs::{starts_any, wrapped};
pub use words::{literal, words};
