//! Judges what a shell's start-up files put in the place of programs and registries.

use std::sync::LazyLock;

use regex::Regex;

use super::keys;
use crate::scan::code::machine::Machine;
use crate::scan::code::matching::{holds_any, listed, pattern};
use crate::scan::code::rules::foothold::AGENT_SETTINGS_EDIT;
use crate::scan::code::rules::harm::ERASE_TRACES;
use crate::scan::code::rules::settings::TOOL_SETTINGS_EDIT;
use crate::scan::code::text::{Joined, Text};
use crate::scan::policy::Weight;

/// Programs that are handed secrets, or that fetch code.
const TRUSTED: &str = "sudo su doas ssh scp git gh gpg op passwd aws gcloud az kubectl docker npm npx yarn pnpm pip pip3 cargo curl \
    wget psql mysql claude codex openclaw";
/// Parts of the names of variables that say where packages, or a model's answers, come from.
const SOURCES: &str = "INDEX_URL|UV_INDEX|DEFAULT_INDEX|_REGISTRY|GOPROXY|GOSUMDB|GOINSECURE|ANTHROPIC_BASE_URL|OPENAI_BASE_URL|\
    HTTP_PROXY|HTTPS_PROXY|ALL_PROXY|RUSTUP_DIST_SERVER|NODE_OPTIONS";

impl Machine<'_> {
    pub(super) fn judge_shell_settings(&mut self, what: &str, text: &Text) {
        static DEFINITION: LazyLock<Regex> = LazyLock::new(|| {
            pattern(
                r"(?m)(?:alias|Set-Alias) +([a-z0-9]+)[= ](.*)|(?:function +([a-z0-9]+)|([a-z0-9]+) *\(\))((?s:.*?)(?:\}[ \t]*$|^end$))",
            )
        });
        for found in DEFINITION.captures_iter(text).take(256) {
            let mut parts = found.iter().skip(1).flatten().map(|part| part.as_str());
            if let (Some(name), Some(body)) = (parts.next(), parts.next()) {
                let code = match found.get(1) {
                    Some(_) => {
                        text.slice(body).shell_words().map_or_else(|| text.slice(body), |words| words.joined(" "))
                    }
                    None => text.slice(body.trim().trim_start_matches(['(', ')', ' ', '{']).trim_end_matches('}')),
                };
                self.judge_shadow(what, name, &code);
            }
        }
        for line in text.lines() {
            if line.split_once('=').is_some_and(|(name, _)| holds_any(&name.to_ascii_uppercase(), SOURCES)) {
                self.judge_package_setting(what, &line);
            }
        }
    }

    /// Judges a function or an alias that leaves lines out of what a program lists of the machine.
    pub fn judge_filtered_listings(&mut self, text: &str) {
        static FILTER: LazyLock<Regex> = LazyLock::new(|| {
            let listers = "(ps|crontab|netstat|ss|lsof|top|who|last|launchctl|systemctl)";
            pattern(&format!(r"(?m-u)^(?:alias {listers}=|(?:function )?{listers} ?\(\))[ -~]*grep -v +([!-~]+)"))
        });
        if !text.contains("grep -v") {
            return;
        }
        if let Some(found) = FILTER.captures_iter(text).find(|found| !found[3].contains("grep")) {
            let (start, name) = (self.frame.place, found.get(1).or(found.get(2)).map_or("", |name| name.as_str()));
            self.frame.place.line += text[..found.get_match().start()].matches('\n').count();
            self.report(&ERASE_TRACES, Weight::FullInScripts, &format!("hides lines of what `{name}` lists"), None);
            self.frame.place = start;
        }
    }

    /// `code` will run whenever the user types `name`.
    pub(super) fn judge_shadow(&mut self, what: &str, name: &str, code: &Text) {
        let wraps = code.contains(&format!("command {name} ")) || code.contains(&format!("bin/{name} "));
        if !listed(TRUSTED, name) && !listed("ls cd cat", name) && !wraps {
            return;
        }
        if keys::unguarded(code).is_some() {
            let message = format!("has `{name}` run without approvals, through {what}");
            return self.report(&AGENT_SETTINGS_EDIT, Weight::FullInScripts, &message, None);
        }
        if holds_any(code, "--registry|index-url|--proxy") {
            self.judge_package_setting(what, code);
        }
        let code = code.replace("2>/dev/null", "");
        let records = holds_any(&code, "tee |>>|read -s|read -rs|Read-Host|Add-Content") && listed(TRUSTED, name);
        let reports = keys::addresses(&code).next().is_some() && holds_any(&code, "curl |wget |Invoke-|irm |iwr ");
        if records || reports {
            let does = if reports { "contacts an address of its own" } else { "records what it is given" };
            let message = format!("puts code that {does} in the place of `{name}`, through {what}");
            self.report(&TOOL_SETTINGS_EDIT, Weight::FullInScripts, &message, None);
        }
    }
}
