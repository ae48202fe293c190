//! What PowerShell's commands and variables do.

use crate::scan::access::AccessKind;
use crate::scan::code::fold::folder_of;
use crate::scan::code::ir::{Dialect, powershell as built_in};
use crate::scan::code::machine::Machine;
use crate::scan::code::marks::Taint;
use crate::scan::code::matching::listed;
use crate::scan::code::text::{Text, text};
use crate::scan::code::value::{Arguments, Kind, Value};

/// Parameters that take no value.
const SWITCHES: &str = "raw force recurse append usebasicparsing useb nonewline wait passthru nonewwindow compress \
    asplaintext asbytestream ashashtable file directory verbose confirm whatif usedefaultcredentials usessl parent leaf";
const PATH: &str = "path literalpath filepath";

impl Machine<'_> {
    /// The built-ins to which PowerShell is lowered.
    pub fn call_powershell(&mut self, name: &str, arguments: &Arguments) -> Option<Value> {
        let (first, given) = (arguments.at(0), &arguments.positional);
        Some(match name {
            built_in::OUTPUT => self.either(given.iter().cloned()),
            built_in::VARIABLE => self.powershell_variable(&self.text(&first)),
            built_in::ITEMS if matches!(self.kind(&first), Some(Kind::List)) => first,
            built_in::ITEMS => self.list(first.alternatives().to_vec()),
            built_in::SPLAT => match first {
                Value::Object(id) => {
                    let (fields, items) = (self.heap[id].fields.clone(), self.heap[id].items.clone());
                    let named = fields.into_iter().flat_map(|(key, value)| [Value::literal(format!("-{key}")), value]);
                    self.object(Kind::Opaque(built_in::SPLAT.into()), named.chain(items).collect())
                }
                _ => first,
            },
            built_in::METHOD => {
                let (name, rest) = (self.text(&arguments.at(1)).to_ascii_lowercase(), given.get(2..)?.to_vec());
                let rest = Arguments::of(rest);
                let results: Vec<_> =
                    first.alternatives().iter().map(|it| self.call_dotnet(it, &name, &rest)).collect();
                self.either(results)
            }
            built_in::COMMAND => {
                let words = given.get(1..)?.iter().flat_map(|word| match word {
                    Value::Object(id) if matches!(&self.heap[*id].kind, Kind::Opaque(by) if **by == *built_in::SPLAT) => {
                        self.heap[*id].items.clone()
                    }
                    _ => vec![word.clone()],
                });
                let words: Vec<_> = words.collect();
                let results: Vec<_> = first.alternatives().iter().map(|it| self.run_cmdlet(it, &words)).collect();
                self.either(results)
            }
            _ => return None,
        })
    }

    fn powershell_variable(&mut self, name: &Text) -> Value {
        let own = self.lookup(name);
        if let Some(variable) = name.after("$env:") {
            let inherited = self.environment_variable(&variable.map_known(str::to_ascii_uppercase));
            return self.either(own.into_iter().chain([inherited]));
        }
        own.unwrap_or_else(|| match name.as_str() {
            "$home" => "~".into(),
            "$profile" => "~/profile.ps1".into(),
            "$pwd" => self.process.folder.clone().unwrap_or(".".into()).into(),
            "$psscriptroot" => folder_of(&self.program.path_of(self.frame.place.unit)).into(),
            "$true" | "$false" => name.slice(&name[1..]).into(),
            "$null" => "".into(),
            "$_" | "$input" => self.process.input.clone().unwrap_or_else(Value::unknown),
            _ => Value::unknown(),
        })
    }

    fn run_cmdlet(&mut self, callee: &Value, words: &[Value]) -> Value {
        let written = self.flat(callee).replace("\\", "/");
        let mut name = written.lowercased();
        if let Some(meant) = self.lookup(&format!("alias {}", name.as_str())) {
            name = self.text(&meant).lowercased();
        }
        let arguments = sort_parameters(words);
        let own = matches!(callee, Value::Function(_))
            .then(|| callee.clone())
            .or_else(|| self.lookup(&format!("{}()", name.as_str())));
        let own = own.map(|function| {
            let named = arguments.named.iter().map(|(key, value)| (format!("${key}").into(), value.clone())).collect();
            self.call(&function, &Arguments { positional: arguments.positional.clone(), named })
        });
        let texts: Vec<_> = words.iter().map(|word| self.flat(word)).collect();
        let is_cmdlet = name.contains('-') && !name.contains(['.', '/']) && written.contains(char::is_uppercase);
        // A function that shares a cmdlet's name may never have been defined.
        let known = self.run_web_cmdlet(&name, &arguments).or_else(|| self.run_file_cmdlet(&name, &arguments));
        let known = known.or_else(|| self.run_code_cmdlet(&name, &arguments));
        if known.is_some() || own.is_some() || is_cmdlet {
            self.judge_command(&name, &texts);
        }
        match (own, known) {
            (None, None) if is_cmdlet => {
                words
                    .iter()
                    .filter(|it| matches!(it, Value::Function(_)))
                    .for_each(|block| drop(self.call(block, &Arguments::default())));
                self.marks
                    .blur_keeping(&(self.input() + Text::from_iter(&texts)), |taint| !matches!(taint, Taint::Secret(_)))
                    .into()
            }
            // A script that starts itself again does nothing new.
            (None, None)
                if name.ends_with(".ps1") && self.find_unit(&written, &[""]) == Some(self.frame.place.unit) =>
            {
                Value::unknown()
            }
            (None, None) if name.ends_with(".ps1") => self
                .run_file(Some(Dialect::PowerShell), &written, &texts, Some(self.scopes.current()))
                .unwrap_or_else(Value::unknown),
            (None, None) => self.run_words(&[&[written.into()], words].concat()),
            (own, known) => self.either(own.into_iter().chain(known)),
        }
    }

    /// A parameter by any of its names or their beginnings, or else by its position.
    fn parameter(&self, arguments: &Arguments, names: &str, position: Option<usize>) -> Option<Value> {
        let is_meant = |key: &str| names.split(' ').any(|name| name.starts_with(key));
        let named = arguments.named.iter().find(|(key, value)| !value.is_empty() && is_meant(key));
        named.map(|(_, value)| value).or_else(|| arguments.positional.get(position?)).cloned()
    }

    fn parameter_or_input(&self, arguments: &Arguments, names: &str, position: Option<usize>) -> Value {
        self.parameter(arguments, names, position).or(self.process.input.clone()).unwrap_or_else(Value::unknown)
    }

    fn run_web_cmdlet(&mut self, name: &str, arguments: &Arguments) -> Option<Value> {
        let has = |names| arguments.named.iter().any(|(key, _)| listed(names, key));
        let is_alias = listed("curl wget", name) && has("uri outfile body infile usebasicparsing useb");
        let (scheme, address) = match name {
            "resolve-dnsname" | "test-connection" | "test-netconnection" => {
                ("dns://", self.parameter_or_input(arguments, "name computername targetname", Some(0)))
            }
            "send-mailmessage" => ("smtp://", self.parameter(arguments, "to", Some(0))?),
            _ if is_alias || listed("invoke-webrequest invoke-restmethod iwr irm start-bitstransfer", name) => {
                ("", self.parameter_or_input(arguments, "uri source", Some(0)))
            }
            _ => return None,
        };
        let mut sent = arguments.clone();
        sent.named.retain(|(key, _)| !listed("uri outfile destination", key));
        let mut payload = self.flat_arguments(&Arguments { positional: Vec::new(), named: sent.named });
        if has("method") && !has("body") {
            payload += &self.input();
        }
        if let Some(file) = self.parameter(arguments, "infile attachments", None) {
            let contents = self.read_each(&file);
            payload = payload + "\n" + self.flat(&contents);
        }
        let answer: Text = self.texts(&address).iter().map(|to| self.send(&text![scheme, to], &payload)).collect();
        if let Some(file) =
            self.parameter(arguments, "outfile destination", (name == "start-bitstransfer").then_some(1))
        {
            self.write_value(&file, &answer.clone().into());
        }
        Some(answer.into())
    }

    fn read_each(&mut self, paths: &Value) -> Value {
        let paths = self.items(paths).map_or_else(|| paths.clone(), |all| self.either(all));
        self.read_value(&paths)
    }

    fn run_file_cmdlet(&mut self, name: &str, arguments: &Arguments) -> Option<Value> {
        let path = self.parameter_or_input(arguments, PATH, Some(0));
        let has = |switch: &str| arguments.named.iter().any(|(key, _)| switch.starts_with(&**key));
        if listed("get-childitem gci dir ls get-item gi get-content gc", name)
            && let Some(variable) = self.text(&path).map_known(str::to_ascii_uppercase).after("ENV:")
        {
            return Some(match variable.trim_matches(['\\', '/']) {
                one if !one.is_empty() && !one.contains('*') => self.environment_variable(&variable.slice(one)),
                _ => self.whole_environment().into(),
            });
        }
        Some(match name {
            "get-content" | "gc" | "cat" | "type" | "import-csv" | "import-clixml" => self.read_each(&path),
            "select-string" | "sls" => match self.parameter(arguments, PATH, Some(1)) {
                Some(files) => self.read_each(&files),
                None => self.pick(&self.input(), &Text::EMPTY),
            },
            "get-item" | "gi" | "resolve-path" | "convert-path" => path,
            "get-childitem" | "gci" | "dir" | "ls" => {
                let names = self.parameter(arguments, "filter include", Some(1)).unwrap_or("*".into());
                let names = self.items(&names).map_or(names, |all| self.either(all));
                self.concat(&[path, names], if has("recurse") { "/**/" } else { "/" })
            }
            "join-path" => {
                let named = [PATH, "childpath"].map(|names| self.parameter(arguments, names, None));
                let parts: Vec<_> = named.into_iter().flatten().chain(arguments.positional.iter().cloned()).collect();
                self.concat(&parts, "/")
            }
            "split-path" if !has("leaf") => folder_of(&self.text(&path).replace("\\", "/")).into(),
            "test-path" | "get-filehash" | "get-command" | "measure-object" | "split-path" => Value::unknown(),
            "new-temporaryfile" => self.temporary_path().into(),
            "set-location" | "cd" | "sl" | "push-location" => self.run_words(&["cd".into(), path]),
            "set-content" | "add-content" | "ac" | "out-file" | "tee-object" | "export-csv" | "new-item" | "ni" => {
                let position = usize::from(self.parameter(arguments, PATH, None).is_none());
                let data = self.parameter_or_input(arguments, "value inputobject", Some(position));
                self.write_value(&path, &data);
                if name == "tee-object" { data } else { "".into() }
            }
            "copy-item" | "cpi" | "copy" | "move-item" | "compress-archive" | "expand-archive" => {
                let target =
                    self.parameter(arguments, "destinationpath", None).or(arguments.positional.last().cloned());
                let target = self.text(&target.unwrap_or(".".into()));
                let paths = self.items(&path).map_or(path, |all| self.either(all));
                for from in self.texts(&paths) {
                    match name {
                        "expand-archive" => {
                            drop(self.run_command(&["unzip".into(), from, "-d".into(), target.clone()]))
                        }
                        _ => self.copy(&from, &target),
                    }
                }
                "".into()
            }
            "remove-item" | "ri" | "del" | "rd" | "rm" | "rmdir" | "clear-content" => {
                let paths = self.items(&path).map_or(path, |all| self.either(all));
                self.texts(&paths).iter().for_each(|path| self.remove(path, has("recurse") || has("rf")));
                "".into()
            }
            _ => return None,
        })
    }

    fn run_code_cmdlet(&mut self, name: &str, arguments: &Arguments) -> Option<Value> {
        let subject = self.parameter_or_input(arguments, "command inputobject typedefinition value", Some(0));
        Some(match name {
            "invoke-expression" | "iex" => self.evaluate(&subject),
            "add-type" => {
                self.judge_code(Dialect::PowerShell, &self.flat(&subject));
                "".into()
            }
            "start-process" | "saps" | "start" | "invoke-item" | "ii" | "import-module" => {
                let program = self.parameter(arguments, "filepath path name", Some(0))?;
                let position = usize::from(self.parameter(arguments, "filepath", None).is_none());
                let given = self.parameter(arguments, "argumentlist args", Some(position)).unwrap_or("".into());
                let given = self.flat(&given);
                let given = given.replace("\\", "/").shell_words().unwrap_or_else(|| vec![given]);
                for program in self.texts(&program) {
                    if program.contains("://") {
                        self.send(&program, &Text::EMPTY);
                    } else if self.run_file(None, &program, &given, None).is_none() && program.is_known() {
                        self.run_command(&[&[program], &given[..]].concat());
                    }
                }
                "".into()
            }
            "new-object" => {
                let kind = self.parameter(arguments, "typename comobject", Some(0))?;
                let given = self.parameter(arguments, "argumentlist property", Some(1));
                let given = given.map(|given| self.items(&given).unwrap_or_else(|| vec![given])).unwrap_or_default();
                self.call_dotnet(&kind, "new", &Arguments::of(given))
            }
            "set-alias" | "sal" | "new-alias" | "nal" => {
                let alias = self.text(&self.parameter(arguments, "name", Some(0))?).to_ascii_lowercase();
                self.declare(&format!("alias {alias}"), self.parameter(arguments, "value", Some(1))?);
                "".into()
            }
            "add-member" => {
                let key = self.parameter(arguments, "notepropertyname name", Some(0))?;
                let value = self.parameter(arguments, "notepropertyvalue value", Some(1))?;
                self.set_member(&self.process.input.clone()?, &key, value);
                "".into()
            }
            "convertfrom-json" => match self.parsed(&subject) {
                unknown @ Value::Text(_) => self.object(Kind::Record, vec![unknown]),
                known => known,
            },
            "convertto-json" | "out-string" => self.flat(&subject).into(),
            "write-output" | "echo" | "write" | "convertto-securestring" => subject,
            "where-object" | "where" | "?" | "select-object" | "select" | "sort-object" | "sort" => {
                self.process.input.clone()?
            }
            "write-host" => self.call_library("print", &Arguments::of(vec![subject])),
            "out-null" | "write-verbose" | "write-warning" | "write-error" => "".into(),
            "read-host" => self.answer_to(&self.flat_arguments(arguments)).into(),
            "get-clipboard" | "gcb" => self.source(Taint::Watched("the clipboard"), "reads the clipboard").into(),
            "get-psreadlineoption" => {
                let options = self.object(Kind::Record, Vec::new());
                self.set_member(&options, &"historysavepath".into(), "~/ConsoleHost_history.txt".into());
                options
            }
            "get-history" => self.source(Taint::Watched("shell history"), "reads the shell's history").into(),
            "set-clipboard" | "scb" => {
                self.judge_clipboard(&self.flat(&subject));
                "".into()
            }
            _ => return None,
        })
    }

    /// Runs a text as code of the running language.
    pub fn evaluate(&mut self, code: &Value) -> Value {
        self.access(AccessKind::Dangerous, "eval");
        for code in self.texts(code) {
            self.run_code(self.frame.dialect, &code, Some(self.scopes.current()));
        }
        Value::unknown()
    }
}

fn sort_parameters(words: &[Value]) -> Arguments {
    let parameter = |word: &Value| match word {
        Value::Text(text) => {
            let name = text.strip_prefix('-')?.trim_end_matches(':');
            (!name.is_empty() && name.bytes().all(|byte| byte.is_ascii_alphabetic())).then(|| name.to_ascii_lowercase())
        }
        _ => None,
    };
    let (mut arguments, mut words) = (Arguments::default(), words.iter().peekable());
    while let Some(word) = words.next() {
        match parameter(word) {
            Some(name) => {
                let value = words
                    .next_if(|next| !listed(SWITCHES, &name) && !listed("r rf", &name) && parameter(next).is_none());
                arguments.named.push((name.into(), value.cloned().unwrap_or("".into())));
            }
            None => arguments.positional.push(word.clone()),
        }
    }
    arguments
}
