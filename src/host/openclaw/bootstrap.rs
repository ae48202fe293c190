//! Warnings about workspace files that do not reach the model as their owner expects.

use std::fs;
use std::os::unix::fs::MetadataExt;
use std::path::Path;

use super::read::{children, read_text};

/// The files that OpenClaw puts in the prompt, in the order in which they use up the budget.
pub const INJECTED_FILES: [&str; 6] = ["AGENTS.md", "SOUL.md", "IDENTITY.md", "USER.md", "BOOTSTRAP.md", "MEMORY.md"];
const RETIRED_FILES: [(&str, &str); 2] =
    [("TOOLS.md", "`openclaw doctor --fix` moves its text into AGENTS.md"), ("HEARTBEAT.md", "see `openclaw doctor`")];
const MAX_FILE_BYTES: u64 = 2 << 20;
const USER_FILE_CHARS: u64 = 4000;

/// How many characters of the files fit in the prompt.
#[derive(Clone, Copy)]
pub struct Budget {
    pub per_file: u64,
    pub total: u64,
}

impl Default for Budget {
    fn default() -> Self {
        Self { per_file: 20_000, total: 60_000 }
    }
}

pub fn warnings(workspace: &Path, budget: Budget) -> Vec<String> {
    let mut warnings = Vec::new();
    let mut remaining = budget.total;
    for name in INJECTED_FILES {
        let path = workspace.join(name);
        let Ok(file) = fs::symlink_metadata(&path) else { continue };
        if let Some(fault) = refusal(&file) {
            warnings.push(format!("OpenClaw refuses {name}, because it is {fault}; the model does not see it"));
            continue;
        }
        // JavaScript counts UTF-16 units.
        let length = read_text(&path).map_or(0, |text| text.trim_end().encode_utf16().count() as u64);
        let (limit, setting) = [
            (budget.per_file, "bootstrapMaxChars"),
            (remaining, "what is left of bootstrapTotalMaxChars"),
            (if name == "USER.md" { USER_FILE_CHARS } else { u64::MAX }, "a fixed limit"),
        ]
        .into_iter()
        .min()
        .unwrap_or_default();
        if length > limit {
            warnings.push(format!("OpenClaw cuts {name} from {length} characters to at most {limit} ({setting})"));
        }
        remaining -= length.min(limit);
    }
    for (name, advice) in RETIRED_FILES.iter().filter(|(name, _)| workspace.join(name).exists()) {
        warnings.push(format!("OpenClaw no longer puts {name} in the prompt; {advice}"));
    }
    for path in children(workspace) {
        let found = path.file_name().unwrap_or_default().to_string_lossy();
        let meant = INJECTED_FILES.iter().find(|name| name.eq_ignore_ascii_case(&found));
        if let Some(name) = meant.filter(|name| !workspace.join(name).exists() && **name != found) {
            warnings.push(format!("OpenClaw ignores {found}: the name must be {name}"));
        }
    }
    warnings
}

fn refusal(file: &fs::Metadata) -> Option<&'static str> {
    if file.is_symlink() {
        Some("a symbolic link")
    } else if !file.is_file() {
        Some("not a regular file")
    } else if file.nlink() > 1 {
        Some("a hard link")
    } else {
        (file.len() > MAX_FILE_BYTES).then_some("over 2 MiB")
    }
}
