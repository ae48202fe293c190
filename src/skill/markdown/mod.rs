//! The line structure and the code of a Markdown text, read as leniently as a model reads them.

mod code;
mod lines;
mod load_commands;

pub use code::{Form, code, spans};
pub use lines::{Line, Role, lines};
pub use load_commands::load_commands;
