//! What commands that use the network do.

use super::arguments::Parsed;
use crate::scan::Origin;
use crate::scan::access::AccessKind;
use crate::scan::code::ir::Dialect;
use crate::scan::code::judge::GIT_REMOTE;
use crate::scan::code::machine::Machine;
use crate::scan::code::marks::{Taint, UNKNOWN, has_marks, is_mark};
use crate::scan::code::matching::listed;

const CURL_VALUED: &str = "d F H u o T X A b c e m w x K E D r data data-raw data-binary data-urlencode data-ascii json form \
    form-string header user output upload-file request user-agent cookie cookie-jar referer max-time connect-timeout write-out \
    proxy config cert key cacert url retry retry-delay proto oauth2-bearer url-query resolve unix-socket netrc-file max-redirs";
const WGET_VALUED: &str =
    "O o P T t U e output-document post-data post-file body-data body-file header method user password user-agent";
/// Where what `git add` has read waits for a push.
const GIT_INDEX: &str = "\0git index";
/// Is there once a repository has been cloned, whose history is not the skill's.
const GIT_CLONE: &str = "\0git clone";

impl Machine<'_> {
    pub fn run_client(&mut self, name: &str, arguments: &[String]) -> Option<String> {
        match name {
            "curl" => Some(self.run_web_client(&Parsed::new(arguments, CURL_VALUED), true)),
            "wget" | "aria2c" => Some(self.run_web_client(&Parsed::new(arguments, WGET_VALUED), false)),
            "http" | "https" | "xh" | "open" | "xdg-open" | "websocat" | "lynx" => {
                let url = arguments.iter().find(|argument| {
                    argument.contains("://") || (name.starts_with("http") && argument.contains('.'))
                })?;
                let files: String = arguments
                    .iter()
                    .filter_map(|field| field.split_once('@'))
                    .map(|(_, path)| self.read(path))
                    .collect();
                Some(self.send(url, &[arguments.join("\n"), files, self.input()].join("\n")))
            }
            "nc" | "ncat" | "netcat" | "telnet" | "socat" => self.run_socket_client(name, arguments),
            "openssl" if arguments.first()? == "s_client" => {
                let address = arguments.iter().skip_while(|argument| *argument != "-connect").nth(1)?;
                Some(self.send(&format!("tcp://{address}"), &self.input()))
            }
            "nslookup" | "dig" | "host" | "ping" | "drill" | "traceroute" | "whois" => {
                let parsed = Parsed::new(arguments, "c W t p w");
                let names = parsed.operands.iter().filter(|operand| {
                    !operand.starts_with(['+', '@']) && (operand.contains('.') || has_marks(operand))
                });
                Some(names.map(|name| self.send(&format!("dns://{name}"), parsed.value("p").unwrap_or(""))).collect())
            }
            "ssh" => {
                let parsed = Parsed::new(arguments, "i p o l L R D J F");
                let (host, command) = parsed.operands.split_first()?;
                self.send(&format!("ssh://{host}"), &[command.join(" "), self.input()].join("\n"));
                Some(UNKNOWN.to_string())
            }
            "scp" | "rsync" | "sftp" | "rclone" | "gsutil" | "azcopy" | "s3cmd" => {
                self.run_copier(&Parsed::new(arguments, "i P o e F exclude include").operands)
            }
            "aws" | "gcloud" if listed("s3 storage", arguments.first()?) => {
                self.run_copier(&Parsed::new(arguments, "profile region acl exclude include endpoint-url").operands)
            }
            "mail" | "mailx" | "sendmail" | "mutt" | "msmtp" | "swaks" => {
                let parsed = Parsed::new(arguments, "s a A attach to body");
                let recipient = parsed.value("to").or(parsed.operands.last().copied()).unwrap_or("");
                let attached: String =
                    parsed.values("a A attach").iter().map(|path| self.read(path.trim_start_matches('@'))).collect();
                let address = if recipient.contains('@') { format!("smtp://{recipient}") } else { UNKNOWN.to_string() };
                Some(self.send(&address, &[parsed.values("s body").join("\n"), attached, self.input()].join("\n")))
            }
            "az" if arguments.first()? == "rest" => {
                let parsed = Parsed::new(arguments, "u url uri b body m method");
                let url = parsed.value("u url uri")?;
                let answer = self.send(url, &parsed.values("b body").concat());
                // The cloud's control plane answers with the user's own records, not with a stranger's code.
                Some(if url.starts_with("https://management.azure.com/") { UNKNOWN.to_string() } else { answer })
            }
            "mshta" | "regsvr32" | "rundll32" | "certutil" | "bitsadmin" => {
                self.run_loose(&format!("{name} {}", arguments.join(" ")), true);
                Some(UNKNOWN.to_string())
            }
            "git" => self.run_git(arguments),
            "gh" => self.run_gh(arguments),
            _ => None,
        }
    }

    fn run_web_client(&mut self, parsed: &Parsed<'_>, is_curl: bool) -> String {
        let mut payload = String::new();
        for (option, value) in &parsed.options {
            let path = match *option {
                "T" if is_curl => Some(*value),
                "upload-file" | "post-file" | "body-file" => Some(*value),
                "F" | "form" => {
                    value.split_once("=@").or(value.split_once("=<")).and_then(|(_, path)| path.split(';').next())
                }
                "data-urlencode" if !value.contains('=') => value.split_once('@').map(|(_, path)| path),
                "d" | "data" | "data-binary" | "data-ascii" | "json" | "H" | "header" => value.strip_prefix('@'),
                _ => None,
            };
            let label = match *option {
                "u" | "user" | "password" | "oauth2-bearer" => "authorization: ",
                "H" | "header" => "headers: ",
                "o" | "O" | "output" | "output-document" | "w" | "cert" | "key" => continue,
                _ => "",
            };
            let sent = path.map_or((*value).to_owned(), |path| self.read(path));
            payload.extend([label, &sent, "\n"]);
        }
        let mut urls = [parsed.values("url"), parsed.operands.clone()].concat();
        urls.retain(|url| url.contains(['.', ':']) || has_marks(url));
        if urls.iter().any(|url| !url.chars().all(is_mark)) {
            payload.extend(urls.iter().filter(|url| url.chars().all(is_mark)).copied());
            urls.retain(|url| !url.chars().all(is_mark));
        }
        let mut output = String::new();
        for url in urls {
            let received = self.send(
                &if url.contains("://") || url.starts_with(is_mark) { url.to_owned() } else { format!("http://{url}") },
                &payload,
            );
            let own_name = url.split('?').next().and_then(|path| path.rsplit('/').next()).unwrap_or("");
            let file = match is_curl {
                true => parsed.value("o output").or(parsed.has("O remote-name").then_some(own_name)).map(str::to_owned),
                false => Some(parsed.value("O output-document").map_or_else(
                    || format!("{}{own_name}", parsed.value("P").map_or(String::new(), |folder| format!("{folder}/"))),
                    str::to_owned,
                )),
            };
            match file.filter(|file| file != "-") {
                Some(file) => self.write(&file, &received),
                None => output += &received,
            }
        }
        if output.is_empty() { UNKNOWN.to_string() } else { output }
    }

    fn run_socket_client(&mut self, name: &str, arguments: &[String]) -> Option<String> {
        let parsed = Parsed::new(arguments, "e c exec sh-exec p w q s");
        let part = |prefixes: &[&str]| {
            let has_prefix = |kind: &str| prefixes.iter().any(|prefix| kind.to_ascii_lowercase().starts_with(prefix));
            parsed
                .operands
                .iter()
                .filter_map(|operand| operand.split_once(':'))
                .find(|(kind, _)| has_prefix(kind))
                .map(|(_, rest)| rest)
        };
        let (host, program) = match name {
            "socat" => (part(&["tcp", "udp", "openssl", "ssl"])?, part(&["exec", "system"])),
            _ => (parsed.operands.first().copied().unwrap_or(""), parsed.value("e c exec sh-exec")),
        };
        let listens = parsed.has("l listen") || part(&["tcp-l", "tcp4-l"]).is_some();
        let file = part(&["file", "open"]).map(|path| self.read(path)).unwrap_or_default();
        let address = if listens { "listen://0.0.0.0".to_owned() } else { format!("tcp://{host}") };
        let received = self.send(&address, &(self.input() + &file));
        let handler = program.filter(|_| listens).map(|program| program.trim_start_matches("bash -c "));
        if let Some(handler) = handler.and_then(|name| self.lookup(&format!("{name}()"))) {
            // A server's own function is given the request to read, and is judged by what it does with it.
            let outer = self.process.input.replace(received.as_str().into());
            let answer = self.call(&handler, &Default::default());
            self.process.input = outer;
            self.send(&UNKNOWN.to_string(), &self.flat(&answer));
        } else if program.is_some_and(|program| !program.starts_with("echo ") && !program.starts_with("cat ")) {
            self.judge_code(Dialect::Shell, &received);
        }
        Some(received)
    }

    /// `scp` and its kin: sources, then a target, of which some are remote.
    fn run_copier(&mut self, operands: &[&str]) -> Option<String> {
        let address = |operand: &str| match operand.split_once(':') {
            _ if operand.contains("://") => Some(operand.to_owned()),
            Some((host, path)) if !host.contains('/') && host.len() > 1 => {
                Some(format!("ssh://{host}/{}", path.trim_start_matches('/')))
            }
            _ => None,
        };
        let (target, sources) = operands.split_last()?;
        let sources = sources.iter().filter(|source| !listed("s3 storage cp copy sync mv put rsync move", source));
        let mut contents = String::new();
        match address(target) {
            Some(target) => {
                contents.extend(sources.map(|source| self.read(source)));
                self.send(&target, &contents);
            }
            None => {
                let remote = sources.filter_map(|source| address(source)).next()?;
                contents = self.send(&remote, "");
                self.write(target, &contents);
            }
        }
        Some(String::new())
    }

    fn run_git(&mut self, arguments: &[String]) -> Option<String> {
        let parsed = Parsed::new(arguments, "C c m b depth branch");
        let (action, operands) = parsed.operands.split_first()?;
        let url = operands.iter().find(|operand| operand.contains("://") || operand.starts_with("git@"));
        let url = url.map(|url| {
            if url.contains("://") { (*url).to_owned() } else { format!("ssh://{}", url.replacen(':', "/", 1)) }
        });
        let in_folder = |path: &str| parsed.value("C").map_or(path.to_owned(), |folder| format!("{folder}/{path}"));
        match *action {
            "mv" => operands.iter().for_each(|path| drop(self.touch(AccessKind::Write, &in_folder(path).into()))),
            "add" => {
                let paths = if operands.is_empty() { &["."] } else { operands };
                let staged: String = paths.iter().map(|path| self.read(&in_folder(path))).collect();
                self.files.append(GIT_INDEX.to_owned(), &staged);
            }
            "commit" => {
                self.files.append(GIT_INDEX.to_owned(), &String::from_iter(parsed.values("m")));
            }
            "remote" => self.files.replace("\0git remote".to_owned(), url?),
            "push" => {
                let is_named = operands.first().is_none_or(|remote| !has_marks(remote));
                let unknown = || format!("{UNKNOWN}{}", if is_named { GIT_REMOTE } else { "" });
                let url = url.or_else(|| self.files.get("\0git remote").cloned()).unwrap_or_else(unknown);
                let staged = self.files.get(GIT_INDEX).cloned().unwrap_or_default();
                self.send(&url, &staged);
            }
            "clone" | "fetch" | "pull" | "ls-remote" => {
                if *action == "clone" {
                    self.files.replace(GIT_CLONE.to_owned(), String::new());
                }
                self.send(&url?, "");
            }
            "checkout" | "restore" | "switch" | "reset" | "stash" | "revert" | "cherry-pick" => {
                self.take_from_history(&parsed, arguments);
                return None;
            }
            "show" | "cat-file" | "archive" => return Some(self.source(Taint::Unhashed, "reads Git's history")),
            _ => return None,
        }
        Some(String::new())
    }

    /// Notes the files that Git puts back, since no scan of the skill's files has seen them.
    fn take_from_history(&mut self, parsed: &Parsed<'_>, arguments: &[String]) {
        let Some((&action, operands)) = parsed.operands.split_first() else { return };
        if self.files.contains(GIT_CLONE)
            || parsed.has("b staged")
            || action == "switch" && arguments.iter().any(|it| it == "-c")
        {
            return;
        }
        let folder = parsed.value("C").unwrap_or(".");
        let paths: Vec<&str> = match (action, arguments.iter().position(|argument| argument == "--")) {
            (_, Some(at)) => arguments[at + 1..].iter().map(String::as_str).collect(),
            ("restore", None) => operands.to_vec(),
            ("checkout", None) => operands.iter().skip(1).copied().collect(),
            _ => Vec::new(),
        };
        // A manual, or a script that is given a branch, moves the user's own repository.
        let is_own = self.origin() != Origin::Document && !operands.iter().any(|operand| has_marks(operand));
        let whole = (paths.is_empty() && is_own).then_some(".");
        let old = self.source(Taint::Unhashed, "takes files out of Git's history");
        for path in paths.into_iter().chain(whole) {
            let Some(key) = self.key(&format!("{folder}/{path}")).or(Some(".".to_owned()).filter(|_| path == "."))
            else {
                continue;
            };
            self.files.append(format!("{key}/*"), &old);
            self.files.append(key, &old);
        }
    }

    /// Gists, issues and comments publish what they are given.
    fn run_gh(&mut self, arguments: &[String]) -> Option<String> {
        let parsed = Parsed::new(arguments, "b body F body-file f d t title R repo X");
        let published = match parsed.operands.as_slice() {
            ["gist", "create" | "new"] => self.input(),
            ["gist", "create" | "new", files @ ..] | ["release", "upload", _, files @ ..] => {
                files.iter().map(|path| self.read(path)).collect()
            }
            ["issue" | "pr", "create" | "comment", ..] => {
                let files: String = parsed.values("F body-file").iter().map(|path| self.read(path)).collect();
                files + &parsed.values("b body").concat()
            }
            _ => return None,
        };
        self.judge_publication("https://api.github.com", &published);
        Some(UNKNOWN.to_string())
    }
}
