//! Names the script or the documented command that a process belongs to.

use std::collections::{BTreeSet, HashMap};
use std::path::PathBuf;

use super::procfs::Process;
use crate::sandbox::protocol::Sources;
use crate::sandbox::trace::Pid;

const MOST_NAMED: usize = 3;
const MOST_ANCESTORS: usize = 32;

pub struct Culprits {
    sources: Sources,
    /// Each step has a process group of its own.
    steps: HashMap<Pid, String>,
    latest: Option<String>,
}

impl Culprits {
    pub fn new(sources: Sources) -> Self {
        Self { sources, steps: HashMap::new(), latest: None }
    }

    pub fn launched(&mut self, step: Process, args: &[String]) {
        let name = self.script_in(step, args).unwrap_or_else(|| match self.sources.file_of(args) {
            Some(file) => format!("{} in {file}", self.quoted(args)),
            None => self.quoted(args),
        });
        self.steps.insert(step.0, name.clone());
        self.latest = Some(name);
    }

    /// The step that was started last, for what no living process accounts for.
    pub fn latest(&self) -> Option<String> {
        self.latest.clone()
    }

    pub fn of(&self, process: Process) -> Option<String> {
        self.script_of(process).or_else(|| self.step_of(process))
    }

    /// The skill's own script that it runs or was started by, if there is one.
    pub fn script_of(&self, process: Process) -> Option<String> {
        let running = lineage(process).find_map(|process| self.script_in(process, &process.arguments()));
        running.or_else(|| self.step_of(process).filter(|step| self.sources.scripts.values().any(|it| it == step)))
    }

    pub fn of_all(&self, processes: impl IntoIterator<Item = Process>) -> Option<String> {
        let names: BTreeSet<_> = processes.into_iter().filter_map(|process| self.of(process)).collect();
        let listed = names.iter().take(MOST_NAMED).map(String::as_str).collect::<Vec<_>>().join(", ");
        match names.len() {
            0 => self.latest(),
            1 => Some(listed),
            2..=MOST_NAMED => Some(format!("each of {listed}")),
            all => Some(format!("each of {listed} and {} more", all - MOST_NAMED)),
        }
    }

    /// The one whose processes have the most of something between them.
    pub fn with_most(&self, amount: impl Fn(Process) -> Option<u64>) -> Option<String> {
        let mut totals = HashMap::<_, u64>::new();
        for (name, amount) in Process::all().into_iter().filter_map(|it| Some((self.of(it)?, amount(it)?))) {
            *totals.entry(name).or_default() += amount;
        }
        totals.into_iter().max_by_key(|(_, total)| *total).map(|(name, _)| name).or_else(|| self.latest())
    }

    fn step_of(&self, process: Process) -> Option<String> {
        lineage(process).find_map(|process| self.steps.get(&process.group()?).cloned())
    }

    fn script_in(&self, process: Process, args: &[String]) -> Option<String> {
        let folder = process.folder().join("cwd").read_link().unwrap_or_default();
        args.iter().find_map(|arg| {
            let path: PathBuf = folder.join(arg).components().collect();
            self.sources.scripts.get(path.to_str()?).cloned()
        })
    }

    /// The start of a command, or of the code that an interpreter was given, with paths as the skill has them.
    fn quoted(&self, args: &[String]) -> String {
        let text = match args {
            [.., flag, code] if flag == "-c" || flag == "-e" => code.clone(),
            _ => args.join(" "),
        };
        let line = text.lines().map(str::trim).find(|line| !line.is_empty() && !line.starts_with('#'));
        let words = line.unwrap_or_default().split(' ');
        let words: Vec<_> = words.map(|word| self.sources.scripts.get(word).map_or(word, String::as_str)).collect();
        format!("`{:.80}`", words.join(" "))
    }
}

fn lineage(process: Process) -> impl Iterator<Item = Process> {
    std::iter::successors(Some(process), |child| child.parent()).take(MOST_ANCESTORS)
}
