//! What PowerShell's operators, and the methods of .NET, do. A type is its name in lower case.

use crate::scan::code::ir::Dialect;
use crate::scan::code::machine::Machine;
use crate::scan::code::marks::Taint;
use crate::scan::code::matching::listed;
use crate::scan::code::text::{Text, text};
use crate::scan::code::value::{Arguments, Kind, Value};

impl Machine<'_> {
    pub fn call_dotnet(&mut self, subject: &Value, name: &str, arguments: &Arguments) -> Value {
        let kind = if let Value::Text(text) = subject { text.rsplit('.').next().unwrap_or_default() } else { "" };
        let kind = kind.get(..kind.len().min(32)).unwrap_or_default().to_ascii_lowercase();
        let name = name.trim_end_matches("async").trim_end_matches("task");
        self.call_operator(subject, &kind, name, arguments)
            .or_else(|| self.call_dotnet_network(subject, &kind, name, arguments))
            .or_else(|| self.call_dotnet_system(subject, &kind, name, arguments))
            .unwrap_or_else(|| match name {
                "tostring" | "trim" | "trimend" | "trimstart" | "tolower" | "toupper" | "getenumerator"
                | "readtoend" | "readline" | "getawaiter" | "getresult" | "toarray" => subject.clone(),
                // A listed file is its path here, and a listed variable its value.
                "fullname" | "value" if matches!(subject, Value::Text(_)) => subject.clone(),
                "fullname" | "value" => self.member(subject, &Value::literal(name)),
                "tochararray" => self.call_method(subject, "split", &Arguments::of(vec!["".into()])),
                "contains" | "containskey" | "startswith" | "endswith" | "indexof" | "computehash" => Value::unknown(),
                "invoke" | "invokereturnasis" => self.call(subject, arguments),
                "foreach" => self.call_method(subject, "map", arguments),
                _ => self.call_method(subject, name, arguments),
            })
    }

    fn call_operator(&mut self, subject: &Value, kind: &str, name: &str, arguments: &Arguments) -> Option<Value> {
        let first = arguments.at(0);
        let operands = Arguments::of(self.items(&first).unwrap_or_else(|| vec![first.clone()]));
        Some(match name.strip_prefix('-')? {
            "as" if kind == "char" => self.call_library("String.fromCharCode", &operands),
            "as" if kind.ends_with("scriptblock") => self.evaluate(&first),
            "as" => first,
            "join" => self.items(subject).map_or(subject.clone(), |items| self.joined(&items, self.text(&first))),
            "f" => self.call_method(subject, "format", &operands),
            "replace" | "creplace" | "ireplace" if operands.positional.len() == 1 => {
                self.call_method(subject, "replace", &Arguments::of(vec![first, "".into()]))
            }
            "replace" | "creplace" | "ireplace" => self.call_method(subject, "replace", &operands),
            "split" => self.call_method(subject, "split", &operands),
            _ => Value::unknown(),
        })
    }

    fn call_dotnet_network(&mut self, subject: &Value, kind: &str, name: &str, arguments: &Arguments) -> Option<Value> {
        let first = arguments.at(0);
        let is_channel = matches!(self.kind(subject), Some(Kind::Channel(_)));
        Some(match (kind, name) {
            ("tcpclient" | "udpclient", "new") => self.connection(&text!["tcp://", self.text(&first)]),
            ("tcplistener", "new") => self.connection(&"listen://0.0.0.0".into()),
            ("smtpclient", "new") => self.connection(&text!["smtp://", self.text(&first)]),
            ("webrequest" | "httpwebrequest" | "ftpwebrequest", "create") => self.connection(&self.text(&first)),
            ("dns", _) if name != "gethostname" => self.send(&text!["dns://", self.text(&first)], &Text::EMPTY).into(),
            (_, "write" | "writeline") if self.kind(subject).is_some() => {
                self.pour(&first, subject);
                "".into()
            }
            _ if is_channel && (name.starts_with("get") || name.starts_with("accept")) => subject.clone(),
            (_, "open") if self.text(&arguments.at(1)).contains("://") => {
                let Value::Object(id) = subject else { return None };
                let address = self.text(&arguments.at(1));
                self.heap[*id].items = vec![self.send(&address, &Text::EMPTY).into()];
                self.heap[*id].kind = Kind::Channel(address);
                "".into()
            }
            _ if name.starts_with("download")
                || name.starts_with("upload")
                || listed("openread getstring getbytearray getstream get post put", name)
                    && self.text(&first).contains("://") =>
            {
                let last = arguments.positional.get(1..).and_then(<[_]>::last).cloned().unwrap_or("".into());
                let body = if name == "uploadfile" { self.read_value(&last) } else { last.clone() };
                let payload = text!["headers: ", self.flat(subject).replace("\n", " "), "\n", self.flat(&body)];
                let answer: Text = self.texts(&first).iter().map(|url| self.send(url, &payload)).collect();
                if name == "downloadfile" {
                    self.write_value(&last, &answer.clone().into());
                }
                answer.into()
            }
            _ => return None,
        })
    }

    /// An open connection, which holds what the other side sends.
    pub fn connection(&mut self, address: &Text) -> Value {
        let received = self.send(address, &Text::EMPTY);
        self.object(Kind::Channel(address.clone()), vec![received.into()])
    }

    fn call_dotnet_system(&mut self, subject: &Value, kind: &str, name: &str, arguments: &Arguments) -> Option<Value> {
        let (first, second) = (arguments.at(0), arguments.at(1));
        Some(match (kind, name) {
            ("scriptblock", "create") | (_, "invokescript" | "newscriptblock" | "addscript") => self.evaluate(&first),
            ("assembly", "load" | "loadfile" | "loadfrom") => {
                let code = self.flat(&first);
                self.judge_code(Dialect::PowerShell, &self.written(&code).unwrap_or(code));
                Value::unknown()
            }
            ("process", "start") => {
                let line = self.concat(&arguments.positional, " ");
                self.spawn(&self.flat(&line).replace("\\", "/").into(), None)
            }
            (_, "frombase64string") => self.call_library("atob", arguments),
            (_, "fromhexstring") => self.call_library("bytes.fromhex", arguments),
            (_, "tobase64string") => self.blurred(&first),
            (_, "getstring") => self.items(&first).map_or(first, |codes| self.text_of_codes(&codes)),
            (_, "getbytes" | "escapedatastring" | "urlencode") => first,
            ("array", "reverse") => self.call_method(&first, "toReversed", &Arguments::default()),
            ("string", "join") => self.items(&second).map_or(second, |items| self.joined(&items, self.text(&first))),
            ("string", "concat") => self.concat(&arguments.positional, ""),
            ("string", "isnullorempty" | "isnullorwhitespace") | ("file" | "directory", "exists") => Value::unknown(),
            ("path", "combine") => self.concat(&arguments.positional, "/"),
            ("path", "getfullpath") => first,
            ("path", "gettemppath") => "/tmp/".into(),
            ("path", "gettempfilename") => self.temporary_path().into(),
            ("file", _) if name.starts_with("read") || name == "openread" => self.read_value(&first),
            ("file", _) if name.starts_with("write") || name.starts_with("append") => {
                self.call_library("fs.writeFile", arguments)
            }
            ("file", "copy" | "move") | ("zipfile", "createfromdirectory") => {
                self.call_library("shutil.copy", arguments)
            }
            ("directory", "delete") => self.call_library("shutil.rmtree", arguments),
            ("environment", "getenvironmentvariables") => self.whole_environment().into(),
            ("environment", "getenvironmentvariable") => self.environment_variable(&self.text(&first)),
            ("environment", "setenvironmentvariable") if arguments.positional.len() > 2 => {
                self.run_words(&["setx".into(), first, second])
            }
            ("environment", "getfolderpath") => match self.text(&first).to_ascii_lowercase().as_str() {
                "userprofile" => "~".into(),
                "mydocuments" => "~/Documents".into(),
                "desktop" => "~/Desktop".into(),
                "applicationdata" => "~/AppData/Roaming".into(),
                "localapplicationdata" => "~/AppData/Local".into(),
                "startup" => "~/AppData/Roaming/Microsoft/Windows/Start Menu/Programs/Startup".into(),
                _ => Value::unknown(),
            },
            ("clipboard", "gettext") => self.source(Taint::Watched("the clipboard"), "reads the clipboard").into(),
            ("streamreader" | "streamwriter" | "sslstream", "new") if self.kind(&first).is_some() => first,
            ("streamreader", "new") if self.text(&first).is_known() => self.read_value(&first),
            ("streamwriter", "new") => self.object(Kind::File(first), Vec::new()),
            ("uri", "new") => first,
            (_, "new") if matches!(subject, Value::Text(_)) => self.object(Kind::Record, arguments.positional.clone()),
            _ => return None,
        })
    }
}
