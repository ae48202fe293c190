//! What the code has written to files, by path.

use std::collections::BTreeMap;

use crate::scan::code::text::Text;

#[derive(Default)]
pub struct Files(BTreeMap<Text, Text>);

impl Files {
    pub fn len(&self) -> usize {
        self.0.len()
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub fn contains(&self, path: &Text) -> bool {
        self.0.contains_key(path)
    }

    pub fn get(&self, path: &Text) -> Option<&Text> {
        self.0.get(path)
    }

    /// The paths that start with `prefix`, with what each holds.
    pub fn starting_with<'a>(&'a self, prefix: &'a Text) -> impl Iterator<Item = (&'a Text, &'a Text)> {
        self.0.range(prefix.to_owned()..).take_while(move |(path, _)| path.after(prefix).is_some())
    }

    pub fn replace(&mut self, path: Text, contents: Text) {
        self.0.insert(path, contents);
    }

    /// Adds to a file, and gives all that it now holds.
    pub fn append(&mut self, path: Text, data: &Text) -> &mut Text {
        let contents = self.0.entry(path).or_default();
        contents.push(data);
        contents
    }
}
