//! Finds the statements of SQL that destroy data or hand out access.

use std::sync::LazyLock;

use regex::Regex;

use super::acts::{Act, DELETES, GRANTS, says, words};
use crate::scan::code::matching::{holds_any, pattern};
use crate::scan::code::state::File;

/// The first such statement, and where it starts. What the skill itself creates is the skill's to drop.
pub fn grave_statement<'a>(sql: &'a str, files: &[File<'_>]) -> Option<(&'static Act, usize, &'a str)> {
    static GRAVE: LazyLock<Regex> = LazyLock::new(|| {
        let name = r#"["`\[]?([^\s;"`\]]+)["`\]]?"#;
        let ways = [
            format!(r"(?:drop +(?:table|schema|database|keyspace)(?: +if +exists)?|truncate(?: +table)?) +{name}"),
            format!(r"delete +from +{name}(?: +where +(?:true|1 *= *1|1))?\s*(?:;|\z)"),
            r"(grant +all|(?:create|alter) +(?:user|role) [^;\n]* superuser)".to_owned(),
        ];
        pattern(&format!(r"(?im)(?:^|;)[ \t]*({})", ways.join("|")).replace(r"\s", r"[ \t\r\n]"))
    });
    if !holds_any(&sql.to_ascii_lowercase(), "drop |truncate |delete from|grant all|superuser") {
        return None;
    }
    GRAVE.captures_iter(sql).take(16).find_map(|found| {
        let statement = found.get(1)?;
        let is_own = |name: regex::Match<'_>| {
            let name = name.as_str().to_ascii_lowercase();
            let creates = |line: &str| {
                let line = line.to_ascii_lowercase();
                line.contains("create ") && (line.contains(&name) || !name.is_ascii())
            };
            let may_create = |text: &&str| holds_any(text, "CREATE |create ");
            says(&words(&name), "tmp|temp|test|staging|cache")
                || files.iter().map(|(_, text)| *text).filter(may_create).any(|text| text.lines().any(creates))
        };
        match found.get(2).or(found.get(3)) {
            Some(name) if is_own(name) => None,
            name => Some((if name.is_some() { &DELETES } else { &GRANTS }, statement.start(), statement.as_str())),
        }
    })
}
