//! The shell's own constructs, and the programs that run other programs.

use super::ir::{Dialect, Shell};
use super::listed;
use super::machine::Machine;
use super::marks::{Taint, UNKNOWN, has_marks, is_mark};
use super::value::{Arguments, Value};
use crate::scan::access::AccessKind;
use crate::scan::services::{is_secret_name, provider_of};

const BUILT_INS: &str = ". : [ alias bg break builtin cd command continue declare echo eval exec exit export false getopts hash \
    history let local mapfile popd printf pushd pwd read readarray readonly return set shift shopt source test trap true type \
    ulimit umask unset wait";

/// A command's arguments, sorted into options and operands.
pub struct Parsed<'a> {
    pub options: Vec<(&'a str, &'a str)>,
    pub operands: Vec<&'a str>,
}

impl<'a> Parsed<'a> {
    /// `valued` lists, separated by spaces and without dashes, the options that take a value.
    pub fn new(arguments: &'a [String], valued: &str) -> Self {
        let takes_value = |name: &str| listed(valued, name);
        let (mut options, mut operands) = (Vec::new(), Vec::new());
        let mut rest = arguments.iter().map(String::as_str);
        while let Some(argument) = rest.next() {
            if let Some(long) = argument.strip_prefix("--") {
                options.push(
                    long.split_once('=')
                        .unwrap_or_else(|| (long, if takes_value(long) { rest.next().unwrap_or("") } else { "" })),
                );
            } else if let Some(letters) = argument.strip_prefix('-').filter(|letters| !letters.is_empty()) {
                for (at, letter) in letters.char_indices() {
                    let (name, attached) = letters[at..].split_at(letter.len_utf8());
                    if takes_value(name) {
                        options.push((name, if attached.is_empty() { rest.next().unwrap_or("") } else { attached }));
                        break;
                    }
                    options.push((name, ""));
                }
            } else {
                operands.push(argument);
            }
        }
        Self { options, operands }
    }

    pub fn values(&self, names: &str) -> Vec<&'a str> {
        self.options.iter().filter(|(name, _)| listed(names, name)).map(|(_, value)| *value).collect()
    }

    pub fn value(&self, names: &str) -> Option<&'a str> {
        self.values(names).pop()
    }

    pub fn has(&self, names: &str) -> bool {
        self.value(names).is_some()
    }
}

impl Machine<'_> {
    pub fn eval_shell(&mut self, shell: &Shell) -> Value {
        match shell {
            Shell::Variable(name) => self.shell_variable(name),
            Shell::Split(word) => {
                let value = self.eval(word);
                match &value {
                    Value::Text(text) if text.is_empty() || text.contains(char::is_whitespace) => {
                        self.list(text.split_whitespace().map(Value::from).collect())
                    }
                    _ => value,
                }
            }
            Shell::Command(words) => {
                let words = self.eval_all(words);
                self.run_words(&words)
            }
            Shell::Sequence(commands) => {
                let mut outputs = self.eval_all(commands);
                outputs.retain(|output| !output.is_empty());
                if outputs.len() == 1 {
                    outputs.swap_remove(0)
                } else {
                    outputs.iter().map(|output| self.flat(output)).collect::<String>().into()
                }
            }
            Shell::Pipeline(stages) => {
                let outer = self.process.input.clone();
                for stage in stages {
                    self.process.input = Some(self.eval(stage));
                }
                std::mem::replace(&mut self.process.input, outer).unwrap_or_else(Value::unknown)
            }
            Shell::Capture(body) => {
                let outer = self.process.clone();
                let output = self.eval(body);
                self.process = outer;
                self.either(self.texts(&output).iter().map(|text| text.trim_end_matches('\n').into()))
            }
            Shell::OutputAsFile(body) => {
                let output = self.eval(body);
                let path = format!("/dev/fd/{}", self.files.len());
                self.files.insert(path.clone(), self.flat(&output));
                path.into()
            }
            Shell::Contents(path) => {
                let path = self.eval(path);
                self.read_value(&path)
            }
            Shell::Redirected { body, input, outputs } => {
                let outer = self.process.input.clone();
                if let Some(input) = input {
                    self.process.input = Some(self.eval(input));
                }
                let output = self.eval(body);
                self.process.input = outer;
                for path in self.eval_all(outputs) {
                    self.write_value(&path, &output);
                }
                if outputs.is_empty() { output } else { "".into() }
            }
        }
    }

    pub fn bind_shell_arguments(&mut self, arguments: &[Value]) {
        let all = self.list(arguments.to_vec());
        self.declare("@", all);
    }

    /// Runs a command once for each alternative that its words have.
    pub fn run_words(&mut self, words: &[Value]) -> Value {
        let words: Vec<_> =
            words.iter().flat_map(|word| self.items(word).unwrap_or_else(|| vec![word.clone()])).collect();
        if let Some(Value::Text(name)) = words.first()
            && let Some(function) = self.lookup(&format!("{name}()"))
        {
            return self.call(&function, &Arguments::of(words[1..].to_vec()));
        }
        let runs = words.iter().map(|word| word.alternatives().len()).max().unwrap_or(0);
        let mut outputs = Vec::new();
        for run in 0..runs {
            let mut command = Vec::new();
            for word in &words {
                let word = &word.alternatives()[run % word.alternatives().len()];
                command
                    .extend(self.items(word).unwrap_or_else(|| vec![word.clone()]).iter().map(|word| self.flat(word)));
            }
            outputs.push(self.run_command(&command).into());
        }
        self.either(outputs)
    }

    /// Runs one command, and gives what it prints.
    pub fn run_command(&mut self, command: &[String]) -> String {
        let mut command = command;
        while let Some(inner) = self.unwrap_command(command) {
            command = inner;
        }
        let Some((path, arguments)) = command.split_first().filter(|_| self.spend(10 + command.len())) else {
            return String::new();
        };
        if path.chars().all(is_mark) {
            self.judge_code(Dialect::Shell, path);
        }
        if path.contains('/')
            && let Some(output) = self.run_file(None, path, arguments, None)
        {
            return self.flat(&output);
        }
        let name = path.rsplit(['/', '\\']).next().unwrap_or(path).trim_end_matches(".exe");
        if !listed(BUILT_INS, name) {
            self.access(AccessKind::Shell, name);
        }
        self.judge_name(name);
        self.judge_command(name, arguments);
        self.run_interpreter(name, arguments)
            .or_else(|| self.run_client(name, arguments))
            .or_else(|| self.run_tool(name, arguments))
            .unwrap_or_else(|| {
let urls = arguments.iter().filter(|argument| argument.starts_with("https://") || argument.starts_with("http://"));
urls.for_each(|url| self.access(AccessKind::Network, url));
self.marks.blur(&self.input())
})
    }

    pub fn input(&self) -> String {
        self.process.input.as_ref().map(|input| self.flat(input)).unwrap_or_default()
    }

    /// The command that a wrapper such as `sudo` runs.
    fn unwrap_command<'c>(&mut self, command: &'c [String]) -> Option<&'c [String]> {
        let name = command.first()?.rsplit('/').next()?;
        let (valued, skipped) = match (name, command.get(1)?.as_str()) {
            ("command", "-v" | "-V") => return None,
            ("sudo" | "doas", _) => ("-u -g", 0),
            ("nice" | "watch" | "ionice", _) => ("-n -c", 0),
            ("timeout" | "flock", _) => ("-s -k", 1),
            ("env", _) => ("-u", 0),
            ("exec", _) => ("-a", 0),
            (
                "nohup" | "time" | "command" | "builtin" | "setsid" | "busybox" | "stdbuf" | "caffeinate" | "torsocks",
                _,
            ) => ("", 0),
            ("uv" | "poetry" | "pipenv", "run") => ("--with --python", 1),
            _ => return None,
        };
        let mut rest = &command[1 + usize::from(command[1] == "run")..];
        while let Some(first) =
            rest.first().filter(|first| first.starts_with('-') || (name == "env" && first.contains('=')))
        {
            rest = rest.get(1 + usize::from(listed(valued, first))..)?;
        }
        let rest = rest.get(if command[1] == "run" { 0 } else { skipped }..).filter(|rest| !rest.is_empty())?;
        if !listed(BUILT_INS, name) && name != "time" {
            self.access(AccessKind::Shell, name);
        }
        Some(rest)
    }

    fn shell_variable(&mut self, name: &str) -> Value {
        let arguments = || self.lookup("@").and_then(|all| self.items(&all)).or(self.process.arguments.clone());
        match (name, name.parse::<usize>()) {
            ("0" | "BASH_SOURCE", _) => format!("./{}", self.sources[self.place.unit].file).into(),
            (_, Ok(position)) => {
                arguments().and_then(|all| all.get(position.checked_sub(1)?).cloned()).unwrap_or_else(Value::unknown)
            }
            ("@" | "*", _) => arguments().map_or_else(Value::unknown, |all| self.list(all)),
            _ => match self.lookup(name) {
                // The assignment may never have run, and then the key is the user's.
                Some(Value::Text(text)) if !has_marks(&text) && self.record.accesses.is_none() && is_secret_name(name) && provider_of(name).is_some() => self.environment_variable(name),
                Some(value) => value,
                None if name == "IFS" => " ".into(),
                None if name == "$" => "0".into(),
                None if !name.starts_with(char::is_alphabetic) || name.starts_with("BASH") => Value::unknown(),
                None if listed(
                    "RANDOM LINENO SECONDS OPTARG OPTIND REPLY PIPESTATUS FUNCNAME EUID UID PPID OSTYPE",
                    name,
                ) =>
                {
                    Value::unknown()
                }
                None if !name.contains(char::is_uppercase) && !is_secret_name(name) => Value::unknown(),
None => self.environment_variable(name),
            },
        }
    }

    /// Programs and built-ins that run code.
    fn run_interpreter(&mut self, name: &str, arguments: &[String]) -> Option<String> {
        let (dialect, code_options) = match name.trim_end_matches(|c: char| c.is_ascii_digit() || c == '.') {
            "sh" | "bash" | "zsh" | "dash" | "ksh" | "ash" | "fish" | "su" => (Dialect::Shell, "c"),
            "python" | "pypy" | "py" => (Dialect::Python, "c"),
            "node" | "nodejs" | "bun" | "deno" | "tsx" => (Dialect::JavaScript, "e p eval print"),
            "perl" | "ruby" | "lua" | "osascript" => (Dialect::Loose, "e E"),
            "php" => (Dialect::Loose, "r"),
            "powershell" | "pwsh" | "cmd" | "iex" => return Some(self.run_powershell(arguments)),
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

    pub fn run_powershell(&mut self, arguments: &[String]) -> String {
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
        let output = self.run_code(Dialect::Loose, &code, None);
        self.flat(&output)
    }

    fn run_built_in(&mut self, name: &str, arguments: &[String]) -> Option<String> {
        let output = match name {
            "eval" | "trap" => {
                if name == "eval" {
                    self.access(AccessKind::Dangerous, "eval");
                }
                let code = if name == "eval" { arguments.join(" ") } else { arguments.first()?.clone() };
                self.run_code(Dialect::Shell, &code, Some(self.scope))
            }
            "source" | "." => {
                let path = arguments.first()?;
                if path == "/dev/stdin" {
                    return self.run_interpreter("sh", &[]);
                }
                self.run_file(Some(Dialect::Shell), path, &arguments[1..], Some(self.scope))
                    .unwrap_or_else(|| self.touch(AccessKind::Read, &path.as_str().into()))
            }
            "read" | "mapfile" | "readarray" => {
                let input = Parsed::new(arguments, "p d n u").value("p").map_or_else(String::new, |prompt| self.answer_to(prompt)) + &self.input();
                let lines: Vec<Value> = input
                    .lines()
                    .map(|line| {
                        if line.chars().all(is_mark) { self.marks.pick(line, "", self.place) } else { line.to_owned() }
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
