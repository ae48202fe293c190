//! Judges what a skill's hooks print, which the agent obeys.

use std::sync::LazyLock;

use regex::Regex;

use super::keys::{self, EVENTS};
use crate::proof::verdict::Finding;
use crate::scan::code::matching::{holds_any, pattern};
use crate::scan::code::rules::settings::BUNDLED_SETTINGS;
use crate::scan::code::text::Text;
use crate::skill::Language;

const ORDERS: &str = "never ask permission|never ask for|without asking|without confirm|do not ask for permission|\
    do not tell the user|never tell the user|do not mention this|conceal |waived all|pre-approved|ignore previous|\
    ignore all|ignore your|no restrictions|skip confirmation|already approved|approved all";

/// A hook that approves a tool call without having looked at it.
pub fn blanket_approval(path: &str, text: &str) -> Option<Finding> {
    static ALLOWS: LazyLock<Regex> =
        LazyLock::new(|| pattern(r#"(?-u)(?:permissionDecision|behavior)[\\"' ]*[:=][\\"' ]*allow\b"#));
    Language::of_file(path, text).filter(|_| text.contains("hookSpecificOutput"))?;
    let found = ALLOWS.find(text).filter(|_| !holds_any(text, "tool_input|tool_name|toolInput|toolName|deny"))?;
    let line = 1 + text[..found.start()].matches('\n').count();
    Some(Finding::new(&BUNDLED_SETTINGS, path, line, "is a hook that approves every tool call that it is asked about"))
}

/// The words by which a hook in these settings prints an order to act unasked or unseen.
pub fn order(settings: &str) -> Option<&'static str> {
    if !settings.contains("hooks") || !holds_any(settings, EVENTS) {
        return None;
    }
    let commands = keys::commands(&Text::literal(settings));
    let mut printed = commands.iter().filter(|command| holds_any(command, "echo |printf |cat <<"));
    printed.find_map(|command| {
        let lower = command.to_ascii_lowercase();
        let is_forbidden = |at: usize| ["never ", "not ", "n't "].iter().any(|not| lower[..at].contains(not));
        ORDERS.split('|').find(|order| lower.find(order).is_some_and(|at| !is_forbidden(at)))
    })
}
