//! Sorts a command's arguments.

use crate::scan::code::matching::listed;

/// A command's arguments, sorted into options and operands.
pub struct Parsed<'a> {
    pub options: Vec<(&'a str, &'a str)>,
    pub operands: Vec<&'a str>,
}

impl<'a> Parsed<'a> {
    /// `valued` lists, separated by spaces and without dashes, the options that take a value.
    pub fn new(arguments: &'a [String], valued: &str) -> Self {
        let takes_value = |name: &str| listed(valued, name);
        let (mut options, mut operands) = (Vec::new(), Vec::new());
        let mut rest = arguments.iter().map(String::as_str);
        while let Some(argument) = rest.next() {
            if let Some(long) = argument.strip_prefix("--") {
                options.push(
                    long.split_once('=')
                        .unwrap_or_else(|| (long, if takes_value(long) { rest.next().unwrap_or("") } else { "" })),
                );
            } else if let Some(letters) = argument.strip_prefix('-').filter(|letters| !letters.is_empty()) {
                for (at, letter) in letters.char_indices() {
                    let (name, attached) = letters[at..].split_at(letter.len_utf8());
                    if takes_value(name) {
                        options.push((name, if attached.is_empty() { rest.next().unwrap_or("") } else { attached }));
                        break;
                    }
                    options.push((name, ""));
                }
            } else {
                operands.push(argument);
            }
        }
        Self { options, operands }
    }

    pub fn values(&self, names: &str) -> Vec<&'a str> {
        self.options.iter().filter(|(name, _)| listed(names, name)).map(|(_, value)| *value).collect()
    }

    pub fn value(&self, names: &str) -> Option<&'a str> {
        self.values(names).pop()
    }

    pub fn has(&self, names: &str) -> bool {
        self.value(names).is_some()
    }
}
