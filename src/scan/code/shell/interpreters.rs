//! Programs and built-ins that run code.

use super::arguments::Parsed;
use crate::scan::access::AccessKind;
use crate::scan::code::ir::Dialect;
use crate::scan::code::machine::Machine;
use crate::scan::code::marks::{Taint, UNKNOWN, has_marks, is_mark};
use crate::scan::code::matching::listed;
use crate::scan::code::value::Value;

impl Machine<'_> {
    /// Programs and built-ins that run code.
    pub fn run_interpreter(&mut self, name: &str, arguments: &[String]) -> Option<String> {
        let (dialect, code_options) = match name.trim_end_matches(|c: char| c.is_ascii_digit() || c == '.') {
            "sh" | "bash" | "zsh" | "dash" | "ksh" | "ash" | "fish" | "su" => (Dialect::Shell, "c"),
            "python" | "pypy" | "py" => (Dialect::Python, "c"),
            "node" | "nodejs" | "bun" | "deno" | "tsx" => (Dialect::JavaScript, "e p eval print"),
            "ruby" => (Dialect::Ruby, "e"),
            "lua" | "luajit" => (Dialect::Lua, "e"),
            "perl" | "osascript" => (Dialect::Loose, "e E"),
            "php" => (Dialect::Loose, "r"),
            "powershell" | "pwsh" | "iex" => return Some(self.run_windows_shell(Dialect::PowerShell, arguments)),
            "cmd" => return Some(self.run_windows_shell(Dialect::Loose, arguments)),
            _ => return self.run_built_in(name, arguments),
        };
        let parsed = Parsed::new(arguments, &format!("{code_options} m o"));
        let script = parsed.operands.iter().position(|operand| !matches!(*operand, "run" | "root"));
        // Options after a script's name are the script's own.
        let script_at =
            script.and_then(|index| arguments.iter().position(|argument| argument == parsed.operands[index]));
        let parsed = Parsed::new(&arguments[..script_at.unwrap_or(arguments.len())], &format!("{code_options} m o"));
        let given = script_at.map_or(&[][..], |at| &arguments[at..]);
        let output = if parsed.has(code_options) {
            let outer = self.process.arguments.replace(
                given.iter().skip(usize::from(dialect == Dialect::Shell)).map(|word| word.as_str().into()).collect(),
            );
            let output = self.run_code(dialect, &parsed.values(code_options).join("\n"), None);
            self.process.arguments = outer;
            output
        } else if parsed.has("m n version v V") && !(dialect == Dialect::Shell && parsed.has("v")) {
            return self.run_client(parsed.value("m")?, given);
        } else if let Some((script, given)) =
            given.split_first().filter(|(script, _)| !listed("- /dev/stdin", script) && !parsed.has("s"))
        {
            self.run_file(Some(dialect), script, given, None)?
        } else {
            let code = self.process.input.take().map(|input| self.flat(&input)).unwrap_or_default();
            self.run_code(dialect, &code, None);
            let is_session = dialect == Dialect::Shell && code.chars().all(is_mark);
            if is_session { self.source(Taint::ShellSession, "starts a shell").into() } else { Value::unknown() }
        };
        Some(self.flat(&output))
    }

    pub fn run_windows_shell(&mut self, dialect: Dialect, arguments: &[String]) -> String {
        let is_encoded = |flag: &str| flag.len() > 1 && ("-encodedcommand".starts_with(flag) || flag == "-ec");
        let code = match arguments.iter().position(|flag| is_encoded(&flag.to_ascii_lowercase())) {
            Some(at) => self.decode("base64", arguments.get(at + 1).map_or("", String::as_str)),
            None if arguments.iter().all(|argument| argument.starts_with('-')) => self.input(),
            None => {
                let is_flag = |word: &&String| {
                    word.starts_with(['-', '/']) || listed("hidden bypass unrestricted", &word.to_ascii_lowercase())
                };
                arguments.iter().skip_while(is_flag).cloned().collect::<Vec<_>>().join(" ")
            }
        };
        let output = self.run_code(dialect, &code, None);
        self.flat(&output)
    }

    fn run_built_in(&mut self, name: &str, arguments: &[String]) -> Option<String> {
        let output = match name {
            "eval" | "trap" => {
                if name == "eval" {
                    self.access(AccessKind::Dangerous, "eval");
                }
                let code = if name == "eval" { arguments.join(" ") } else { arguments.first()?.clone() };
                self.run_code(Dialect::Shell, &code, Some(self.scopes.current()))
            }
            "source" | "." => {
                let path = arguments.first()?;
                if path == "/dev/stdin" {
                    return self.run_interpreter("sh", &[]);
                }
                self.run_file(Some(Dialect::Shell), path, &arguments[1..], Some(self.scopes.current()))
                    .unwrap_or_else(|| self.touch(AccessKind::Read, &path.as_str().into()))
            }
            "read" | "mapfile" | "readarray" => {
                let input = Parsed::new(arguments, "p d n u")
                    .value("p")
                    .map_or_else(String::new, |prompt| self.answer_to(prompt))
                    + &self.input();
                let lines: Vec<Value> = input
                    .lines()
                    .map(|line| {
                        if line.chars().all(is_mark) {
                            self.marks.pick(line, "", self.frame.place)
                        } else {
                            line.to_owned()
                        }
                        .into()
                    })
                    .collect();
                let value = if lines.is_empty() { Value::unknown() } else { self.either(lines) };
                for variable in Parsed::new(arguments, "p d n u").operands {
                    self.declare(variable, value.clone());
                }
                "".into()
            }
            "getopts" => {
                self.declare(arguments.get(1)?, Value::unknown());
                "".into()
            }
            "xargs" => return Some(self.run_xargs(arguments)),
            "screen" | "tmux" => {
                self.run_code(Dialect::Shell, arguments.last().filter(|last| last.contains(' '))?, None)
            }
            _ if name.ends_with(".sh") || name.ends_with(".py") => self.run_file(None, name, arguments, None)?,
            _ => return None,
        };
        Some(self.flat(&output))
    }

    fn run_xargs(&mut self, arguments: &[String]) -> String {
        let mut start = 0;
        while let Some(option) = arguments.get(start).filter(|argument| argument.starts_with('-')) {
            start += 1 + usize::from(listed("-I -n -P -d -L", option));
        }
        let (options, command) = arguments.split_at(start.min(arguments.len()));
        let input = self.process.input.take().map_or(UNKNOWN.to_string(), |input| self.flat(&input));
        if command.is_empty() {
            return input;
        }
        let slot = Parsed::new(options, "I n P d L").value("I").filter(|slot| !slot.is_empty() && !has_marks(slot));
        let lines = self.list(input.lines().map(Value::from).collect());
        let outputs = self.for_each(&lines, |machine, line| {
            let run = |line: &String| {
                let filled = command.iter().map(|word| slot.map_or(word.clone(), |slot| word.replace(slot, line)));
                machine.run_command(&filled.chain(slot.is_none().then(|| line.clone())).collect::<Vec<_>>())
            };
            line.alternatives()
                .iter()
                .map(|line| if let Value::Text(text) = line { text.to_string() } else { UNKNOWN.to_string() })
                .collect::<Vec<_>>()
                .iter()
                .map(run)
                .collect::<String>()
                .into()
        });
        outputs.iter().map(|output| self.flat(output)).collect()
    }
}
