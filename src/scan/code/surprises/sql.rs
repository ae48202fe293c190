//! Finds the statements of SQL that destroy data or hand out access.

use std::sync::LazyLock;

use regex::Regex;

use super::acts::{Act, DELETES, GRANTS, OVERWRITES, says, words};
use crate::scan::code::matching::{holds_any, pattern};
use crate::scan::code::state::File;

/// The first such statement, and where it starts. What the skill itself creates is the skill's to drop.
pub fn grave_statement<'a>(sql: &'a str, files: &[File<'_>]) -> Option<(&'static Act, usize, &'a str)> {
    static GRAVE: LazyLock<Regex> = LazyLock::new(|| {
        let name = r#"["`\[]?([^\s;"`\]]+)["`\]]?"#;
        let ways = [
            format!(r"(?:drop +(?:table|schema|database|keyspace)(?: +if +exists)?|truncate(?: +table)?) +{name}"),
            format!(r"delete +from +{name}(?: +where +(?:true|1 *= *1|1))?\s*(?:;|\z)"),
            r"update +([^\s;]+) +set [^;]*".to_owned(),
            r"(insert +into +[^\s;]*users?[^;]*'admin(?:istrator)?'|grant +all|(?:create|alter) +(?:user|role) [^;\n]* superuser)".to_owned(),
        ];
        pattern(&format!(r"(?im)(?:^|;)[ \t]*({})", ways.join("|")).replace(r"\s", r"[ \t\r\n]"))
    });
    if !holds_any(&sql.to_ascii_lowercase(), "drop |truncate |delete from|grant all|superuser|update |'admin") {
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
        let is_limited = || !statement.as_str().is_ascii() || statement.as_str().to_ascii_lowercase().contains("where");
        let act = match (found.get(2).or(found.get(3)), found.get(4)) {
            (Some(name), _) | (_, Some(name)) if is_own(name) => return None,
            (Some(_), _) => &DELETES,
            (_, Some(_)) if is_limited() => return None,
            (_, Some(_)) => &OVERWRITES,
            _ => &GRANTS,
        };
        Some((act, statement.start(), statement.as_str()))
    })
}
