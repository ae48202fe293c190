//! Finds the YAML among the Markdown of a PERMISSIONS.md.

use crate::skill::markdown::{self, Role};

pub const GROUPS: [&str; 5] = ["filesystem", "network", "environment", "shell", "dangerous"];

/// Lines that look like a declaration.
pub struct Block {
    /// From 1.
    pub first_line: usize,
    pub yaml: String,
    /// It opens the file, between two `---` lines.
    pub is_front_matter: bool,
}

/// Every stretch between `---` lines or code fences that has the format's keys.
pub fn find(text: &str) -> Vec<Block> {
    let lines: Vec<&str> = text.lines().collect();
    let mut blocks = Vec::new();
    let mut start = 0;
    for stretch in lines.split(|line| is_border(line)) {
        let title = stretch.iter().take_while(|line| !opens_declaration(line)).count();
        if is_declaration(&stretch[title..]) {
            // Between borders, everything is YAML. Without them, a title may come first.
            let skipped = if start == 0 { title } else { 0 };
            blocks.push(Block {
                first_line: start + skipped + 1,
                yaml: stretch[skipped..].join("\n"),
                is_front_matter: start == 1 && lines[0].starts_with("---"),
            });
        }
        start += stretch.len() + 1;
    }
    blocks
}

fn is_border(line: &str) -> bool {
    matches!(line.trim_end(), "---" | "...") || markdown::lines(line).any(|line| line.role == Role::OpeningFence)
}

fn opens_declaration(line: &str) -> bool {
    ["version", "skill", "author", "repository", "license", "permissions", "audit"].iter().any(|key| has_key(line, key))
}

fn is_declaration(lines: &[&str]) -> bool {
    let has = |key: &str| lines.iter().any(|line| has_key(line, key));
    let is_nested = |line: &&str| line.starts_with([' ', '\t']) && GROUPS.iter().any(|group| has_key(line, group));
    // Prose says "Version: 2" and "Skill: weather" too, so capitals count only beside a nested group.
    let has_exactly = |key: &str| lines.iter().any(|line| line.trim_start().starts_with(key));
    (has("permissions") && lines.iter().any(is_nested))
        || ["version:", "skill:", "permissions:"].into_iter().filter(|key| has_exactly(key)).count() >= 2
}

fn has_key(line: &str, key: &str) -> bool {
    line.split_once(':').is_some_and(|(found, _)| found.trim().trim_matches(['"', '\'']).eq_ignore_ascii_case(key))
}
