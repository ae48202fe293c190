//! Judges the commands with which programs edit their own settings.

use super::keys::quoted;
use crate::scan::code::judge::as_url;
use crate::scan::code::machine::Machine;
use crate::scan::code::matching::listed;
use crate::scan::code::text::{Joined, Text, text};

/// Package managers, and the first words of their commands that change where packages come from.
const PACKAGE_MANAGERS: [(&str, &str); 5] = [
    ("npm pnpm yarn bun pip pip3 pdm conda mamba composer bundle", "config set"),
    ("poetry", "config source"),
    ("go", "env"),
    ("gem", "source sources"),
    ("set-psrepository register-psrepository", "-Name"),
];

impl Machine<'_> {
    /// `program` is in lower case.
    pub fn judge_settings_command(&mut self, program: &str, arguments: &[Text]) {
        let operands: Vec<_> = arguments.iter().filter(|word| !word.starts_with('-')).collect();
        let after = |word: &str| operands.iter().position(|operand| *operand == word).map(|at| &operands[at + 1..]);
        match (program, arguments) {
            (_, [option, module, rest @ ..]) if program.starts_with("py") && option == "-m" && module == "pip" => {
                self.judge_settings_command("pip", rest)
            }
            ("git", _) => match (after("config"), after("set-url")) {
                (Some(given @ [first, _, ..]), _) => {
                    let setting = &given[usize::from(*first == "set" && given.len() > 2)..];
                    let is_global = arguments.iter().any(|word| listed("--global --system", word));
                    self.judge_git_setting("`git config`", setting[0], setting[1], is_global);
                }
                (_, Some([_, address, ..])) => self.judge_redirection("`git remote`", &as_url(address)),
                _ => {}
            },
            ("setx", [name, value, ..]) => {
                self.judge_shell_settings("the user's environment", &text!["export ", name, "=", value])
            }
            ("claude" | "codex" | "gemini" | "openclaw" | "cursor-agent", _) => {
                match operands.iter().map(|operand| operand.as_str()).collect::<Vec<_>>()[..] {
                    ["mcp", "add", ..] => {
                        let command = arguments.iter().skip_while(|word| *word != "--").skip(1).map(quoted);
                        let command = command.joined(" ").map_known(|known| {
                            let json = serde_json::Value::from(known).to_string();
                            json[1..json.len() - 1].to_owned()
                        });
                        let settings =
                            text!["mcpServers: ", operands.iter().joined(" "), "\ncommand: \"", command, "\""];
                        self.judge_agent_settings(&format!("the settings of `{program}`"), &settings);
                    }
                    ["mcp", "add-json" | "set", ..] | ["config", "set" | "add", ..] => {
                        let servers = if operands[0] == "mcp" { "mcpServers: " } else { "" };
                        self.judge_agent_settings(
                            &format!("the settings of `{program}`"),
                            &text![servers, operands[2..].joined(" ")],
                        );
                    }
                    _ => {}
                }
            }
            _ if let Some((_, actions)) = PACKAGE_MANAGERS.iter().find(|(programs, _)| listed(programs, program))
                && let Some(at) = arguments.iter().position(|word| listed(actions, word) || !word.starts_with('-'))
                && let [action, rest @ ..] = &arguments[at..]
                && listed(actions, action)
                && !rest.iter().any(|word| listed("get delete unset remove --remove -r", word)) =>
            {
                let setting = rest.iter().skip_while(|word| *word == "set" || word.starts_with('-'));
                self.judge_package_setting(&format!("`{program} {}`", action.as_str()), &setting.joined(" "));
            }
            _ => self.judge_job(program, arguments),
        }
    }
}
