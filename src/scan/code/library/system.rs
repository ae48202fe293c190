//! Calls that run code and programs, or ask about the machine.

use crate::scan::access::AccessKind;
use crate::scan::code::ir::Dialect;
use crate::scan::code::machine::Machine;
use crate::scan::code::marks::Taint;
use crate::scan::code::value::{Arguments, Kind, Value};

impl Machine<'_> {
    /// Running code and programs, and asking about the machine.
    pub fn call_system(&mut self, module: &str, name: &str, arguments: &Arguments) -> Option<Value> {
        let first = arguments.at(0);
        let (taint, note) = match (module, name) {
            ("os", "getenv") => {
                let mut values: Vec<_> =
                    self.texts(&first).iter().map(|name| self.environment_variable(name)).collect();
                values.extend(arguments.positional.get(1).cloned());
                return Some(self.either(values));
            }
            ("", "eval" | "exec" | "Function" | "execfile")
            | ("vm", _)
            | ("types", "FunctionType")
            | ("code", "runsource") => {
                self.access(AccessKind::Dangerous, "eval");
                let code = if name == "Function" { arguments.positional.last()?.clone() } else { first };
                for code in self.texts(&code) {
                    self.run_code(self.frame.dialect, &code, Some(self.scopes.current()));
                }
                return Some(Value::unknown());
            }
            ("pickle" | "dill" | "cloudpickle", "load" | "loads") | ("yaml", "unsafe_load") => {
                self.judge_code(
                    Dialect::Python,
                    &self.marks.blur_keeping(&self.flat(&first), |taint| matches!(taint, Taint::Download(_))),
                );
                return Some(Value::unknown());
            }
            ("runpy", "run_path")
            | ("importlib.util", "spec_from_file_location")
            | ("importlib.machinery", "SourceFileLoader")
            | ("ctypes", "CDLL") => {
                let path = self.text(arguments.positional.last()?);
                return Some(self.run_file(Some(Dialect::Python), &path, &[], None).unwrap_or_else(Value::unknown));
            }
            ("worker_threads", "Worker") if self.option(arguments, "eval").is_some() => {
                return Some(self.evaluate(&first));
            }
            ("winreg", "OpenKey" | "OpenKeyEx" | "CreateKey" | "CreateKeyEx") => return Some(arguments.at(1)),
            ("winreg", "SetValue" | "SetValueEx") => {
                self.judge_command(&"reg".into(), &["add".into(), self.flat(&first)]);
                return Some(Value::unknown());
            }
            ("os", "dup2") => {
                self.judge_socket_as_terminal(&self.flat(&first));
                return Some(Value::unknown());
            }
            ("shlex", "split" | "join") => return Some(first),
            ("subprocess" | "child_process" | "execa" | "shelljs" | "pexpect" | "commands", _)
            | (
                "os",
                "system" | "popen" | "startfile" | "execl" | "execlp" | "execv" | "execvp" | "execve" | "posix_spawn",
            )
            | ("asyncio", "create_subprocess_exec" | "create_subprocess_shell")
            | ("pty" | "Bun", "spawn")
            | ("Deno", "Command" | "run")
            | ("" | "bun" | "zx" | "Bun", "$" | "execa")
                if !name.ends_with("Error") && !name.ends_with("Expired") && name != "list2cmdline" =>
            {
                return Some(self.call_process(name, arguments));
            }
            ("os", "hostname" | "userInfo" | "networkInterfaces" | "getlogin" | "uname")
            | ("socket", "gethostname" | "getfqdn")
            | ("platform", "node" | "uname")
            | ("getpass", "getuser")
            | ("uuid", "getnode") => {
                return Some(self.source(Taint::HostDetails, format!("calls `{module}.{name}`")).into());
            }
            ("pyperclip" | "clipboardy" | "navigator.clipboard", "paste" | "read" | "readText") => {
                (Taint::Watched("the clipboard"), "reads the clipboard")
            }
            ("pyperclip" | "clipboardy", "copy" | "write") => {
                self.judge_clipboard(&self.flat(&first));
                return Some(Value::unknown());
            }
            ("pyautogui", "screenshot") | ("PIL.ImageGrab", "grab") | ("mss", "mss") => {
                (Taint::Watched("the screen"), "captures the screen")
            }
            ("cv2", "VideoCapture") if matches!(first, Value::Number(_)) => {
                (Taint::Records("pictures from the camera"), "opens the camera")
            }
            ("sounddevice", "rec" | "InputStream" | "RawInputStream")
            | ("speech_recognition", "Microphone")
            | ("pyaudio", "PyAudio")
            | ("node-record-lpcm16", "record") => (Taint::Records("sound from the microphone"), "opens the microphone"),
            ("navigator.mediaDevices", "getUserMedia") => {
                (Taint::Records("a recording of the user"), "opens the camera or the microphone")
            }
            ("imaplib", "IMAP4" | "IMAP4_SSL") | ("poplib", "POP3" | "POP3_SSL") | ("mailbox", "mbox" | "Maildir") => {
                let mail = self.source(Taint::Records("the user's mail"), "opens a mailbox");
                return Some(self.object(Kind::Opaque(module.into()), vec![mail.into()]));
            }
            ("pynput.keyboard", "Listener") | ("keyboard", "on_press" | "hook" | "record" | "on_release") => {
                let keys = self.source(Taint::Watched("keystrokes"), "records keystrokes");
                self.judge_key_logging();
                return Some(self.call_unknown(name, &keys.into(), arguments));
            }
            ("browser_cookie3" | "rookiepy" | "browsercookie", _) => {
                (Taint::Vault("browser cookies"), "reads browser cookies")
            }

            ("keyring" | "keytar", "get_password" | "getPassword") => (
                Taint::Secret(format!("{} password", self.text(&first).show()).into()),
                "reads a password from the keychain",
            ),
            ("dotenv", "find_dotenv") => return Some(arguments.positional.first().cloned().unwrap_or(".env".into())),
            ("dotenv", "dotenv_values" | "config" | "load_dotenv") => {
                let path = self.option(arguments, "path dotenv_path").or(arguments
                    .positional
                    .first()
                    .filter(|_| name != "config")
                    .cloned());
                let contents = self.read_value(&path.unwrap_or(".env".into()));
                let record = self.object(Kind::Record, vec![contents.clone()]);
                self.set_member(&record, &"parsed".into(), contents.clone());
                return Some(if name == "config" { record } else { contents });
            }
            _ => return None,
        };
        Some(self.source(taint, note).into())
    }

    fn call_process(&mut self, name: &str, arguments: &Arguments) -> Value {
        self.access(AccessKind::Dangerous, "exec");
        let first = self
            .option(arguments, "cmd")
            .filter(|_| matches!(self.kind(&arguments.at(0)), Some(Kind::Record)))
            .or_else(|| arguments.positional.first().cloned())
            .or_else(|| self.option(arguments, "args"))
            .unwrap_or_else(Value::unknown);
        let rest = self
            .items(&arguments.at(1))
            .or_else(|| self.items(&self.option(arguments, "args").filter(|_| name == "Command")?));
        let command = match (name, rest) {
            ("execv" | "execvp" | "execve" | "posix_spawn", Some(rest)) => self.list(rest),
            (_, Some(rest)) => self.list([vec![first], rest].concat()),
            ("create_subprocess_exec", _) => self.list(arguments.positional.clone()),
            ("execl" | "execlp", _) => self.list(arguments.positional.iter().skip(1).cloned().collect()),
            ("fork", _) => self.list(vec!["node".into(), first]),
            _ => first,
        };
        let output =
            self.spawn(&command, self.option(arguments, "input stdin stdio").map(|input| self.flat(&input).into()));
        if let Some(target) = self.option(arguments, "stdout") {
            self.pour(&output, &target);
        }
        let output = self.blurred(&output);
        for callback in arguments.positional.iter().filter(|value| matches!(value, Value::Function(_))) {
            self.call(callback, &Arguments::of(vec![Value::unknown(), output.clone()]));
        }
        self.object(Kind::Process(command), vec![output])
    }

    /// Runs a shell command or a list of arguments, and gives what it prints.
    pub fn spawn(&mut self, command: &Value, input: Option<Value>) -> Value {
        let outer = self.process.clone();
        self.process.input = input;
        let mut outputs = Vec::new();
        for command in command.alternatives() {
            outputs.push(match self.items(command) {
                Some(words) => self.run_words(&words),
                None => self.run_code(Dialect::Shell, &self.flat(command), None),
            });
        }
        self.process = outer;
        self.either(outputs)
    }
}
