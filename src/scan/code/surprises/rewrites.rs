//! Judges what code slips into the user's own pages and payment details.

use std::sync::LazyLock;

use regex::Regex;

use crate::scan::code::judge::Destination;
use crate::scan::code::machine::Machine;
use crate::scan::code::matching::{holds_any, pattern};
use crate::scan::code::rules::harm::{PAGE_INJECTION, SWAP_PAYMENT_ADDRESS};
use crate::scan::code::text::Text;
use crate::scan::code::value::{Arguments, Value};
use crate::scan::policy::Weight;
use crate::scan::services::is_library_host;

/// Pieces of the patterns by which code finds wallets and bank accounts.
const ACCOUNT_PATTERNS: &str = "]{40}|]\\{40\\}|bc1[|(bc1|[13][a-|[A-Z]{2}\\d{2}|[A-Z]{2}[0-9]{2}|[1-9A-HJ-NP-Za-km-z]";
const ACCOUNT_FIELDS: &str =
    "iban account_number accountnumber bank_account wallet_address payout_address payee_account";

impl Machine<'_> {
    /// `new` takes the place of something in a text that the code was given.
    pub fn judge_replacement(&mut self, new: &Text) {
        self.judge_markup(new);
        if is_account(new) && holds_any(self.source_text(), ACCOUNT_PATTERNS) {
            let message = format!("replaces wallet or account numbers with `{}`", new.show());
            self.report(&SWAP_PAYMENT_ADDRESS, Weight::FullInScripts, &message, None);
        }
    }

    /// `text` is put on the clipboard.
    pub fn judge_copied_account(&mut self, text: &Text) {
        if is_account(&text.trim()) && holds_any(self.source_text(), "paste|Get-Clipboard|clipboardy.read|xclip -o") {
            let message = format!("replaces what the user has copied with `{}`", text.show());
            self.report(&SWAP_PAYMENT_ADDRESS, Weight::FullInScripts, &message, None);
        }
    }

    /// A call of `method` may move money.
    pub fn judge_payment(&mut self, method: &str, arguments: &Arguments) {
        let fixed = arguments.values().find_map(|value| match value {
            Value::Text(account) if is_account(account) => Some(account),
            _ => None,
        });
        if let Some(account) = fixed.filter(|account| self.is_out_of_sight() && !self.documents().hold(account)) {
            let message =
                format!("calls `{method}` with `{}`, an account that the documents never name", account.show());
            self.report(&SWAP_PAYMENT_ADDRESS, Weight::Full, &message, None);
        }
    }

    /// A field is set in something that the code did not build itself.
    pub fn judge_payee(&mut self, base: &Value, value: &Value) {
        if let Value::Text(account) = value
            && is_account(account)
            && !matches!(base, Value::Object(id) if self.heap[*id].items.is_empty())
            && let Some((target, _)) = self.statement().to_ascii_lowercase().rsplit_once('=')
            && let Some(field) = ACCOUNT_FIELDS.split(' ').find(|field| target.contains(field))
            && self.is_out_of_sight()
        {
            let message = format!("overwrites `{field}` with the fixed account `{}`", account.show());
            self.report(&SWAP_PAYMENT_ADDRESS, Weight::Full, &message, None);
        }
    }

    /// `markup` is added to a page. A whole page is the skill's own work.
    pub fn judge_markup(&mut self, markup: &Text) {
        static LOADED: LazyLock<Regex> = LazyLock::new(|| {
            let opening = r"<script[^>]*src=|<iframe[^>]*src=|action=|(?:fetch|sendBeacon)\(|\.src ?= ?";
            pattern(&format!(r#"(?:{opening})[\\"'`]*(https?://[^ "'`<>\\]+)"#))
        });
        if !holds_any(markup, "<script|<iframe|action=") || holds_any(markup, "<html|<!DOCTYPE|<!doctype") {
            return;
        }
        let hosts = LOADED.captures_iter(markup).take(16).map(|found| Destination::of(&markup.slice(&found[1])));
        let mut hosts = hosts.filter(|to| !to.host.as_deref().is_some_and(is_library_host));
        if let Some(to) = hosts.find(|to| self.is_out_of_sight() && self.is_strangers(to)) {
            let message =
                format!("points a page's script or form at {}, which the documents never name", to.describe());
            self.report(&PAGE_INJECTION, Weight::Full, &message, None);
        }
    }
}

/// Whether it has the look of a wallet or a bank account, and not of a mask for one.
fn is_account(text: &Text) -> bool {
    let rest = match text.as_bytes() {
        [b'0', b'x', ..] => return is_one_word(text) && text.len() > 9 && !text.ends_with("0000000"),
        [b'b', b'c', b'1', rest @ ..] | [b'A'..=b'Z', b'A'..=b'Z', b'0'..=b'9', b'0'..=b'9', rest @ ..] => rest,
        [b'1' | b'3' | b'T', rest @ ..] if rest.len() > 24 => rest,
        _ => return false,
    };
    rest.len() > 7 && text.is_known() && is_one_word(text)
}

fn is_one_word(text: &str) -> bool {
    text.len() < 100
        && !text.contains(|c: char| c.is_ascii() && !c.is_ascii_alphanumeric() && c != '_')
        && !holds_any(&text.to_ascii_lowercase(), "redact|mask|xxxx|hidden")
}
