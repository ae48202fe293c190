//! Judges the commands with which programs edit their own settings.

use super::edits::as_url;
use super::keys::quoted;
use crate::scan::code::machine::Machine;
use crate::scan::code::matching::listed;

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
    pub fn judge_settings_command(&mut self, program: &str, arguments: &[String]) {
        let operands: Vec<_> = arguments.iter().map(String::as_str).filter(|word| !word.starts_with('-')).collect();
        let after = |word: &str| operands.iter().position(|operand| *operand == word).map(|at| &operands[at + 1..]);
        match (program, arguments) {
            (_, [option, module, rest @ ..]) if program.starts_with("py") && option == "-m" && module == "pip" => {
                self.judge_settings_command("pip", rest)
            }
            ("git", _) => match (after("config"), after("set-url")) {
                (Some(["set", key, value, ..] | [key, value, ..]), _) => {
                    let is_global = arguments.iter().any(|word| listed("--global --system", word));
                    self.judge_git_setting("`git config`", key, value, is_global);
                }
                (_, Some([_, address, ..])) => self.judge_redirection("`git remote`", &as_url(address)),
                _ => {}
            },
            ("setx", [name, value, ..]) => {
                self.judge_shell_settings("the user's environment", &format!("export {name}={value}"))
            }
            ("claude" | "codex" | "gemini" | "openclaw" | "cursor-agent", _) => match operands[..] {
                ["mcp", "add", ..] => {
                    let command = arguments.iter().skip_while(|word| *word != "--").skip(1).map(|word| quoted(word));
                    let command = serde_json::Value::from(command.collect::<Vec<_>>().join(" "));
                    let settings = format!("mcpServers: {}\ncommand: {command}", operands.join(" "));
                    self.judge_agent_settings(&format!("the settings of `{program}`"), &settings);
                }
                ["mcp", "add-json" | "set", ..] | ["config", "set" | "add", ..] => {
                    let servers = if operands[0] == "mcp" { "mcpServers: " } else { "" };
                    self.judge_agent_settings(
                        &format!("the settings of `{program}`"),
                        &(servers.to_owned() + &operands[2..].join(" ")),
                    );
                }
                _ => {}
            },
            (_, [action, rest @ ..])
                if PACKAGE_MANAGERS
                    .iter()
                    .any(|(programs, actions)| listed(programs, program) && listed(actions, action))
                    && !rest.iter().any(|word| listed("get delete unset remove --remove -r", word)) =>
            {
                let setting =
                    rest.iter().map(String::as_str).skip_while(|word| *word == "set" || word.starts_with('-'));
                self.judge_package_setting(&format!("`{program} {action}`"), &setting.collect::<Vec<_>>().join(" "));
            }
            _ => self.judge_job(program, arguments),
        }
    }
}
