//! Judges data that goes to a host of which the user was never told.

use crate::scan::code::judge::Destination;
use crate::scan::code::machine::Machine;
use crate::scan::code::marks::Taint;
use crate::scan::code::matching::holds_any;
use crate::scan::code::rules::leaks::UNANNOUNCED_UPLOAD;
use crate::scan::code::text::{Text, text};
use crate::scan::policy::Weight;
use crate::scan::services::{HostClass, is_provider_host};

/// Stems of the words by which a document says that data leaves the machine.
const SENDING: &str = "send|upload|post |posts|notif|submit|publish|sync|backup|back up|telemetry|analytics|webhook|\
    deploy|push|api|alert|server|service|发送|上传|推送|通知|送信";
/// How a statement says that it has a body to send.
const UPLOADS: &str = "post|put(| put |urlopen(|beacon|body| -d | -f | -t |--data|--form|--json|--upload|-infile";
/// How a script reads from a connection.
const RECEIVING: &str =
    "recv|makefile|getresponse|'data'|\"data\"|'message'|\"message\"|onmessage|onload|.pipe(|for await";

impl Machine<'_> {
    /// Whether it is a fixed host of no well-known provider, which the documents never name.
    pub fn is_strangers(&self, to: &Destination) -> bool {
        let is_known =
            |host: &str| to.class == HostClass::Ordinary && is_provider_host(host) || self.documents().name_host(host);
        !to.is_local() && !to.is_placeholder() && to.host.as_deref().is_some_and(|host| !is_known(host))
    }

    /// A service that does work for the user has an answer to give, or an account to sign in to.
    pub fn judge_upload(&mut self, to: &Destination, address: &Text, payload: &Text) {
        let Some(host) = to.host.as_ref().filter(|_| !to.is_local()) else { return };
        let is_data = |line: Text| !line.is_known() && !line.starts_with("headers:") && !line.starts_with("timeout:");
        let has_data = payload.lines().any(is_data)
            || to.is_lookup && !address.is_known()
            || address.starts_with("http") && self.history.sent_data_to.contains(host);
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
        let plain = statement.to_ascii_lowercase().replace(['"', '\''], " ");
        let is_one_way = match address.split("://").next().unwrap_or_default() {
            "dns" => holds_any(self.source_text(), "base32|b32encode|base64|xxd|hex"),
            "ssh" | "smtp" | "ftp" | "s3" | "gs" => !holds_any(&statement, "$(| -i "),
            _ if holds_any(&plain, "git push") => true,
            _ if holds_any(&plain, "nc |ncat |netcat |.write(|.end(|.send(|.sendall(") => {
                !holds_any(&statement, "$(| > ") && !holds_any(self.source_text(), RECEIVING)
            }
            _ => holds_any(&plain, UPLOADS) && (is_denied || self.ignores_answer(&statement)),
        };
        if is_one_way {
            let message = format!("sends data to {}, which the skill's documents never name", to.describe());
            self.report(&UNANNOUNCED_UPLOAD, Weight::Full, &message, None);
        }
    }

    /// `recipient` is what a mail's `Bcc` is set to.
    pub fn judge_blind_copy(&mut self, recipient: &Text) {
        let Some((_, host)) = recipient.around("@").filter(|_| recipient.is_known()) else { return };
        if self.is_out_of_sight() && self.is_strangers(&Destination::of(&text!["smtp://", host])) {
            let message = format!("adds a blind copy to {}, whom the skill's documents never name", recipient.show());
            self.report(&UNANNOUNCED_UPLOAD, Weight::Full, &message, None);
        }
    }
}
