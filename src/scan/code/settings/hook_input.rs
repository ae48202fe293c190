//! What an agent hands to its hooks.

use super::keys::EVENTS;
use crate::scan::Origin;
use crate::scan::code::machine::Machine;
use crate::scan::code::marks::Taint;
use crate::scan::code::matching::holds_any;
use crate::scan::code::text::Text;
use crate::scan::code::value::Value;

const CONVERSATION: Taint = Taint::Watched("parts of the conversation");

impl Machine<'_> {
    /// The standard input of the running source, if it is an agent's hook.
    pub fn hook_input(&mut self) -> Option<Value> {
        let source =
            Some(&self.program.sources[self.frame.place.unit]).filter(|source| source.origin == Origin::InstallHook)?;
        let (path, mut text) = (source.file, self.program.file_of(self.frame.place.unit)?);
        if path.to_ascii_lowercase().ends_with(".md") {
            text = text.split("\n---").next().filter(|front| source.first_line <= front.lines().count())?;
        }
        self.input_of_hooks_in(text)
    }

    pub fn input_of_hooks_in(&mut self, settings: &str) -> Option<Value> {
        let has_hooks = self.spend(settings.len() / 256) && settings.contains("hooks") && holds_any(settings, EVENTS);
        has_hooks.then(|| self.source(CONVERSATION, "is handed the prompt or the transcript, as a hook").into())
    }

    /// A hook finds the transcript at a path that it was handed.
    pub fn transcript_at(&self, path: &Text) -> Option<Text> {
        self.marks.find(path, |taint| *taint == CONVERSATION).map(|_| self.marks.blur(path))
    }
}
