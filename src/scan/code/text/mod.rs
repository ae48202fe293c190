//! Texts of which some parts are not known.

mod editing;
mod json;
mod storage;

pub use editing::Joined;
pub use json::json_string;
pub use storage::{Mark, Piece, Symbol, Text};

/// Joins texts and string constants.
macro_rules! text {
    ($($piece:expr),+ $(,)?) => {{
        let mut joined = $crate::scan::code::text::Text::EMPTY;
        $(joined.push(&$piece);)+
        joined
    }};
}
pub(super) use text;

#[cfg(test)]
mod tests;
