//! What Ruby's library does, mostly in terms of its likes in Python and JavaScript.

use crate::scan::code::ir::{Dialect, ruby as built_in};
use crate::scan::code::machine::Machine;
use crate::scan::code::marks::Taint;
use crate::scan::code::matching::listed;
use crate::scan::code::text::{Text, text};
use crate::scan::code::value::{Arguments, Kind, Value};

/// Receivers, their methods, and the call that does the same. `Kernel` stands for no receiver too.
#[rustfmt::skip]
const LIKES: &[(&str, &str, &str)] = &[
    ("File IO", "read binread readlines foreach", "fs.readFile"),
    ("YAML JSON", "load_file safe_load_file", "fs.readFile"),
    ("File IO", "write binwrite", "fs.writeFile"),
    ("File", "join", "path.join"),
    ("File", "dirname", "path.dirname"),
    ("File Dir", "exist? file? directory? basename size", "path.exists"),
    ("File FileUtils", "cp cp_r copy mv rename install ln_s ln_sf symlink", "shutil.copy"),
    ("File FileUtils", "delete unlink rm rm_f", "os.remove"),
    ("FileUtils", "rm_rf rm_r rmtree remove_dir remove_entry", "shutil.rmtree"),
    ("FileUtils Dir", "mkdir mkdir_p", "os.mkdir"),
    ("Dir Pathname", "glob", "glob.glob"),
    ("Dir", "home", "os.homedir"),
    ("Dir", "tmpdir", "os.tmpdir"),
    ("Dir", "chdir", "os.chdir"),
    ("Dir", "children entries", "os.listdir"),
    ("Tempfile", "new create open", "tempfile.NamedTemporaryFile"),
    ("Base64", "decode64 strict_decode64 urlsafe_decode64", "base64.b64decode"),
    ("Zlib Zlib::Inflate", "inflate gunzip", "zlib.decompress"),
    ("Marshal", "load", "pickle.loads"),
    ("JSON YAML", "parse load safe_load", "json.loads"),
    ("JSON YAML", "generate pretty_generate dump", "json.dumps"),
    ("URI CGI", "encode_www_form encode_www_form_component escape", "urllib.parse.quote"),
    ("Socket", "gethostname", "socket.gethostname"),
    ("Etc", "getlogin", "os.getlogin"),
    ("Resolv Socket Addrinfo IPSocket", "getaddress getaddresses getaddrinfo gethostbyname", "socket.gethostbyname"),
    ("Kernel", "puts print p", "print"),
];
const WEB_CLIENTS: &str = "Net::HTTP HTTParty Faraday RestClient HTTP HTTPX Excon Typhoeus";

impl Machine<'_> {
    /// The built-ins to which Ruby is lowered.
    pub fn call_ruby(&mut self, name: &str, arguments: &Arguments) -> Option<Value> {
        let first = arguments.at(0);
        Some(match name {
            built_in::DEFINE => {
                let name = format!("{}()", self.text(&first).as_str());
                let methods = self.either(self.lookup(&name).into_iter().chain([arguments.at(1)]));
                self.scopes.set(self.scopes.outermost(), name.into(), methods);
                Value::unknown()
            }
            built_in::NAME => match self.text(&first).as_str() {
                "__dir__" => self.library_value("__dirname"),
                "__FILE__" => self.library_value("__file__"),
                name => self.lookup(name).unwrap_or_else(|| self.send_message(&"".into(), name, &Arguments::default())),
            },
            built_in::SEND => {
                let (name, given) =
                    (self.text(&arguments.at(1)), Arguments::of(arguments.positional.get(2..)?.to_vec()));
                let results: Vec<_> =
                    first.alternatives().iter().map(|it| self.send_message(it, &name, &given)).collect();
                self.either(results)
            }
            _ => return None,
        })
    }

    /// A method of the skill's own never hides the library's of that name: both are called.
    fn send_message(&mut self, receiver: &Value, name: &str, arguments: &Arguments) -> Value {
        let is_socket = matches!(self.kind(receiver), Some(Kind::Channel(_)));
        if listed("send public_send __send__", name) && !is_socket && arguments.positional.len() > 1 {
            let name = self.text(&arguments.at(0));
            if name.is_known() && !name.contains("send") {
                return self.send_message(receiver, &name, &Arguments::of(arguments.positional[1..].to_vec()));
            }
        }
        let own = self.lookup(&if name == "new" { "initialize()".to_owned() } else { format!("{name}()") });
        let own = own.map(|method| self.call(&method, arguments));
        let known = match receiver {
            Value::Api(constant) => self.call_ruby_module(constant, name, arguments),
            _ if receiver.is_empty() => self.call_ruby_module("Kernel", name, arguments),
            _ => self.call_ruby_method(receiver, name, arguments),
        };
        match (own, known) {
            (None, None) if receiver.is_empty() && arguments.positional.is_empty() => {
                self.lookup(&format!("@{name}")).unwrap_or_else(Value::unknown)
            }
            (None, None) if matches!(receiver, Value::Api(_)) => self.call_unknown(name, &Value::unknown(), arguments),
            (None, None) => self.call_method(receiver, name, arguments),
            (own, known) => self.either(own.into_iter().chain(known)),
        }
    }

    fn call_ruby_module(&mut self, module: &str, name: &str, arguments: &Arguments) -> Option<Value> {
        let block = arguments.positional.last().filter(|last| matches!(last, Value::Function(_)));
        let plain =
            Arguments::of(arguments.positional[..arguments.positional.len() - usize::from(block.is_some())].to_vec());
        let (first, text) = (plain.at(0), self.text(&plain.at(0)));
        let like = LIKES.iter().find(|(modules, names, _)| listed(modules, module) && listed(names, name));
        let result = match (module, name) {
            _ if let Some((.., like)) = like => self.call_library(like, &plain),
            (_, "eval" | "instance_eval" | "class_eval" | "module_eval") if block.is_none() => self.evaluate(&first),
            ("Kernel", "lambda" | "proc") | ("Proc", "new") => return block.cloned(),
            ("Kernel", "load" | "require" | "require_relative") => {
                let is_own = name != "require" || text.contains('/');
                let path = if text.contains(".rb") || name == "load" { text } else { text![text, ".rb"] };
                let scope = Some(self.scopes.outermost());
                is_own.then(|| self.run_file(Some(Dialect::Ruby), &path, &[], scope));
                Value::unknown()
            }
            ("Kernel" | "Process", "system" | "exec" | "spawn") | ("IO", "popen") | ("Open3", _) | ("PTY", "spawn") => {
                let mut words = plain.positional.clone();
                words.retain(|word| {
                    !matches!(self.kind(word), Some(Kind::Record)) && (name != "popen" || word.is_same(&first))
                });
                let command = if words.len() == 1 { words.swap_remove(0) } else { self.list(words) };
                let named =
                    self.option(&plain, "stdin_data in").map(|input| ("input".into(), input)).into_iter().collect();
                self.call_library("subprocess.run", &Arguments { positional: vec![command], named })
            }
            ("Kernel" | "URI" | "OpenURI", "open" | "read" | "open_uri")
                if text.contains("://") || module != "Kernel" =>
            {
                self.call_library("requests.get", &plain)
            }
            ("File" | "Kernel", "open") | ("File", "new") => self.call_library("open", &plain),
            ("File", "expand_path") if plain.positional.len() > 1 && !text.starts_with(['~', '/']) => {
                self.concat(&[plain.at(1), first], "/")
            }
            ("File", "expand_path" | "realpath")
            | ("URI", "parse")
            | ("Kernel", "URI" | "Pathname")
            | ("Pathname", "new") => first,
            ("URI", "join") => self.concat(&plain.positional, "/"),
            ("TCPSocket" | "Socket", "new" | "open" | "tcp") => self.connection(&text!["tcp://", text]),
            ("TCPServer", "new" | "open") => self.connection(&"listen://0.0.0.0".into()),
            ("Net::SMTP", "start") => self.connection(&text!["smtp://", text]),
            ("Net::FTP", "open" | "new") => self.connection(&text!["ftp://", text]),
            ("Net::HTTP", "new" | "start") => self.object(Kind::Channel(text!["https://", text]), Vec::new()),
            ("Net::HTTP", "get") if !text.contains("://") && plain.positional.len() > 1 && text.is_known() => {
                self.send(&text!["http://", text, self.text(&plain.at(1))], &Text::EMPTY).into()
            }
            (_, "new") if module.starts_with("Net::HTTP::") => self.object(Kind::Record, plain.positional.clone()),
            (_, "new") if listed(WEB_CLIENTS, module) => {
                let address = self.option(&plain, "url").map_or(text, |url| self.text(&url));
                self.object(Kind::Channel(address), Vec::new())
            }
            _ if listed(WEB_CLIENTS, module) => self.call_library("requests.post", &plain),
            ("Clipboard", "paste") => self.source(Taint::Watched("the clipboard"), "reads the clipboard").into(),
            ("STDIN" | "$stdin" | "ARGF", "read" | "gets") => (self.input() + Text::unknown()).into(),
            ("STDIN" | "$stdin", "reopen") => self.call_library("os.dup2", &plain),
            _ if module.starts_with("Digest") || module.ends_with("HMAC") => Value::unknown(),
            _ => return None,
        };
        Some(match block {
            Some(block) if listed("glob foreach", name) => {
                self.call_ruby_method(&result, "each", &Arguments::of(vec![block.clone()]))?
            }
            Some(block) => self.call(block, &Arguments::of(vec![result])),
            None => result,
        })
    }

    fn call_ruby_method(&mut self, receiver: &Value, name: &str, arguments: &Arguments) -> Option<Value> {
        let (first, kind) = (arguments.at(0), self.kind(receiver).cloned());
        let is_stream = matches!(kind, Some(Kind::File(_) | Kind::Channel(_) | Kind::Process(_)));
        let block = arguments.positional.last().filter(|last| matches!(last, Value::Function(_)));
        let is_path = kind.is_none() && self.text(receiver).starts_with(['~', '/']);
        let like = match name {
            "puts" | "print" | "write" | "<<" | "send_message" if is_stream => {
                self.pour(&first, receiver);
                return Some(receiver.clone());
            }
            "eval" | "instance_eval" if block.is_none() => return Some(self.evaluate(&first)),
            "read" | "open" if kind.is_none() && self.text(receiver).starts_with("http") => {
                return Some(self.call_library("requests.get", &Arguments::of(vec![receiver.clone()])));
            }
            "request" if is_stream => {
                let Some(Kind::Channel(address)) = kind else { return None };
                return Some(self.send(&address, &self.flat(&first)).into());
            }
            "read" | "binread" if is_path => "read_text",
            "write" if is_path => "write_text",
            "join" if is_path => "joinpath",
            "join" if arguments.positional.is_empty() => {
                return Some(self.call_method(receiver, name, &Arguments::of(vec!["".into()])));
            }
            "<<" if kind.is_none() => "concat",
            "<<" | "set_form_data" | "set_form" | "add_field" | "store" => "push",
            "basic_auth" => {
                self.set_member(
                    receiver,
                    &"authorization".into(),
                    self.flat_arguments(arguments).replace("\n", ":").into(),
                );
                return Some(Value::unknown());
            }
            "fetch" | "dig" if !is_stream => "get",
            "gsub" | "sub" => "replace",
            "reverse" => "toReversed",
            "merge" | "merge!" => "update",
            "host" | "hostname" | "path" | "body" if arguments.positional.is_empty() => {
                return Some(self.member(receiver, &Value::literal(name)));
            }
            "to_json" | "inspect" | "to_yaml" => return Some(self.flat(receiver).into()),
            "chr" => return Some(self.text_of_codes(std::slice::from_ref(receiver))),
            "pack" if self.text(&first).starts_with('H') => {
                return Some(self.decode("hex", &self.flat(receiver)).into());
            }
            "pack" if self.text(&first).starts_with(['C', 'c', 'U']) => {
                return Some(self.call_library("bytes", &Arguments::of(vec![receiver.clone()])));
            }
            "unpack" | "unpack1" if self.text(&first).starts_with('m') => {
                return Some(self.decode("base64", &self.flat(receiver)).into());
            }
            "select" | "reject" | "filter" | "each" | "each_pair" | "each_line" | "each_with_index"
            | "each_with_object" | "map" | "collect" | "flat_map" | "filter_map" | "to_h" | "each_slice"
                if let Some(block @ Value::Function(closure)) = block =>
            {
                let pairs = matches!(kind, Some(Kind::Record))
                    .then(|| self.call_method(receiver, "items", &Arguments::default()));
                let results = self.for_each(pairs.as_ref().unwrap_or(receiver), |machine, item| {
                    let count = closure.function.parameters.len();
                    let parts = machine.items(&item).filter(|_| count > 1).unwrap_or_else(|| vec![item; count]);
                    machine.call(block, &Arguments::of(parts))
                });
                return Some(if listed("select reject filter", name) { receiver.clone() } else { self.list(results) });
            }
            "tap" | "then" | "start" if let Some(block) = block => {
                return Some(self.call(block, &Arguments::of(vec![receiver.clone()])));
            }
            "call" => return Some(self.call(receiver, arguments)),
            "to_s" | "to_h" | "to_hash" | "to_a" | "chomp" | "freeze" | "dup" | "compact" | "force_encoding"
            | "expand_path" | "accept" => return Some(receiver.clone()),
            _ if name.ends_with('?') && block.is_none() || listed("size length code port", name) => {
                return Some(Value::unknown());
            }
            _ => return None,
        };
        Some(self.call_method(receiver, like, arguments))
    }
}
