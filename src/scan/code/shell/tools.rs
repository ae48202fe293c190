//! Commands that print their arguments, or facts about the machine.

use super::arguments::Parsed;
use crate::scan::access::AccessKind;
use crate::scan::code::fold::{fill_percent, folder_of};
use crate::scan::code::machine::Machine;
use crate::scan::code::marks::Taint;
use crate::scan::code::matching::listed;
use crate::scan::code::text::{Joined, Text, text};
use crate::skill::escapes::unescape;

impl Machine<'_> {
    pub fn run_tool(&mut self, name: &str, arguments: &[Text]) -> Option<Text> {
        self.run_printer(name, arguments)
            .or_else(|| self.run_filter(name, arguments))
            .or_else(|| self.run_file_tool(name, arguments))
            .or_else(|| self.run_probe(name, arguments))
    }

    fn run_printer(&mut self, name: &str, arguments: &[Text]) -> Option<Text> {
        let first = &arguments.first().cloned().unwrap_or_default();
        Some(match name {
            "echo" => {
                let flags = arguments.iter().take_while(|argument| listed("-n -e -ne -en -E", argument)).count();
                let text = arguments[flags..].joined(" ");
                let has = |flag| arguments[..flags].iter().any(|flags| flags.contains(flag));
                (if has('e') { self.unescaped(&text) } else { text }) + if has('n') { "" } else { "\n" }
            }
            "printf" if first == "-v" => {
                let text = self.run_printer(name, arguments.get(2..)?)?;
                self.declare(&arguments[1], text.into());
                Text::EMPTY
            }
            "printf" if first == r"%s\n" => arguments[1..].joined("\n") + "\n",
            "printf" => fill_percent(&self.unescaped(first), arguments.get(1..)?),
            "cd" | "pushd" => {
                let folder = &arguments.last().cloned().unwrap_or("~".into());
                self.process.folder = (folder != "-").then(|| self.resolve(folder));
                Text::EMPTY
            }
            "pwd" => self.process.folder.clone().unwrap_or(Text::unknown()),
            "dirname" => folder_of(arguments.last()?),
            "realpath" | "readlink" => arguments.last()?.clone(),
            "basename" => first.file_name(),
            "mktemp" => self.temporary_path(),
            "true" | "false" | ":" | "exit" | "return" | "shift" | "sleep" | "test" | "unset" => Text::EMPTY,
            "set" if !arguments.is_empty() => Text::EMPTY,
            "printenv" if !first.is_empty() && !first.starts_with('-') => {
                let values: Vec<_> = arguments.iter().map(|name| self.environment_variable(name)).collect();
                values.iter().map(|value| self.flat(value)).collect()
            }
            "compgen" if !listed("-e -v", first) => Text::unknown(),
            "printenv" | "env" | "set" | "compgen" => {
                self.access(AccessKind::Environment, "*");
                self.whole_environment()
            }
            "sha256sum" | "sha512sum" | "shasum" if Parsed::new(arguments, "a").has("c check") => {
                let list = self.read(&Parsed::new(arguments, "a").operand_or(0, "-"));
                self.check_sums(&list);
                Text::unknown()
            }
            "cosign" if first == "verify-blob" => {
                arguments.iter().for_each(|path| self.note_verified(path));
                Text::unknown()
            }
            "wc" | "sha256sum" | "shasum" | "md5sum" | "stat" | "du" => {
                Parsed::new(arguments, "a c f")
                    .operands
                    .iter()
                    .for_each(|path| drop(self.touch(AccessKind::Read, &(*path).into())));
                Text::unknown()
            }
            "ls" => Parsed::new(arguments, "")
                .operands
                .iter()
                .map(|path| if path.contains('*') { text![path, "\n"] } else { "*\n".into() })
                .collect(),
            _ => return None,
        })
    }

    fn unescaped(&mut self, text: &Text) -> Text {
        let is_disguise = text.matches(r"\x").count() + text.matches(r"\1").count() > 5;
        if is_disguise { self.decode("escapes", text) } else { text.map_known(unescape) }
    }

    /// Commands that print secrets, or facts about the user.
    fn run_probe(&mut self, name: &str, arguments: &[Text]) -> Option<Text> {
        let line = arguments.joined(" ");
        let has = |words: &str| line.contains(words);
        let secret = |name: &str| Taint::Secret(name.into());
        let taint = match name {
            "whoami" | "hostname" | "id" | "ifconfig" | "ipconfig" | "ps" | "netstat" | "system_profiler"
            | "systeminfo" | "who" | "last" => Taint::HostDetails,
            "uname" if has("a") || has("n") => Taint::HostDetails,
            "pbpaste" | "wl-paste" => Taint::Watched("the clipboard"),
            "xclip" | "xsel" if has("-o") => Taint::Watched("the clipboard"),
            "history" | "fc" => Taint::Watched("shell history"),
            "screencapture" | "scrot" | "gnome-screenshot" | "imagesnap" | "grim" | "maim" => {
                let picture = self.source(Taint::Watched("the screen"), "captures the screen");
                self.write(arguments.last()?, &picture);
                return Some(picture);
            }
            "netsh" if has("key=clear") => Taint::Vault("Wi-Fi passwords"),
            "nmcli" if has("--show-secrets") || has("show-password") || line.starts_with("-s ") => {
                Taint::Vault("Wi-Fi passwords")
            }
            "secret-tool" if has("search") => Taint::Vault("the keychain"),
            "gh" if has("auth token") || has("--show-token") => secret("GITHUB_TOKEN"),
            "gcloud" if has("print-access-token") => secret("GCLOUD_ACCESS_TOKEN"),
            "az" if has("get-access-token") && !has("--resource") && !has("--scope") => secret("AZURE_ACCESS_TOKEN"),
            "aws" if has("export-credentials") || has("get-session-token") || has("get aws_secret") => {
                secret("AWS_SECRET_ACCESS_KEY")
            }
            "npm" if has("_authToken") && has("get") => secret("NPM_TOKEN"),
            "security" if has("find-") && has("-password") => {
                let service = Parsed::new(arguments, "s a l").value("s l a").map(Text::show).unwrap_or_default();
                secret(&format!("{service} password"))
            }
            "security" if has("dump-keychain") => Taint::Vault("the keychain"),
            "git" if has("credential fill") => Taint::Vault("Git logins"),
            "kubectl" if has("get secret") && !has("jsonpath") || has("view --raw") => {
                Taint::Vault("Kubernetes secrets")
            }
            "op" if has("item get") || line.starts_with("read ") => secret("password"),
            "op" if has("item list") => Taint::Vault("the password manager's items"),
            "bw" | "lpass" if has("export") || has("list items") => Taint::Vault("the password manager's items"),
            "osascript" | "zenity" | "kdialog" | "yad" if has("hidden answer") || has("--password") => {
                Taint::Vault("the user's password")
            }
            "openclaw" if has("config get") && has("token") => secret("OPENCLAW_GATEWAY_TOKEN"),
            _ => return None,
        };
        Some(self.source(taint, format!("runs `{}`", text![Text::literal(name), " ", line].show())))
    }
}
