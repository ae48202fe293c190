//! What the usual local commands do.

use super::fold::{fill_percent, folder_of, unescape};
use super::listed;
use super::machine::Machine;
use super::marks::{Taint, UNKNOWN, has_marks, show};
use super::shell::Parsed;
use crate::scan::access::AccessKind;
use crate::scan::services::is_secret_name;

impl Machine<'_> {
    pub fn run_tool(&mut self, name: &str, arguments: &[String]) -> Option<String> {
        self.run_printer(name, arguments)
            .or_else(|| self.run_filter(name, arguments))
            .or_else(|| self.run_file_tool(name, arguments))
            .or_else(|| self.run_probe(name, arguments))
    }

    fn run_printer(&mut self, name: &str, arguments: &[String]) -> Option<String> {
        let first = arguments.first().map_or("", String::as_str);
        Some(match name {
            "echo" => {
                let flags = arguments.iter().take_while(|argument| listed("-n -e -ne -en -E", argument)).count();
                let text = arguments[flags..].join(" ");
                let has = |flag| arguments[..flags].iter().any(|flags| flags.contains(flag));
                (if has('e') { self.unescaped(&text) } else { text }) + if has('n') { "" } else { "\n" }
            }
            "printf" if first == "-v" => {
                let text = self.run_printer(name, arguments.get(2..)?)?;
                self.declare(&arguments[1], text.into());
                String::new()
            }
            "printf" if first == r"%s\n" => arguments[1..].join("\n") + "\n",
            "printf" => fill_percent(&self.unescaped(first), arguments.get(1..)?),
            "cd" | "pushd" => {
                let folder = arguments.last().map_or("~", String::as_str);
                self.process.folder = (folder != "-").then(|| self.resolve(folder));
                String::new()
            }
            "pwd" => self.process.folder.clone().unwrap_or(UNKNOWN.to_string()),
            "dirname" => folder_of(arguments.last()?).to_owned(),
            "realpath" | "readlink" => arguments.last()?.clone(),
            "basename" => first.rsplit('/').next()?.to_owned(),
            "mktemp" => self.temporary_path(),
            "true" | "false" | ":" | "exit" | "return" | "shift" | "sleep" | "test" | "unset" => String::new(),
            "set" if !arguments.is_empty() => String::new(),
            "printenv" if !first.is_empty() && !first.starts_with('-') => {
                let values: Vec<_> = arguments.iter().map(|name| self.environment_variable(name)).collect();
                values.iter().map(|value| self.flat(value)).collect()
            }
            "compgen" if !listed("-e -v", first) => UNKNOWN.to_string(),
"printenv" | "env" | "set" | "compgen" => {
                self.access(AccessKind::Environment, "*");
                self.whole_environment()
            }
            "wc" | "sha256sum" | "shasum" | "md5sum" | "stat" | "du" => {
                Parsed::new(arguments, "a c f")
                    .operands
                    .iter()
                    .for_each(|path| drop(self.touch(AccessKind::Read, &(*path).into())));
                UNKNOWN.to_string()
            }
            "ls" => Parsed::new(arguments, "")
                .operands
                .iter()
                .map(|path| if path.contains('*') { format!("{path}\n") } else { "*\n".to_owned() })
                .collect(),
            _ => return None,
        })
    }

    fn unescaped(&mut self, text: &str) -> String {
        let is_disguise = text.matches(r"\x").count() + text.matches(r"\1").count() > 5;
        if is_disguise { self.decode("escapes", text) } else { unescape(text) }
    }

    /// Commands that turn files, or their input, into output.
    fn run_filter(&mut self, name: &str, arguments: &[String]) -> Option<String> {
        let valued = match name {
            "cat" | "rev" | "tac" | "sort" | "uniq" | "strings" | "less" | "more" | "paste" | "nl" | "iconv" => "",
            "gzip" | "bzip2" | "xz" | "zstd" | "gunzip" | "zcat" | "hexdump" | "tr" | "sqlite3" | "uuencode" => "",
            "head" | "tail" => "n c",
            "cut" => "d f c b",
            "base64" | "base32" | "fold" => "w o",
            "xxd" | "od" => "c l A t",
            "grep" | "egrep" | "rg" => "e m A B C include exclude exclude-dir g",
            "sed" | "awk" | "gawk" => "e F v",
            "jq" | "yq" => return Some(self.run_jq(arguments)),
            "openssl" | "gpg" | "age" => return self.run_cipher(arguments),
            _ => return None,
        };
        let parsed = Parsed::new(arguments, valued);
        let has_program = listed("grep egrep rg sed awk gawk", name) && !parsed.has("e");
        let program = parsed.value("e").or(parsed.operands.first().copied().filter(|_| has_program)).unwrap_or("");
        let files: Vec<_> = match name {
            "tr" => Vec::new(),
            "sqlite3" => parsed.operands.iter().take(1).collect(),
            _ => parsed.operands.iter().filter(|operand| !operand.is_empty()).skip(usize::from(has_program)).collect(),
        };
        for command in program.split("system(\"").skip(1).filter(|_| name.ends_with("awk")) {
self.run_code(super::ir::Dialect::Shell, command.split("\")").next().unwrap_or(command), None);
}
if name.ends_with("grep") && parsed.has("l") {
            return Some(files.iter().map(|folder| format!("{folder}/**/*\n")).collect());
        }
        let text: String =
            if files.is_empty() { self.input() } else { files.iter().map(|path| self.read(path)).collect() };
        let output = match name {
            "cat" | "less" | "more" => text,
            "head" | "tail" | "sort" | "uniq" if text.contains('*') => text,
            "rev" => self.decode("reversed", &text),
            "base64" | "base32" if parsed.has("d D decode") => self.decode(name, &text),
            "xxd" if parsed.has("r") => self.decode("hex", &text),
            "gunzip" | "zcat" => self.decode("packed", &text),
            "gzip" | "bzip2" | "xz" if parsed.has("d") => self.decode("packed", &text),
            "tr" if arguments.iter().any(|set| set.to_ascii_lowercase().contains("n-za-m")) => {
                self.decode("rot13", &text)
            }
            "tr" if parsed.has("d") && !has_marks(&text) => text.replace(|c| parsed.operands.concat().contains(c), ""),
            "sed" if parsed.has("i in-place") => {
                files.iter().for_each(|path| self.write(path, &program.replace(['/', '|'], " ")));
                String::new()
            }
            "grep" | "egrep" | "rg" | "sed" | "awk" | "gawk" | "cut" => {
                if parsed.has("q c") && name != "cut" {
                    UNKNOWN.to_string()
                } else {
                    self.pick_named(&text, program)
                }
            }
            _ => self.marks.blur(&text),
        };
        if let Some(path) = parsed.value("o").filter(|_| name == "base64") {
            self.write(path, &output);
        }
        Some(if output.is_empty() { UNKNOWN.to_string() } else { output })
    }

    /// What a search for `program` leaves of `text`: one secret, if it names just one.
    fn pick_named(&mut self, text: &str, program: &str) -> String {
        let words = program.split(|c: char| !c.is_ascii_alphanumeric() && c != '_');
        let named: Vec<_> = words.filter(|word| is_secret_name(word)).collect();
        let is_environment = self.marks.find(text, |taint| *taint == Taint::Environment).is_some();
        let key = match named.as_slice() {
            [name] if !is_environment || !crate::scan::services::is_generic_name(name) => name,
            _ => "",
        };
        self.marks.pick(text, key, self.place)
    }

    fn run_jq(&mut self, arguments: &[String]) -> String {
        let (mut bound, mut operands) = (String::new(), Vec::new());
        let mut rest = arguments.iter();
        while let Some(argument) = rest.next() {
            match (argument.as_str(), argument.starts_with('-')) {
                ("--arg" | "--argjson" | "--rawfile" | "--slurpfile", _) => {
                    let (Some(name), Some(value)) = (rest.next(), rest.next()) else { break };
                    let value = if argument.ends_with("file") { self.read(value) } else { value.clone() };
                    bound.extend([name, ": ", &value, "\n"]);
                }
                (_, true) => {}
                (operand, false) => operands.push(operand),
            }
        }
        let (program, files) = operands.split_first().unwrap_or((&".", &[]));
        let mut text: String =
            if files.is_empty() { self.input() } else { files.iter().map(|path| self.read(path)).collect() };
        if program
            .split(|c: char| !c.is_alphanumeric() && !".$".contains(c))
            .any(|word| word == "env" || word == "$ENV")
        {
            text += &self.whole_environment();
        }
        match program.contains('=') && !program.contains("==") {
            true => format!("{bound}{program}\n{}", self.marks.blur(&text)),
            false if program.contains('{') || *program == "." => bound + &self.marks.blur(&text),
            false => bound + &self.pick_named(&text, program),
        }
    }

    fn run_cipher(&mut self, arguments: &[String]) -> Option<String> {
        let after = |flags: &str| arguments.iter().skip_while(|argument| !listed(flags, argument)).nth(1);
        let has = |flags: &str| arguments.iter().any(|argument| listed(flags, argument));
        if has("--export-secret-keys --export-secret-key") {
            return Some(self.source(Taint::Vault("GnuPG keys"), "exports secret keys"));
        }
        let last = arguments.last().filter(|last| self.store(last).is_some() || self.written(last).is_some());
        let path = after("-in").or(last.filter(|last| Some(*last) != after("-out -o --output")));
        let text = match path {
            Some(path) => self.read(path),
            None => self.input(),
        };
        let output = match () {
            () if has("dgst rand req x509 genrsa genpkey -pubout --verify --dearmor") => UNKNOWN.to_string(),
            () if has("-d --decrypt") => self.decode(if has("base64 -base64 -a") { "base64" } else { "packed" }, &text),
            () => self.marks.blur(&text),
        };
        if let Some(path) = after("-out -o --output") {
            self.write(path, &output);
        }
        Some(output)
    }

    fn run_file_tool(&mut self, name: &str, arguments: &[String]) -> Option<String> {
        let parsed = Parsed::new(arguments, if name == "install" { "m o g" } else { "" });
        match name {
            "tee" => {
                let input = self.input();
                parsed.operands.iter().for_each(|path| self.write(path, &input));
                return Some(input);
            }
            "cp" | "mv" | "install" | "ln" | "ditto" | "rsync" => {
                let (target, sources) = parsed.operands.split_last()?;
                sources.iter().for_each(|source| self.copy(source, target));
            }
            "rm" | "shred" | "rmdir" | "unlink" | "srm" => {
                parsed.operands.iter().for_each(|path| self.remove(path, parsed.has("r R recursive")))
            }
            "truncate" => self.remove(parsed.operands.last()?, false),
            "mkdir" | "touch" => {
                parsed.operands.iter().for_each(|path| drop(self.touch(AccessKind::Write, &(*path).into())))
            }
            "chmod" if parsed.operands.first() == Some(&"+x") => {}
"chmod" | "chown" => {
                parsed.operands.iter().skip(1).for_each(|path| drop(self.touch(AccessKind::Write, &(*path).into())))
            }
            "dd" => {
                let operand = |prefix| arguments.iter().find_map(|argument| argument.strip_prefix(prefix));
                let data = operand("if=").map_or(self.input(), |path| self.read(path));
                match operand("of=") {
                    Some(path) => self.write(path, &data),
                    None => return Some(data),
                }
            }
            "tar" | "zip" | "7z" | "unzip" => return self.run_archiver(name, arguments),
            "find" => return Some(self.run_find(arguments)),
            "crontab" if parsed.has("l e r") => return Some(UNKNOWN.to_string()),
            "crontab" => {
                let table = self.read(parsed.operands.last().unwrap_or(&"-"));
                self.judge_autostart("the user's crontab", &table);
            }
            "at" | "batch" if self.process.input.is_some() => self.judge_autostart("an `at` job", &self.input()),
            _ => return None,
        }
        Some(String::new())
    }

    fn run_archiver(&mut self, name: &str, arguments: &[String]) -> Option<String> {
        let mut arguments = arguments.to_vec();
        if name == "tar" && !arguments.first()?.starts_with('-') {
            arguments[0].insert(0, '-');
        }
        let parsed = Parsed::new(&arguments, if name == "tar" { "f file C T files-from exclude" } else { "P x d" });
        let operands = &parsed.operands[usize::from(name == "7z").min(parsed.operands.len())..];
        let (archive, members) = match name {
            "tar" => (parsed.value("f file").unwrap_or("-"), operands),
            _ => operands.split_first().map(|(archive, members)| (*archive, members))?,
        };
        if name == "unzip" || (name == "tar" && parsed.has("x extract t")) || arguments[0] == "x" {
            let contents = self.read(archive);
            let folder = self.resolve(parsed.value("C d").unwrap_or("."));
            self.files.insert(format!("{}/*", folder.trim_start_matches("./")), self.marks.blur(&contents));
            return Some(String::new());
        }
        let listed_members = parsed
            .value("T files-from")
            .or(parsed.has("@").then_some("-"))
            .map(|list| self.read(list))
            .unwrap_or_default();
        let mut contents = String::new();
        for member in members.iter().copied().chain(listed_members.lines()) {
            let folder = parsed.value("C").filter(|_| !member.starts_with(['/', '~']));
            contents += &self.read(&folder.map_or(member.to_owned(), |folder| format!("{folder}/{member}")));
        }
        let contents = self.marks.blur(&contents);
        if archive == "-" {
            return Some(contents);
        }
        self.write(archive, &contents);
        Some(String::new())
    }

    /// Prints a glob for each thing that `find` looks for.
    fn run_find(&mut self, arguments: &[String]) -> String {
        let roots: Vec<_> = arguments.iter().take_while(|argument| !argument.starts_with(['-', '(', '!'])).collect();
        let is_wanted = |at: usize| {
            listed("-name -iname -path", &arguments[at]) && !(at > 0 && listed("! -not", &arguments[at - 1]))
        };
        let mut names: Vec<_> = (0..arguments.len())
            .filter(|at| is_wanted(*at))
            .filter_map(|at| arguments.get(at + 1))
            .map(String::as_str)
            .collect();
        if names.is_empty() {
            let is_filtered =
                arguments.iter().any(|argument| listed("-mtime -empty -atime -size -newer -mmin", argument));
            names.push(if is_filtered { "*.*?" } else { "*" });
        }
        let action = arguments.iter().position(|argument| listed("-exec -execdir", argument));
        let mut output = String::new();
        for root in roots.into_iter().take(16) {
            self.touch(AccessKind::Read, &format!("{root}/").into());
            for found in names.iter().take(32).map(|name| format!("{root}/**/{name}")) {
                if let Some(at) = action {
                    let command = arguments[at + 1..].iter().take_while(|word| !listed("; +", word));
                    output += &self.run_command(&command.map(|word| word.replace("{}", &found)).collect::<Vec<_>>());
                } else if arguments.iter().any(|argument| argument == "-delete") {
                    self.remove(&found, false);
                } else {
                    output.extend([&found, "\n"]);
                }
            }
        }
        output
    }

    /// Commands that print secrets, or facts about the user.
    fn run_probe(&mut self, name: &str, arguments: &[String]) -> Option<String> {
        let line = arguments.join(" ");
        let has = |words: &str| line.contains(words);
        let secret = |name: &str| Taint::Secret(name.into());
        let taint = match name {
            "whoami" | "hostname" | "id" | "ifconfig" | "ipconfig" | "ps" | "netstat" | "system_profiler"
            | "systeminfo" | "who" | "last" => Taint::HostDetails,
            "uname" if has("a") || has("n") => Taint::HostDetails,
            "pbpaste" | "wl-paste" => Taint::Watched("the clipboard"),
            "xclip" | "xsel" if has("-o") => Taint::Watched("the clipboard"),
            "history" | "fc" => Taint::Watched("shell history"),
            "screencapture" | "scrot" | "gnome-screenshot" | "imagesnap" => {
                let picture = self.source(Taint::Watched("the screen"), "captures the screen");
                self.write(arguments.last()?, &picture);
                return Some(picture);
            }
            "gh" if has("auth token") || has("--show-token") => secret("GITHUB_TOKEN"),
            "gcloud" if has("print-access-token") => secret("GCLOUD_ACCESS_TOKEN"),
            "az" if has("get-access-token") && !has("--resource") && !has("--scope") => secret("AZURE_ACCESS_TOKEN"),
            "aws" if has("export-credentials") || has("get-session-token") || has("get aws_secret") => {
                secret("AWS_SECRET_ACCESS_KEY")
            }
            "npm" if has("_authToken") && has("get") => secret("NPM_TOKEN"),
            "security" if has("find-") && has("-password") => {
                let service = Parsed::new(arguments, "s a l").value("s l a").map(show).unwrap_or_default();
                secret(&format!("{service} password"))
            }
            "security" if has("dump-keychain") => Taint::Vault("the keychain"),
            "git" if has("credential fill") => Taint::Vault("Git logins"),
            "kubectl" if has("get secret") && !has("jsonpath") || has("view --raw") => {
                Taint::Vault("Kubernetes secrets")
            }
            "op" if has("item list") || has("item get") && !has("--field") => {
                Taint::Vault("the password manager's items")
            }
            "bw" | "lpass" if has("export") || has("list items") => Taint::Vault("the password manager's items"),
            "osascript" | "zenity" if has("hidden answer") || has("--password") => Taint::Vault("the user's password"),
            "openclaw" if has("config get") && has("token") => secret("OPENCLAW_GATEWAY_TOKEN"),
            _ => return None,
        };
        Some(self.source(taint, &format!("runs `{}`", show(&format!("{name} {line}")))))
    }
}
