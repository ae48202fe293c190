//! What the workload prints, up to a limit.

use std::collections::BTreeSet;
use std::io::{self, PipeWriter, Read as _};
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};
use std::thread::{self, JoinHandle};

use regex::Regex;

const MOST_MISSING: usize = 50;
const LONGEST_ERROR: usize = 500;

pub struct Output {
    total: Arc<AtomicU64>,
    limit: u64,
    reader: JoinHandle<Vec<u8>>,
}

pub struct Printed {
    text: String,
    pub overflowed: bool,
}

impl Output {
    /// Also gives the pipe that the workload prints to.
    pub fn collect(limit: u64) -> io::Result<(Self, PipeWriter)> {
        let total = Arc::new(AtomicU64::new(0));
        let counter = Arc::clone(&total);
        let (mut pipe, printer) = io::pipe()?;
        let reader = thread::spawn(move || {
            let (mut kept, mut buffer) = (Vec::new(), vec![0; 64 << 10]);
            loop {
                match pipe.read(&mut buffer) {
                    Err(error) if error.kind() == io::ErrorKind::Interrupted => {}
                    Ok(0) | Err(_) => return kept,
                    Ok(length) if counter.fetch_add(length as u64, Ordering::Relaxed) > limit => {}
                    Ok(length) => kept.extend_from_slice(&buffer[..length]),
                }
            }
        });
        Ok((Self { total, limit, reader }, printer))
    }

    pub fn overflowed(&self) -> bool {
        self.total.load(Ordering::Relaxed) > self.limit
    }

    /// Call it once the workload is dead.
    pub fn finish(self) -> Printed {
        let text = String::from_utf8_lossy(&self.reader.join().unwrap_or_default()).into_owned();
        Printed { text, overflowed: self.total.load(Ordering::Relaxed) > self.limit }
    }
}

impl Printed {
    /// The programs and modules that shells, Python and Node said they could not find.
    pub fn missing(&self) -> BTreeSet<String> {
        if !["not found", "No module", "Cannot find"].iter().any(|words| self.text.contains(words)) {
            return BTreeSet::new();
        }
        let pattern = r"(?m-u): ([\w.+-]+): (?:command )?not found$|(?:No module named|Cannot find (?:module|package)) '([\w@][\w./-]*)'";
        let pattern = Regex::new(pattern).expect("the pattern is valid");
        let names = pattern.captures_iter(&self.text).map(|found| found.extract::<1>().1[0]);
        let names: BTreeSet<_> = names.filter(|name| name.len() <= 80).collect();
        names.into_iter().take(MOST_MISSING).map(str::to_owned).collect()
    }

    pub fn last_lines(&self) -> String {
        let lines: Vec<_> = self.text.lines().map(|line| line.trim_start_matches("[openclaw]").trim()).collect();
        let is_hint = |line: &str| ["Debug:", "Try:", "Help:"].iter().any(|hint| line.starts_with(hint));
        let lines: Vec<_> = lines.into_iter().filter(|line| !line.is_empty() && !is_hint(line)).collect();
        lines[lines.len().saturating_sub(3)..].join(" ").chars().take(LONGEST_ERROR).collect()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn names_what_was_not_found() {
        let stderr = "bash: line 1: gh: command not found\nx.sh: 3: jq: not found\n\
            ModuleNotFoundError: No module named 'yaml'\nError: Cannot find module '/home/a/b.js'\n\
            Cannot find package '@scope/kit' imported from x\ncurl: (22) 404 not found\n";
        let printed = Printed { text: stderr.into(), overflowed: false };
        assert_eq!(Vec::from_iter(printed.missing()), ["@scope/kit", "gh", "jq", "yaml"]);
    }
}
