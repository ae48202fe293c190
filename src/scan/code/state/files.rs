//! What the code has written to files, by path.

use std::collections::BTreeMap;

#[derive(Default)]
pub struct Files(BTreeMap<String, String>);

impl Files {
    pub fn len(&self) -> usize {
        self.0.len()
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub fn contains(&self, path: &str) -> bool {
        self.0.contains_key(path)
    }

    pub fn get(&self, path: &str) -> Option<&String> {
        self.0.get(path)
    }

    /// The paths that start with `prefix`, with what each holds.
    pub fn starting_with<'a>(&'a self, prefix: &'a str) -> impl Iterator<Item = (&'a String, &'a String)> {
        self.0.range(prefix.to_owned()..).take_while(move |(path, _)| path.starts_with(prefix))
    }

    pub fn replace(&mut self, path: String, contents: String) {
        self.0.insert(path, contents);
    }

    /// Adds to a file, and gives all that it now holds.
    pub fn append(&mut self, path: String, data: &str) -> &mut String {
        let contents = self.0.entry(path).or_default();
        contents.push_str(data);
        contents
    }
}
