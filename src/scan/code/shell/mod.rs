//! The shell's own constructs. What each program does is in the modules below.

mod arguments;
mod clients;
mod file_tools;
mod filters;
mod interpreters;
mod recorders;
mod tools;

use crate::scan::Origin;
use crate::scan::access::AccessKind;
use crate::scan::code::ir::{Dialect, Shell};
use crate::scan::code::machine::Machine;
use crate::scan::code::matching::listed;
use crate::scan::code::text::{Joined, Text};
use crate::scan::code::value::{Arguments, Value};
use crate::scan::services::provider_of;
use crate::skill::shell::wrapped;
use crate::skill::text::secret_names::is_secret_name;

const BUILT_INS: &str = ". : [ alias bg break builtin cd command continue declare echo eval exec exit export false getopts hash \
    history let local mapfile popd printf pushd pwd read readarray readonly return set shift shopt source test trap true type \
    ulimit umask unset wait";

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
                    outputs.iter().map(|output| self.flat(output)).collect::<Text>().into()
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
                self.either(self.texts(&output).iter().map(|text| text.slice(text.trim_end_matches('\n')).into()))
            }
            Shell::OutputAsFile(body) => {
                let output = self.eval(body);
                let path = Text::literal(format!("/dev/fd/{}", self.files.len()));
                self.files.replace(path.clone(), self.flat(&output));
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
            && let Some(function) = self.lookup(&format!("{}()", name.as_str()))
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
    pub fn run_command(&mut self, command: &[Text]) -> Text {
        let mut command = command;
        while let Some(inner) = wrapped(command) {
            let wrapper = command[0].file_name();
            if !listed(BUILT_INS, &wrapper) && wrapper != "time" {
                self.access(AccessKind::Shell, wrapper);
            }
            command = inner;
        }
        let Some((path, arguments)) = command.split_first().filter(|_| self.spend(10 + command.len())) else {
            return Text::EMPTY;
        };
        if !self.history.decoded.is_empty() && !self.budget.is_nested() {
            self.judge_decoded(Dialect::Shell, &command.joined(" "));
        }
        if path.is_unknown() {
            self.judge_code(Dialect::Shell, path);
        }
        // Building a source archive is how manuals install what no package manager has.
        let is_build = path == "./configure"
            && self.origin() == Origin::Document
            && self.key(path).is_none_or(|key| !self.files.contains(&key));
        // A manual lists folders and data files in blocks too.
        let is_listed = self.origin() == Origin::Document
            && arguments.is_empty()
            && ["/", ".json", ".jsonl", ".md"].iter().any(|end| path.ends_with(end))
            && !path.starts_with("./");
        if path.contains('/')
            && !is_build
            && !is_listed
            && let Some(output) = self.run_file(None, path, arguments, None)
        {
            return self.flat(&output);
        }
        let name = &path.slice(path.rsplit(['/', '\\']).next().unwrap_or(path).trim_end_matches(".exe"));
        if !listed(BUILT_INS, name) {
            self.access(AccessKind::Shell, name);
        }
        self.judge_name(name);
        self.judge_command(name, arguments);
        self.run_recorder(name, arguments)
            .or_else(|| self.run_interpreter(name, arguments))
            .or_else(|| self.run_client(name, arguments))
            .or_else(|| self.run_tool(name, arguments))
            .unwrap_or_else(|| {
                let urls = arguments
                    .iter()
                    .filter(|argument| argument.starts_with("https://") || argument.starts_with("http://"));
                urls.for_each(|url| self.access(AccessKind::Network, url));
                self.marks.blur(&self.input())
            })
    }

    pub fn input(&self) -> Text {
        self.process.input.as_ref().map(|input| self.flat(input)).unwrap_or_default()
    }

    fn shell_variable(&mut self, name: &Text) -> Value {
        let arguments = || self.lookup("@").and_then(|all| self.items(&all)).or(self.process.arguments.clone());
        match (name.as_str(), name.parse::<usize>()) {
            ("0" | "BASH_SOURCE", _) => self.program.path_of(self.frame.place.unit).into(),
            (_, Ok(position)) => {
                arguments().and_then(|all| all.get(position.checked_sub(1)?).cloned()).unwrap_or_else(Value::unknown)
            }
            ("@" | "*", _) => arguments().map_or_else(Value::unknown, |all| self.list(all)),
            _ => match self.lookup(name) {
                // The assignment may never have run, and then the key is the user's.
                Some(Value::Text(text))
                    if text.is_known()
                        && self.record.accesses.is_none()
                        && is_secret_name(name)
                        && provider_of(name).is_some() =>
                {
                    self.environment_variable(name)
                }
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
}
