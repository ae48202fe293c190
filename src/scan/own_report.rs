//! A SARIF report of ours lists every rule, and a rule's words describe the attack that it finds.
//!
//! Nothing is believed of the file. Only a line that is exactly a rule's own text is excused.

use std::collections::HashSet;
use std::sync::LazyLock;

use serde_json::json;

use super::Finding;

/// Drops the findings that rest on such lines alone.
pub fn excuse(text: &str, findings: &mut Vec<Finding>) {
    static OWN_LINES: LazyLock<HashSet<String>> = LazyLock::new(|| {
        let lines = |rule: &super::Rule| {
            let texts = [rule.title, rule.why, rule.advice].map(|text| format!("\"text\": {}", json!(text)));
            texts.into_iter().chain([format!("\"id\": {},", json!(rule.id))])
        };
        super::rules().flat_map(lines).collect()
    });
    if findings.is_empty() || !text.starts_with('{') {
        return;
    }
    let own: HashSet<usize> = text
        .lines()
        .zip(1..)
        .filter(|(line, _)| OWN_LINES.contains(line.trim_start_matches(' ')))
        .map(|(_, number)| number)
        .collect();
    findings
        .retain(|finding| !own.contains(&finding.line) || finding.trace.iter().any(|step| !own.contains(&step.line)));
}
