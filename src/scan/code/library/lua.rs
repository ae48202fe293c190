//! What Lua's library and LuaSocket do.

use crate::scan::code::fold::fill_percent;
use crate::scan::code::ir::Dialect;
use crate::scan::code::machine::Machine;
use crate::scan::code::text::{Text, text};
use crate::scan::code::value::{Arguments, Kind, Value};

impl Machine<'_> {
    pub fn call_lua(&mut self, name: &str, arguments: &Arguments) -> Option<Value> {
        let (first, second) = (arguments.at(0), arguments.at(1));
        let rest = Arguments::of(arguments.positional.iter().skip(1).cloned().collect());
        Some(match name.trim_start_matches("_G.") {
            "require" => {
                let module = self.text(&first);
                let own =
                    self.find_unit(&module.replace(".", "/"), &[".lua"]).filter(|unit| *unit != self.frame.place.unit);
                own.into_iter().for_each(|unit| drop(self.load(unit)));
                Value::Api(module.as_str().into())
            }
            "load" | "loadstring" => self.evaluate(&first),
            "dofile" | "loadfile" => self.run_file(Some(Dialect::Lua), &self.text(&first), &[], None)?,
            "pcall" | "xpcall" => self.call(&first, &rest),
            "assert"
            | "tostring"
            | "ltn12.source.string"
            | "ltn12.source.file"
            | "ltn12.sink.table"
            | "ltn12.sink.file"
            | "vim.fn.expand"
            | "table.unpack"
            | "unpack" => first,
            "pairs" | "ipairs" if matches!(self.kind(&first), Some(Kind::Record)) => {
                self.call_method(&first, "values", &rest)
            }
            "pairs" | "ipairs" => first,
            "os.execute" | "io.popen" | "vim.fn.system" | "vim.system" | "vim.fn.jobstart" => {
                self.call_library("subprocess.run", &Arguments::of(vec![first]))
            }
            "io.lines" | "vim.fn.readfile" => self.read_value(&first),
            "os.tmpname" => self.temporary_path().into(),
            "table.insert" => self.call_method(&first, "push", &rest),
            "table.concat" => {
                let glue = if rest.positional.is_empty() { Text::EMPTY } else { self.text(&second) };
                self.items(&first).map_or(first, |items| self.joined(&items, &glue))
            }
            "string.format" => {
                let values: Vec<_> = rest.positional.iter().map(|value| self.flat(value)).collect();
                fill_percent(&self.text(&first), &values).into()
            }
            "string.char" => self.call_library("String.fromCharCode", arguments),
            "string.reverse" => self.call_method(&first, "toReversed", &rest),
            "mime.unb64" | "base64.decode" => self.call_library("atob", arguments),
            "socket.connect" => self.connection(&text!["tcp://", self.text(&first)]),
            "socket.tcp" | "socket.udp" => self.call_library("socket.socket", &Arguments::default()),
            "socket.dns.toip" => self.call_library("socket.gethostbyname", arguments),
            "socket.http.request" | "ssl.https.request" | "http.request" | "https.request" => {
                let url = self.option(arguments, "url").unwrap_or(first);
                let payload = self.flat_arguments(arguments);
                let answer = Value::from(self.texts(&url).iter().map(|url| self.send(url, &payload)).collect::<Text>());
                self.option(arguments, "sink").into_iter().for_each(|sink| self.pour(&answer, &sink));
                answer
            }
            _ => return None,
        })
    }
}
