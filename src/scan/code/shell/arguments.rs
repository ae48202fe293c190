//! Sorts a command's arguments.

use crate::scan::code::matching::listed;
use crate::scan::code::text::Text;

/// A command's arguments, sorted into options and operands.
pub struct Parsed<'a> {
    pub options: Vec<(&'a str, Text)>,
    pub operands: Vec<&'a Text>,
}

impl<'a> Parsed<'a> {
    /// `valued` lists, separated by spaces and without dashes, the options that take a value.
    pub fn new(arguments: &'a [Text], valued: &str) -> Self {
        let takes_value = |name: &str| listed(valued, name);
        let (mut options, mut operands) = (Vec::new(), Vec::new());
        let mut rest = arguments.iter();
        while let Some(argument) = rest.next() {
            if let Some(long) = argument.strip_prefix("--") {
                options.push(match long.split_once('=') {
                    Some((name, value)) => (name, argument.slice(value)),
                    None if takes_value(long) => (long, rest.next().cloned().unwrap_or_default()),
                    None => (long, Text::EMPTY),
                });
            } else if let Some(letters) = argument.strip_prefix('-').filter(|letters| !letters.is_empty()) {
                for (at, letter) in letters.char_indices() {
                    let (name, attached) = letters[at..].split_at(letter.len_utf8());
                    if takes_value(name) {
                        let value =
                            if attached.is_empty() { rest.next().cloned() } else { Some(argument.slice(attached)) };
                        options.push((name, value.unwrap_or_default()));
                        break;
                    }
                    options.push((name, Text::EMPTY));
                }
            } else {
                operands.push(argument);
            }
        }
        Self { options, operands }
    }

    pub fn values(&self, names: &str) -> Vec<&Text> {
        self.options.iter().filter(|(name, _)| listed(names, name)).map(|(_, value)| value).collect()
    }

    pub fn value(&self, names: &str) -> Option<&Text> {
        self.values(names).pop()
    }

    pub fn value_or(&self, names: &str, default: &'static str) -> Text {
        self.value(names).cloned().unwrap_or(default.into())
    }

    pub fn operand_or(&self, index: usize, default: &'static str) -> Text {
        self.operands.get(index).map_or(default.into(), |operand| Text::clone(operand))
    }

    pub fn has(&self, names: &str) -> bool {
        self.value(names).is_some()
    }
}
