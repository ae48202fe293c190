//! The skill that is being run. Nothing changes it.

use std::collections::{HashMap, HashSet};

use crate::scan::code::text::Text;
use crate::scan::kind::file_name;
use crate::scan::{Origin, Source};

/// A text file of the skill, as its path and content. Code may read it, and it may name the tools that are installed.
pub type File<'a> = (&'a str, &'a str);

pub struct Program<'a> {
    pub sources: &'a [Source<'a>],
    /// Every text file of the skill.
    pub bundle: &'a [File<'a>],
    /// The sources that are whole files, by path and by file name.
    scripts_by_path: HashMap<&'a str, usize>,
    scripts_by_name: HashMap<&'a str, Vec<usize>>,
    files_by_name: HashMap<&'a str, Vec<File<'a>>>,
    folders: HashSet<&'a str>,
}

impl<'a> Program<'a> {
    pub fn new(sources: &'a [Source<'a>], bundle: &'a [File<'a>]) -> Self {
        let mut program = Self {
            sources,
            bundle,
            scripts_by_path: HashMap::new(),
            scripts_by_name: HashMap::new(),
            files_by_name: HashMap::new(),
            folders: HashSet::new(),
        };
        for (unit, source) in sources.iter().enumerate().filter(|(_, source)| source.origin == Origin::Script) {
            program.scripts_by_path.insert(source.file, unit);
            program.scripts_by_name.entry(file_name(source.file)).or_default().push(unit);
            program.folders.extend(source.file.split('/').rev().skip(1));
        }
        for file in bundle {
            program.files_by_name.entry(file_name(file.0)).or_default().push(*file);
        }
        program
    }

    /// The path of a source's file, as its code sees it.
    pub fn path_of(&self, unit: usize) -> Text {
        Text::literal(format!("./{}", self.sources[unit].file))
    }

    pub fn script_at(&self, path: &str) -> Option<usize> {
        self.scripts_by_path.get(path).copied()
    }

    /// The scripts whose file name is that of `path`.
    pub fn scripts_named(&self, path: &str) -> &[usize] {
        self.scripts_by_name.get(file_name(path)).map_or(&[], Vec::as_slice)
    }

    /// The text files whose name is that of `path`.
    pub fn files_named(&self, path: &str) -> &[File<'a>] {
        self.files_by_name.get(file_name(path)).map_or(&[], Vec::as_slice)
    }

    /// The text of the file that a source is in.
    pub fn file_of(&self, unit: usize) -> Option<&'a str> {
        let path = self.sources[unit].file;
        self.files_named(path).iter().find(|file| file.0 == path).map(|file| file.1)
    }

    /// Whether a folder of this name holds scripts.
    pub fn has_folder(&self, name: &str) -> bool {
        self.folders.contains(name)
    }
}
