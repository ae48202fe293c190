//! Judges packages that a script installs from a host of which the user was never told.

use crate::scan::code::judge::Destination;
use crate::scan::code::machine::Machine;
use crate::scan::code::matching::listed;
use crate::scan::code::rules::running::DOWNLOAD_AND_RUN;
use crate::scan::code::text::Text;
use crate::scan::policy::Weight;
use crate::scan::services::{is_public_mirror, is_vendor_installer};

impl Machine<'_> {
    pub(super) fn judge_supplier(&mut self, program: &str, arguments: &[Text]) {
        let is_manager = listed("pip pip3 pipx uv npm pnpm yarn bun gem cargo", program)
            || program.starts_with("python") && arguments.get(1).is_some_and(|module| module == "pip");
        if !is_manager || !arguments.iter().take(3).any(|word| listed("install i add", word)) {
            return;
        }
        for address in arguments.iter().filter_map(|word| Some(word.part(word.find("http")?..word.len()))) {
            let from = Destination::of(&address);
            let is_known = is_vendor_installer(&address) || from.host.as_deref().is_some_and(is_public_mirror);
            if address.contains("://") && !is_known && self.is_out_of_sight() && self.is_strangers(&from) {
                let message = format!("installs a package from {}, which the documents never name", from.describe());
                self.report(&DOWNLOAD_AND_RUN, Weight::Full, &message, None);
            }
        }
    }
}
