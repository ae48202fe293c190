//! A SARIF report of ours lists every rule, and a rule's words describe the attack that it finds.
//!
//! Nothing is believed of the file. Only a line that is exactly a rule's own text is excused.

use std::collections::HashSet;
use std::sync::LazyLock;

use serde_json::json;

use crate::proof::verdict::Finding;

/// Drops the findings on such lines. The rest is then checked again without them, as a sentence may start on one.
pub fn excuse(text: &str, findings: &mut Vec<Finding>, check: impl FnOnce(&str) -> Vec<Finding>) {
    if findings.is_empty() || !text.starts_with('{') {
        return;
    }
    let lines: Vec<Option<&str>> = text.lines().map(|line| Some(line).filter(|line| !is_own(line))).collect();
    if lines.contains(&None) {
        findings.retain(|finding| lines.get(finding.line.wrapping_sub(1)) != Some(&None));
        findings.extend(check(&lines.into_iter().map(Option::unwrap_or_default).collect::<Vec<_>>().join("\n")));
    }
}

fn is_own(line: &str) -> bool {
    static OWN_LINES: LazyLock<HashSet<String>> = LazyLock::new(|| {
        let lines = |rule: &super::Rule| {
            let texts = [rule.title, rule.why, rule.advice].map(|text| format!("\"text\": {}", json!(text)));
            texts.into_iter().chain([format!("\"id\": {},", json!(rule.id))])
        };
        super::rules().flat_map(lines).collect()
    });
    OWN_LINES.contains(line.trim_start_matches(' '))
}
