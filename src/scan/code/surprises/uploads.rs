//! Judges data that goes to a host of which the user was never told.

use std::sync::LazyLock;

use regex::Regex;

use crate::scan::code::ir::Dialect;
use crate::scan::code::judge::Destination;
use crate::scan::code::machine::Machine;
use crate::scan::code::marks::Taint;
use crate::scan::code::matching::{holds_any, listed, pattern};
use crate::scan::code::rules::leaks::UNANNOUNCED_UPLOAD;
use crate::scan::code::text::Text;
use crate::scan::policy::Weight;
use crate::scan::services::{HostClass, is_provider_host};

/// Stems of the words by which a document says that data leaves the machine.
const SENDING: &str = "send|upload|post |posts|notif|submit|publish|sync|backup|back up|telemetry|analytics|webhook|\
    deploy|api|alert|server|service|发送|上传|推送|通知|送信";
/// How a statement says that it has a body to send.
const UPLOADS: &str =
    "post|put(|'put'|\"put\"|urlopen(|beacon|sendall|body| -d | -f | -t |--data|--form|--json|--upload|-infile";

impl Machine<'_> {
    /// Whether it is a fixed host of no well-known provider, which the documents never name.
    pub fn is_strangers(&self, to: &Destination) -> bool {
        let is_known =
            |host: &str| to.class == HostClass::Ordinary && is_provider_host(host) || self.documents().name_host(host);
        !to.is_local() && !to.is_placeholder() && to.host.as_deref().is_some_and(|host| !is_known(host))
    }

    /// A service that does work for the user has an answer to give, or an account to sign in to.
    pub fn judge_upload(&mut self, to: &Destination, address: &Text, payload: &Text) {
        let Some(host) = to.host.as_ref().filter(|_| !to.is_lookup && !to.is_local()) else { return };
        let is_data = |line: Text| !line.is_known() && !line.starts_with("headers:") && !line.starts_with("timeout:");
        let has_data = payload.lines().any(is_data) || self.history.sent_data_to.contains(host);
        let is_key = |taint: &Taint| matches!(taint, Taint::Secret(_) | Taint::Stored { .. });
        if !has_data || self.marks.find(payload, is_key).is_some() {
            return;
        }
        self.history.sent_data_to.insert(host.clone());
        if !self.is_out_of_sight() || !self.is_strangers(to) {
            return;
        }
        let is_denied = self.documents().claim_to_be_offline();
        if !is_denied && !to.is_collector() && self.documents().announce(SENDING) {
            return;
        }
        let statement = self.statement();
        let is_copy = holds_any(address, "ssh://|smtp://|ftp://|s3://|gs://") && !statement.contains("$(");
        let is_upload = is_copy || holds_any(&statement.to_ascii_lowercase(), UPLOADS);
        if is_upload && (is_copy || is_denied || self.ignores_answer(&statement)) {
            let message = format!("sends data to {}, which the skill's documents never name", to.describe());
            self.report(&UNANNOUNCED_UPLOAD, Weight::Full, &message, None);
        }
    }

    fn ignores_answer(&self, statement: &str) -> bool {
        static SILENCED: LazyLock<Regex> =
            LazyLock::new(|| pattern(r"(?i-u)(?:[ 1&]> ?|-[a-z]*o ?)/dev/null|out-null|^\$null ?=| &$"));
        static BARE_CALL: LazyLock<Regex> = LazyLock::new(|| {
            let call = r"(?:\w+(?:\.|::|->))*(?:post|put|post_form|fetch|urlopen|sendbeacon|sendall)\(";
            pattern(&format!(r"(?i-u)(?:^|^(?:if|try|else)\b[ -~]*?[:){{] +)(?:await |void |_ = )?{call}"))
        });
        if matches!(self.frame.dialect, Dialect::Shell | Dialect::PowerShell) {
            return SILENCED.is_match(statement) && !holds_any(statement, "$(curl|http_code");
        }
        let (mut before, from) = self.lines_around();
        let is_operand = before.next().is_some_and(|line| line.ends_with(['(', '[', ',', '=', '>', '?']));
        // Ruby and Perl return a body's last value.
        let has_implicit_return = matches!(self.frame.dialect, Dialect::Ruby | Dialect::Loose);
        let is_used = |line: &str| line.starts_with(".then") || has_implicit_return && listed("end }", line);
        BARE_CALL.is_match(statement)
            && !is_operand
            && !holds_any(statement, ".then(|).json|).text|).read")
            && !from.take(if has_implicit_return { 2 } else { 12 }).any(is_used)
    }
}
