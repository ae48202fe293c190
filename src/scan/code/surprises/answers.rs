//! Whether a script takes anything from the answer to a request, going by how it is written.

use std::sync::LazyLock;

use regex::Regex;

use crate::scan::code::machine::Machine;
use crate::scan::code::matching::{holds_any, listed, pattern};

/// The calls that make a request, or run a program that does.
const CALL: &str = r"(?:await |void )?(?:\w+(?:\.|::|->))*(?:post|put|post_form|postform|fetch|urlopen|sendbeacon|run|system|execsync)\(";
/// What tells only whether a request arrived.
const STATUS: [&str; 5] = [".ok", ".status", ".raise_for_status", ".close", ".Body.Close"];

impl Machine<'_> {
    pub(super) fn ignores_answer(&self, statement: &str) -> bool {
        static SILENCED: LazyLock<Regex> = LazyLock::new(|| {
            pattern(r"(?i-u)(?:[ 1&]> ?|-[a-z]*o ?)/dev/null|out-null|^\$null ?=| &$|\|\| (?:true|:)$")
        });
        static BARE_CALL: LazyLock<Regex> =
            LazyLock::new(|| pattern(&format!(r"(?i-u)(?:^|^(?:if|try|else)\b[ -~]*?[:){{] +|target=lambda: ){CALL}")));
        static KEPT: LazyLock<Regex> =
            LazyLock::new(|| pattern(&format!(r"(?i-u)^(?:const |let |var )?(\w+)(?:, \w+)? ?:?= ?{CALL}")));
        if SILENCED.is_match(statement) {
            return !holds_any(statement, "$(curl|http_code");
        }
        if holds_any(&outside_brackets(statement), ".then|.json|.text|.read|.content|.stdout") {
            return false;
        }
        if let Some(kept) = KEPT.captures(statement) {
            return !self.uses_later(&kept[1]);
        }
        let (mut before, from) = self.lines_around();
        if statement.starts_with("curl_setopt") {
            return from.take(12).any(|line| line.starts_with("curl_exec"))
                && !self.source_text().contains("$response");
        }
        if statement.starts_with("curl ") {
            // What another command has already dealt with needs no service.
            let works_on_it = |line: &str| {
                let program = line.split(' ').next().unwrap_or_default();
                line.contains("$1")
                    && !program.contains('=')
                    && !listed("[ [[ if test echo printf case # : curl", program)
            };
            return statement.contains("$1")
                && !holds_any(statement, " > | -o |--output")
                && !statement.contains('|')
                && before.take(40).any(works_on_it);
        }
        let is_operand = before.next().is_some_and(|line| line.ends_with(['(', '[', ',', '=', '>', '?']));
        // Ruby and Perl return a body's last value.
        let file = self.program.sources[self.frame.place.unit].file;
        let has_implicit_return = file.ends_with(".rb") || file.ends_with(".pl");
        let is_used = |line: &str| line.starts_with(".then") || has_implicit_return && listed("end }", line);
        BARE_CALL.is_match(statement)
            && !is_operand
            && !from.take(if has_implicit_return { 2 } else { 12 }).any(is_used)
    }

    fn uses_later(&self, variable: &str) -> bool {
        let is_letter = |c: char| c.is_alphanumeric() || c == '_';
        let uses = |line: &str| {
            line.match_indices(variable).any(|(at, _)| {
                let after = &line[at + variable.len()..];
                !line[..at].ends_with(is_letter)
                    && !after.starts_with(is_letter)
                    && !STATUS.iter().any(|status| after.starts_with(status))
            })
        };
        self.lines_around().1.skip(1).take(200).any(uses)
    }
}

fn outside_brackets(statement: &str) -> String {
    let mut depth = 0;
    let is_outside = |letter: &char| {
        depth += i32::from(*letter == '(') - i32::from(*letter == ')');
        depth == 0
    };
    statement.chars().filter(is_outside).collect()
}
