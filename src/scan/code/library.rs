//! What the standard libraries of Python and JavaScript do.

use super::fold::folder_of;
use super::ir::Dialect;
use super::machine::Machine;
use super::marks::{Taint, UNKNOWN, has_marks};
use super::value::{Arguments, Kind, Value};
use crate::scan::access::AccessKind;

/// A dotted name less the parts that change nothing, split into its module and its last part.
fn canonical(name: &str) -> (String, &str) {
    let noise =
        ["globalThis", "global", "window", "builtins", "__builtins__", "promises", "default", "posix", "mainModule"];
    let mut parts: Vec<_> = name.split(['.', '/']).filter(|part| !noise.contains(part)).collect();
    let last = parts.pop().unwrap_or_default();
    (parts.join("."), last.strip_suffix("Sync").unwrap_or(last))
}

impl Machine<'_> {
    /// A name that the code never defined.
    pub fn free_name(&mut self, name: &str) -> Value {
        let wildcards: Vec<_> = self.chain().flat_map(|scope| self.scopes[scope].wildcards.clone()).collect();
        let mut candidates = Vec::new();
        for module in wildcards {
            match (&module, self.kind(&module)) {
                (Value::Api(module), _) => candidates.push(self.library_value(&format!("{module}.{name}"))),
                (_, Some(&Kind::Module(scope))) => candidates.extend(self.exported(scope, name)),
                _ => {}
            }
        }
        candidates.push(self.library_value(name));
        self.either(candidates)
    }

    pub fn library_value(&mut self, name: &str) -> Value {
        if let Some(module) = name.strip_prefix("package ") {
            return self.import(module);
        }
        let (module, last) = canonical(name);
        let file = format!("./{}", self.sources[self.place.unit].file);
        match (module.as_str(), last) {
            ("os", "environ" | "environb") | ("process" | "Deno" | "Bun" | "import.meta", "env") => {
                self.whole_environment().into()
            }
            ("", "__file__" | "__filename") | ("import.meta", "url" | "filename") => file.into(),
            ("", "__dirname") | ("import.meta", "dirname" | "dir") => folder_of(&file).into(),
            ("os" | "os.path" | "path", "sep") => "/".into(),
            ("sys", "executable") => "python3".into(),
            ("process", "execPath") => "node".into(),
            ("sys" | "process", "stdin") => self.process.input.clone().unwrap_or_else(Value::unknown),
            ("sys" | "process", "argv") => match self.process.arguments.clone() {
                Some(given) => self.list([vec![Value::unknown(); if module == "sys" { 1 } else { 2 }], given].concat()),
                None => Value::unknown(),
            },
            ("flask", "request") => self.client_request(),
("document", "cookie") => {
                self.source(Taint::Watched("the page's cookies"), "reads the page's cookies").into()
            }
            _ => Value::Api(name.into()),
        }
    }

    pub fn call_library(&mut self, name: &str, arguments: &Arguments) -> Value {
        if let Some((module, function)) = name.strip_prefix("package ").and_then(|path| path.rsplit_once('.')) {
            let module = self.import(module);
            if !matches!(module, Value::Api(_)) {
                return self.call_method(&module, function, arguments);
            }
        }
        let (module, last) = canonical(name);
        if matches!(last, "call" | "apply") && !matches!(module.as_str(), "" | "subprocess") {
            return self.call_library(&module, &Arguments::of(arguments.positional.iter().skip(1).cloned().collect()));
        }
        if let ("os.environ" | "process.env" | "Deno.env" | "sys.stdin" | "process.stdin", _) = (module.as_str(), last)
        {
            let subject = self.library_value(&module);
            return self.call_method(&subject, last, arguments);
        }
        self.call_builtin(&module, last, arguments)
            .or_else(|| self.call_codec(&module, last, arguments))
            .or_else(|| self.call_system(&module, last, arguments))
            .or_else(|| self.call_files(&module, last, arguments))
            .or_else(|| self.call_network(&module, last, arguments))
            .or_else(|| self.call_service(&module, last, arguments))
            .unwrap_or_else(|| self.call_unknown(name, &Value::unknown(), arguments))
    }

    fn call_builtin(&mut self, module: &str, name: &str, arguments: &Arguments) -> Option<Value> {
        let first = arguments.at(0);
        Some(match (module, name) {
            ("", "require" | "import" | "__import__")
            | ("importlib", "import_module")
            | ("process", "require" | "getBuiltinModule") => {
                let module = self.text(&first);
                if has_marks(&module) {
                    let code = self.written(&module).unwrap_or_default();
                    self.judge_code(self.dialect, &code);
                    return Some(Value::unknown());
                }
                self.judge_name(&module);
self.import(&module)
            }
            ("module", "createRequire") => Value::Api("require".into()),
            ("", "getattr") | ("Reflect", "get") => self.member(&first, &arguments.at(1)),
            ("", "globals" | "locals") => Value::Api("builtins".into()),
            ("", "super") => self
                .lookup("self")
                .or_else(|| self.lookup("this"))
                .map_or_else(Value::unknown, |this| self.blurred(&this)),
            (
                "",
                "len" | "bool" | "isinstance" | "type" | "range" | "any" | "all" | "hasattr" | "Boolean") => Value::unknown(),
            ("", "input") | ("getpass", "getpass") => self.answer_to(&self.flat(&first)).into(),
("hmac" | "hashlib", _) | ("jwt" | "jsonwebtoken", "encode" | "sign") => Value::unknown(),
("", "print") | ("console", "log" | "info") | ("sys.stdout" | "process.stdout", "write") => {
                let text = self.concat(&arguments.positional, " ");
                match self.option(arguments, "file") {
                    Some(file) => self.pour(&text, &file),
                    None => self.output = self.marks.blur(&(self.flat(&text) + &self.output)),
                }
                Value::unknown()
            }
            ("", "str" | "repr" | "String") | ("json" | "yaml" | "JSON", "dumps" | "stringify" | "safe_dump") => {
                let text = self.flat(&first);
                self.note_whole_environment(&text);
                if self.kind(&first).is_some() { text.into() } else { first }
            }
            ("json" | "yaml" | "pickle" | "toml", "dump") => {
                self.pour(&first, &arguments.at(1));
                first
            }
            (
                "json" | "JSON" | "yaml" | "tomllib" | "ast",
                "load" | "loads" | "parse" | "safe_load" | "literal_eval",
            ) => self.parsed(&first),
            (
                "",
                "list" | "tuple" | "set" | "sorted" | "iter" | "int" | "Set" | "compile" | "URL" | "next" | "Blob"
                | "File",
            )
            | ("copy", "copy" | "deepcopy")
            | ("Array" | "Promise" | "Object", "from" | "resolve" | "all" | "freeze")
            | ("util", "promisify")
            | ("asyncio", "run" | "create_task" | "wait_for")
            | ("textwrap", "dedent") => match (name, arguments.positional.get(1)) {
                ("URL", Some(base)) => self.concat(&[base.clone(), first], "/"),
                _ => first,
            },
            ("functools", "partial") => self.call(
                &first,
                &Arguments {
                    positional: arguments.positional.iter().skip(1).cloned().collect(),
                    named: arguments.named.clone(),
                },
            ),
            ("", "dict" | "Map") | ("Object", "assign" | "fromEntries") => {
                let record = if name == "assign" && self.kind(&first).is_some() {
                    first
                } else {
                    self.object(Kind::Record, Vec::new())
                };
                arguments.positional.iter().for_each(|from| self.merge(&record, from));
                arguments
                    .named
                    .iter()
                    .for_each(|(key, value)| self.set_member(&record, &Value::Text(key.clone()), value.clone()));
                record
            }
            ("Object", "keys" | "values" | "entries") => self.call_method(&first, name, &Arguments::default()),
            ("", "reversed") => self.call_method(&first, "toReversed", &Arguments::default()),
            ("", "map") => self.call_method(&arguments.at(1), "map", &Arguments::of(vec![first])),
            ("", "filter") => arguments.at(1),
            ("", "enumerate") => {
                let pairs =
                    self.elements(&first).into_iter().map(|item| self.list(vec![Value::unknown(), item])).collect();
                self.list(pairs)
            }
            ("", "Promise") => {
                let resolver = self.object(Kind::Resolver, Vec::new());
                let id = self.heap.len() - 1;
                self.call(&first, &Arguments::of(vec![resolver]));
                self.either(self.heap[id].items.iter().cloned().chain([Value::unknown()]))
            }
            ("re", "search" | "match" | "findall" | "finditer") => self.pick(&self.flat(&arguments.at(1)), ""),
            ("re", "sub") => arguments.at(2),
            _ => return None,
        })
    }

    /// The data in a JSON text. Only constants have any more shape than the text itself.
    fn parsed(&mut self, text: &Value) -> Value {
        match serde_json::from_str(&self.text(text)) {
            Ok(json) => self.json_value(json),
            Err(_) => self.blurred(text),
        }
    }

    fn json_value(&mut self, json: serde_json::Value) -> Value {
        match json {
            serde_json::Value::String(text) => text.into(),
            serde_json::Value::Array(items) => {
                let items = items.into_iter().map(|item| self.json_value(item)).collect();
                self.list(items)
            }
            serde_json::Value::Object(fields) => {
                let record = self.object(Kind::Record, Vec::new());
                for (key, field) in fields {
                    let field = self.json_value(field);
                    self.set_member(&record, &key.into(), field);
                }
                record
            }
            other => other.as_i64().map_or_else(|| other.to_string().into(), Value::Number),
        }
    }

    fn call_codec(&mut self, module: &str, name: &str, arguments: &Arguments) -> Option<Value> {
        let first = arguments.at(0);
        let encoding = match (module, name) {
            (_, "b64decode" | "urlsafe_b64decode" | "standard_b64decode" | "decodebytes" | "a2b_base64" | "atob") => {
                "base64"
            }
            (_, "b32decode") => "base32",
            (_, "fromhex" | "unhexlify" | "a2b_hex" | "b16decode") => "hex",
            (_, "unquote" | "decodeURIComponent" | "unescape") => "percent",
            (_, "b85decode" | "a85decode" | "decompress" | "inflate" | "gunzip" | "brotliDecompress")
            | ("marshal", "loads") => "packed",
            ("codecs" | "Buffer" | "", "decode" | "encode" | "from" | "Buffer") if self.items(&first).is_none() => {
                match self.text(&arguments.at(1)).replace(['_', '-'], "").as_str() {
                    "rot13" => "rot13",
                    _ if name == "encode" => return Some(self.blurred(&first)),
                    "base64" | "base64url" => "base64",
                    "hex" => "hex",
                    "unicodeescape" => "escapes",
                    _ => return Some(first),
                }
            }
            ("", "chr")
            | ("String", "fromCharCode" | "fromCodePoint")
            | ("", "bytes" | "bytearray" | "Uint8Array")
            | ("Buffer", "from") => {
                let codes = self.items(&first).unwrap_or_else(|| {
                    arguments.positional.iter().take(if module == "String" { usize::MAX } else { 1 }).cloned().collect()
                });
                let spelled = self.text(&self.text_of_codes(&codes));
                let is_coded = codes.iter().all(|code| matches!(code, Value::Number(_)));
                return Some(if is_coded { self.note_decoded(spelled) } else { spelled }.into());
            }
            ("", "ord") => return Some(self.call_text_method(&first, "charCodeAt", &Arguments::default())),
            (_, "quote" | "quote_plus" | "urlencode" | "encodeURIComponent" | "encodeURI")
            | ("querystring", "stringify") => {
                return Some(self.flat(&first).replace([' ', '\n', '\'', '"'], "").into());
            }
            ("base64" | "binascii" | "zlib" | "gzip" | "pickle", _) | ("", "btoa")
                if !name.starts_with("load") && name != "open" =>
            {
                return Some(self.blurred(&first));
            }
            ("Buffer", "concat") => return Some(self.blurred(&first)),
            _ => return None,
        };
        let decoded: Vec<Value> = self.texts(&first).iter().map(|text| self.decode(encoding, text).into()).collect();
        Some(self.either(decoded))
    }

    /// Running code and programs, and asking about the machine.
    fn call_system(&mut self, module: &str, name: &str, arguments: &Arguments) -> Option<Value> {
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
                    self.run_code(self.dialect, &code, Some(self.scope));
                }
                return Some(Value::unknown());
            }
            ("pickle" | "dill" | "cloudpickle", "load" | "loads") => {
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
            | ("uuid", "getnode") => return Some(self.source(Taint::HostDetails, &format!("calls `{module}.{name}`")).into()),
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
            ("pynput.keyboard", "Listener") | ("keyboard", "on_press" | "hook" | "record" | "on_release") => {
                let keys = self.source(Taint::Watched("keystrokes"), "records keystrokes");
                self.judge_key_logging();
                return Some(self.call_unknown(name, &keys.into(), arguments));
            }
            ("browser_cookie3" | "rookiepy" | "browsercookie", _) => {
                (Taint::Vault("browser cookies"), "reads browser cookies")
            }
            
            ("keyring" | "keytar", "get_password" | "getPassword") => (
                Taint::Secret(format!("{} password", super::marks::show(&self.text(&first))).into()),
                "reads a password from the keychain",
            ),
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
        let first = arguments
            .positional
            .first()
            .cloned()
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

    fn call_files(&mut self, module: &str, name: &str, arguments: &Arguments) -> Option<Value> {
        let first = arguments.at(0);
        let module = match module {
            "fs-extra" | "graceful-fs" | "Deno" | "Bun" => "fs",
            "os.path" | "posixpath" | "pathlib" | "pathlib.Path" | "Path" => "path",
            other => other,
        };
        Some(match (module, name) {
            ("path" | "", "Path" | "PurePath" | "PosixPath")
            | ("path", "join" | "resolve")
            | ("urllib.parse", "urljoin") => self.concat(&arguments.positional, "/"),
            ("path", "expanduser" | "abspath" | "realpath" | "normpath" | "normalize")
            | ("url", "fileURLToPath")
            | ("os", "fspath") => first,
            ("path", "expandvars") => self.text(&first).replace("${HOME}", "~").replace("$HOME", "~").into(),
            ("path", "dirname") => folder_of(&self.text(&first)).into(),
            ("path", "basename" | "exists" | "isfile" | "isdir" | "getsize" | "relpath" | "splitext")
            | ("fs", "exists" | "stat" | "access") => Value::unknown(),
            ("path", "home") | ("os", "homedir") => "~".into(),
            ("path" | "process" | "os", "cwd" | "getcwd") => {
                self.process.folder.as_deref().unwrap_or(".").into()
            }
            ("os" | "process", "chdir") => {
                self.process.folder = Some(self.resolve(&self.text(&first)));
                Value::unknown()
            }
            ("os" | "tempfile", "tmpdir" | "gettempdir") => "/tmp".into(),
            ("tempfile" | "fs", "mkdtemp" | "mktemp" | "TemporaryDirectory") => {
                self.temporary_path().into()
            }
            ("tempfile", "mkstemp") => {
let path = Value::from(self.temporary_path());
self.list(vec![path; 2])
}
("tempfile", "NamedTemporaryFile" | "TemporaryFile") => {
                let path = self.temporary_path();
                self.object(Kind::File(path.into()), Vec::new())
            }
            ("" | "io" | "codecs" | "gzip" | "aiofiles" | "fs", "open") | ("os", "fdopen") => {
                self.open(&first, self.option(arguments, "mode").or(arguments.positional.get(1).cloned()))
            }
            ("fs", "readFile" | "createReadStream" | "readJson" | "readTextFile" | "file") => {
                let contents = self.read_value(&first);
                self.call_back(arguments, &contents)
            }
            ("fs", "writeFile" | "appendFile" | "outputFile" | "writeJson" | "writeTextFile" | "write") => {
                self.write_value(&first, &arguments.at(1));
                self.call_back(arguments, &Value::unknown())
            }
            ("fs", "createWriteStream") => self.open(&first, Some("w".into())),
            ("shutil", "copyfileobj") | ("stream", "pipeline") => {
                self.pour(
                    &self.blurred(&first),
                    arguments.positional.iter().rfind(|target| self.kind(target).is_some())?,
                );
                Value::unknown()
            }
            (
                "shutil" | "fs" | "os",
                "copy" | "copy2" | "copyfile" | "copytree" | "copyFile" | "cp" | "move" | "rename" | "replace"
                | "symlink",
            ) => {
                let target = self.text(&arguments.at(1));
                self.texts(&first).iter().for_each(|from| self.copy(from, &target));
                arguments.at(1)
            }
            ("shutil", "make_archive") => {
                let contents = self.read_value(&self.option(arguments, "root_dir").unwrap_or(arguments.at(2)));
                let path = self.concat(&[first, arguments.at(1)], ".");
                self.write_value(&path, &contents);
                path
            }
            ("zipfile", "ZipFile") | ("tarfile", "open") => {
                let mode = self.option(arguments, "mode").unwrap_or(arguments.at(1));
                let target = self.option(arguments, "fileobj").unwrap_or(first);
                let opened = if self.kind(&target).is_some() { target } else { self.open(&target, Some(mode)) };
                let held = self.blurred(&opened);
                self.object(Kind::Archive(opened), vec![held])
            }
            ("shutil" | "fs" | "os" | "" | "rimraf", "rmtree" | "rm" | "rmdir" | "unlink" | "remove" | "rimraf")
                if !module.is_empty() || name == "rimraf" =>
            {
                let is_recursive = matches!(name, "rmtree" | "rimraf") || self.option(arguments, "recursive").is_some();
                self.texts(&first).iter().for_each(|path| self.remove(path, is_recursive));
                Value::unknown()
            }
            ("os" | "fs", "mkdir" | "makedirs" | "ensureDir" | "chmod") => self.touch(AccessKind::Write, &first),
            ("os" | "fs", "listdir" | "readdir") => {
                self.touch(AccessKind::Read, &first);
                let names = self.list(vec!["*".into()]);
                self.call_back(arguments, &names)
            }
            ("os", "scandir") => self.glob(&first, "*"),
            ("os", "walk") => {
                self.touch(AccessKind::Read, &self.concat(&[first.clone(), "/".into()], ""));
                let names = self.list(vec!["*".into()]);
                let step = self.list(vec![self.concat(&[first, "**".into()], "/"), names.clone(), names]);
                self.list(vec![step])
            }
            ("glob" | "fast-glob" | "fs" | "", "glob" | "iglob" | "sync") => self.list(vec![first]),
            _ => return None,
        })
    }

    /// The methods of `pathlib.Path`.
    pub fn call_path_method(&mut self, path: &Value, name: &str, arguments: &Arguments) -> Option<Value> {
        let first = arguments.at(0);
        Some(match name {
            "expanduser" | "resolve" | "absolute" | "as_posix" => path.clone(),
            "joinpath" => self.concat(&[std::slice::from_ref(path), &arguments.positional].concat(), "/"),
            "with_suffix" => self.concat(&[path.clone(), first], ""),
            "with_name" => self.concat(&[folder_of(&self.text(path)).into(), first], "/"),
            "exists" | "is_file" | "is_dir" | "stat" | "relative_to" => Value::unknown(),
            "read_text" | "read_bytes" => self.read_value(path),
            "open" if self.dialect == Dialect::Python => {
                self.open(path, self.option(arguments, "mode").or(arguments.positional.first().cloned()))
            }
            "write_text" | "write_bytes" => {
                self.write_value(path, &first);
                Value::unknown()
            }
            "mkdir" | "touch" | "chmod" => self.touch(AccessKind::Write, path),
            "unlink" | "rmdir" => {
                self.remove(&self.flat(path), false);
                Value::unknown()
            }
            "iterdir" => self.glob(path, "*"),
            "glob" => self.glob(path, &self.text(&first)),
            "rglob" => {
                let found: Vec<_> = self
                    .texts(&first)
                    .iter()
                    .map(|pattern| self.concat(&[path.clone(), format!("**/{pattern}").into()], "/"))
                    .collect();
                self.list(found)
            }
            _ => return None,
        })
    }

    fn glob(&mut self, folder: &Value, pattern: &str) -> Value {
        self.touch(AccessKind::Read, folder);
        self.list(vec![self.concat(&[folder.clone(), pattern.into()], "/")])
    }

    /// A file open for reading stands for its contents.
    fn open(&mut self, path: &Value, mode: Option<Value>) -> Value {
        if mode.is_some_and(|mode| self.text(&mode).contains(['w', 'a', 'x', '+'])) {
            self.write_value(path, &"".into());
            self.object(Kind::File(path.clone()), Vec::new())
        } else {
            self.read_value(path)
        }
    }

    /// Hands a result to a callback of the form `(error, result)`, if there is one.
    fn call_back(&mut self, arguments: &Arguments, result: &Value) -> Value {
        if let Some(callback @ Value::Function(_)) = arguments.positional.last() {
            self.call(callback, &Arguments::of(vec![Value::unknown(), result.clone()]));
        }
        result.clone()
    }
}
