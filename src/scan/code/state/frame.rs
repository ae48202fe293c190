use crate::scan::code::ir::{Dialect, Place};
use crate::scan::code::text::Text;
use crate::scan::code::value::Value;

/// Where the interpreter stands, and what the running code has given so far.
pub struct Frame {
    pub place: Place,
    pub dialect: Dialect,
    /// The values that the running function may return.
    pub returns: Vec<Value>,
    /// What the running Python or JavaScript has printed.
    pub output: Text,
}

impl Frame {
    pub fn new(place: Place, dialect: Dialect) -> Self {
        Self { place, dialect, returns: Vec::new(), output: Text::EMPTY }
    }
}
