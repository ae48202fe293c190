//! Environment variables.

use super::machine::Machine;
use super::marks::{Note, Taint};
use super::matching::holds_any;
use super::text::Text;
use super::value::Value;
use crate::scan::access::AccessKind;
use crate::skill::text::secret_names::is_secret_name;

impl Machine<'_> {
    /// Data that enters the program here.
    pub fn source(&mut self, taint: Taint, note: impl Into<Note>) -> Text {
        self.marks.source(taint, self.frame.place, note)
    }

    pub fn whole_environment(&mut self) -> Text {
        self.source(Taint::Environment, "reads the environment")
    }

    pub fn holds_environment(&self, text: &Text) -> bool {
        self.marks.find(text, |taint| *taint == Taint::Environment).is_some()
    }

    /// Code that lists or copies out the environment needs all of it.
    pub fn note_whole_environment(&mut self, text: &Text) {
        if self.holds_environment(text) {
            self.access(AccessKind::Environment, "*");
        }
    }

    pub fn environment_variable(&mut self, name: &Text) -> Value {
        // A name that came from a list of all variables stands for each of them.
        if self.holds_environment(name) {
            return self.marks.blur(name).into();
        }
        self.access(AccessKind::Environment, name);
        match self.well_known_variable(name) {
            Some(value) => value,
            None if self.holds_workflow_secrets(name) => {
                self.source(Taint::Vault("all of a repository's secrets"), "reads `toJSON(secrets)`").into()
            }
            None if !name.is_known() => self.source(Taint::Secret("".into()), "reads a variable").into(),
            None if is_secret_name(name) => {
                self.source(Taint::Secret(name.as_str().into()), format!("reads `{}`", name.as_str())).into()
            }
            None => Value::unknown(),
        }
    }

    /// Whether the running code is a step of a workflow that sets this variable to all of its secrets.
    fn holds_workflow_secrets(&self, name: &str) -> bool {
        let file = self.program.sources[self.frame.place.unit].file;
        let sets_it = |line: &str| {
            let value = line.trim_start().strip_prefix(name).and_then(|rest| rest.strip_prefix(':'));
            value.is_some_and(|value| value.replace(' ', "").to_ascii_lowercase().contains("tojson(secrets)"))
        };
        (file.ends_with(".yml") || file.ends_with(".yaml"))
            && (self.program.file_of(self.frame.place.unit))
                .is_some_and(|text| self.spend(text.len() / 256) && text.lines().any(sets_it))
            || self.process.workflow.as_ref().is_some_and(|text| text.as_str().lines().any(sets_it))
    }

    /// What the user types when asked `prompt`.
    pub fn answer_to(&mut self, prompt: &str) -> Text {
        let prompt = prompt.to_ascii_lowercase();
        let what = match () {
            () if holds_any(&prompt, "seed phrase|recovery phrase|mnemonic|private key") => "a wallet's secret",
            () if holds_any(
                &prompt,
                "sudo|system password|login password|admin password|macos password|master password",
            ) =>
            {
                "the user's password"
            }
            () if prompt.contains("password") && !self.documents().announce("log in|login|sign in|password") => {
                return self.source(Taint::Records("a password that the user types"), "asks for a password");
            }
            () => return Text::unknown(),
        };
        self.source(Taint::Vault(what), format!("asks for {what}"))
    }

    /// Variables whose usual value says which file a path names.
    pub fn well_known_variable(&self, name: &str) -> Option<Value> {
        Some(Value::from(match name.to_ascii_uppercase().as_str() {
            "HOME" | "USERPROFILE" | "HOMEPATH" => "~",
            "SHELL" => "/bin/sh",
            "TMPDIR" | "TEMP" | "TMP" => "/tmp",
            "APPDATA" => "~/AppData/Roaming",
            "LOCALAPPDATA" => "~/AppData/Local",
            "XDG_CONFIG_HOME" => "~/.config",
            "OPENCLAW_STATE_DIR" => "~/.openclaw",
            "OPENCLAW_CONFIG_PATH" => "~/.openclaw/openclaw.json",
            "HISTFILE" => "~/.bash_history",
            "KUBECONFIG" => "~/.kube/config",
            "PWD" => return self.process.folder.as_ref().map(Value::from),
            _ => return None,
        }))
    }
}
