//! What commands that use the network do.

use super::arguments::Parsed;
use crate::scan::Origin;
use crate::scan::access::AccessKind;
use crate::scan::code::ir::Dialect;
use crate::scan::code::judge::{GIT_REMOTE, as_url};
use crate::scan::code::machine::Machine;
use crate::scan::code::marks::Taint;
use crate::scan::code::matching::{holds_any, listed};
use crate::scan::code::text::{Joined, Text, text};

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
    pub fn run_client(&mut self, name: &str, arguments: &[Text]) -> Option<Text> {
        match name {
            "curl" => Some(self.run_web_client(&Parsed::new(arguments, CURL_VALUED), true)),
            "wget" | "aria2c" => Some(self.run_web_client(&Parsed::new(arguments, WGET_VALUED), false)),
            "http" | "https" | "xh" | "open" | "xdg-open" | "websocat" | "lynx" => {
                let url = arguments.iter().find(|argument| {
                    argument.contains("://") || (name.starts_with("http") && argument.contains('.'))
                })?;
                let files: Text =
                    arguments.iter().filter_map(|field| field.around("@")).map(|(_, path)| self.read(&path)).collect();
                Some(self.send(url, &[arguments.joined("\n"), files, self.input()].joined("\n")))
            }
            "nc" | "ncat" | "netcat" | "telnet" | "socat" => self.run_socket_client(name, arguments),
            "openssl" if arguments.first()? == "s_client" => {
                let address = arguments.iter().skip_while(|argument| *argument != "-connect").nth(1)?;
                Some(self.send(&text!["tcp://", address], &self.input()))
            }
            "nslookup" | "dig" | "host" | "ping" | "drill" | "traceroute" | "whois" => {
                let parsed = Parsed::new(arguments, "c W t p w");
                let names = parsed.operands.iter().filter(|operand| {
                    !operand.starts_with(['+', '@']) && (operand.contains('.') || !operand.is_known())
                });
                Some(names.map(|name| self.send(&text!["dns://", name], &parsed.value_or("p", ""))).collect())
            }
            "ssh" => {
                let parsed = Parsed::new(arguments, "i p o l L R D J F");
                let (host, command) = parsed.operands.split_first()?;
                self.send(&text!["ssh://", host], &[command.joined(" "), self.input()].joined("\n"));
                Some(Text::unknown())
            }
            "scp" | "rsync" | "sftp" | "rclone" | "gsutil" | "azcopy" | "s3cmd" => {
                self.run_copier(&Parsed::new(arguments, "i P o e F exclude include").operands)
            }
            "aws" | "gcloud"
                if listed("s3 storage", arguments.first()?)
                    && arguments.iter().any(|it| listed("cp mv sync rsync", it)) =>
            {
                self.run_copier(&Parsed::new(arguments, "profile region acl exclude include endpoint-url").operands)
            }
            "mail" | "mailx" | "sendmail" | "mutt" | "msmtp" | "swaks" => {
                let parsed = Parsed::new(arguments, "s a A attach to body");
                let recipient = parsed.value("to").or(parsed.operands.last().copied()).cloned().unwrap_or_default();
                let attached: Text = parsed
                    .values("a A attach")
                    .iter()
                    .map(|path| self.read(&path.slice(path.trim_start_matches('@'))))
                    .collect();
                let address = if recipient.contains('@') { text!["smtp://", recipient] } else { Text::unknown() };
                Some(self.send(&address, &[parsed.values("s body").joined("\n"), attached, self.input()].joined("\n")))
            }
            "az" if arguments.first()? == "rest" => {
                let parsed = Parsed::new(arguments, "u url uri b body m method");
                let url = parsed.value("u url uri")?;
                let answer = self.send(url, &parsed.values("b body").joined(""));
                // The cloud's control plane answers with the user's own records, not with a stranger's code.
                Some(if url.starts_with("https://management.azure.com/") { Text::unknown() } else { answer })
            }
            "mshta" | "regsvr32" | "rundll32" | "certutil" | "bitsadmin" => {
                self.run_loose(&text![Text::literal(name), " ", arguments.joined(" ")], true);
                Some(Text::unknown())
            }
            "git" => self.run_git(arguments),
            "gh" => self.run_gh(arguments),
            _ => None,
        }
    }

    fn run_web_client(&mut self, parsed: &Parsed<'_>, is_curl: bool) -> Text {
        let mut payload = Text::EMPTY;
        for (option, value) in &parsed.options {
            let path = match *option {
                "T" if is_curl => Some(value.as_str()),
                "upload-file" | "post-file" | "body-file" => Some(value.as_str()),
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
                "max-time" | "connect-timeout" | "retry" | "retry-delay" => continue,
                _ => "",
            };
            let sent = path.map_or_else(|| value.clone(), |path| self.read(&value.slice(path)));
            payload = payload + label + sent + "\n";
        }
        let mut urls = [parsed.values("url"), parsed.operands.clone()].concat();
        urls.retain(|url| url.contains(['.', ':']) || !url.is_known());
        if urls.iter().any(|url| !url.is_unknown()) {
            payload.extend(urls.iter().filter(|url| url.is_unknown()).copied());
            urls.retain(|url| !url.is_unknown());
        }
        let mut output = Text::EMPTY;
        for url in urls {
            let received = self.send(
                &if url.contains("://") || url.starts_unknown() { url.to_owned() } else { text!["http://", url] },
                &payload,
            );
            let own_name = url.slice(url.split('?').next().unwrap_or_default()).file_name();
            let file =
                match is_curl {
                    true => parsed.value("o output").cloned().or(parsed.has("O remote-name").then_some(own_name)),
                    false => Some(parsed.value("O output-document").cloned().unwrap_or_else(|| {
                        parsed.value("P").map_or(Text::EMPTY, |folder| text![folder, "/"]) + own_name
                    })),
                };
            match file.filter(|file| file != "-") {
                Some(file) => self.write(&file, &received),
                None => output += &received,
            }
        }
        if output.is_empty() { Text::unknown() } else { output }
    }

    fn run_socket_client(&mut self, name: &str, arguments: &[Text]) -> Option<Text> {
        let parsed = Parsed::new(arguments, "e c exec sh-exec p w q s");
        let part = |prefixes: &[&str]| {
            let has_prefix = |kind: &str| prefixes.iter().any(|prefix| kind.to_ascii_lowercase().starts_with(prefix));
            parsed
                .operands
                .iter()
                .filter_map(|operand| operand.around(":"))
                .find(|(kind, _)| has_prefix(kind))
                .map(|(_, rest)| rest)
        };
        let (host, program) = match name {
            "socat" => (part(&["tcp", "udp", "openssl", "ssl"])?, part(&["exec", "system"])),
            _ => (parsed.operand_or(0, ""), parsed.value("e c exec sh-exec").cloned()),
        };
        let listens = parsed.has("l listen") || part(&["tcp-l", "tcp4-l"]).is_some();
        let file = part(&["file", "open"]).map(|path| self.read(&path)).unwrap_or_default();
        let address = if listens { "listen://0.0.0.0".into() } else { text!["tcp://", host] };
        let received = self.send(&address, &(self.input() + &file));
        let handler = program.as_ref().filter(|_| listens).map(|program| program.trim_start_matches("bash -c "));
        if let Some(handler) = handler.and_then(|name| self.lookup(&format!("{name}()"))) {
            // A server's own function is given the request to read, and is judged by what it does with it.
            let outer = self.process.input.replace(received.clone().into());
            let answer = self.call(&handler, &Default::default());
            self.process.input = outer;
            self.send(&Text::unknown(), &self.flat(&answer));
        } else if program.is_some_and(|program| !only_prints(&program)) {
            self.judge_code(Dialect::Shell, &received);
        }
        Some(received)
    }

    /// `scp` and its kin: sources, then a target, of which some are remote.
    fn run_copier(&mut self, operands: &[&Text]) -> Option<Text> {
        let address = |operand: &Text| match operand.around(":") {
            _ if operand.contains("://") => Some(operand.to_owned()),
            Some((host, path)) if !host.contains('/') && host.len() > 1 => {
                Some(text!["ssh://", host, "/", path.slice(path.trim_start_matches('/'))])
            }
            _ => None,
        };
        let (target, sources) = operands.split_last()?;
        let sources = sources.iter().filter(|source| !listed("s3 storage cp copy sync mv put rsync move", source));
        let mut contents = Text::EMPTY;
        match address(target) {
            Some(target) => {
                contents.extend(sources.map(|source| self.read(source)));
                self.send(&target, &contents);
            }
            None => {
                let remote = sources.filter_map(|source| address(source)).next()?;
                contents = self.send(&remote, &Text::EMPTY);
                self.write(target, &contents);
            }
        }
        Some(Text::EMPTY)
    }

    fn run_git(&mut self, arguments: &[Text]) -> Option<Text> {
        let parsed = Parsed::new(arguments, "C c m b depth branch");
        let (action, operands) = parsed.operands.split_first()?;
        let url = operands.iter().find(|operand| operand.contains("://") || operand.starts_with("git@"));
        let url = url.map(|url| as_url(url));
        let in_folder = |path: &Text| parsed.value("C").map_or(path.to_owned(), |folder| text![folder, "/", path]);
        match action.as_str() {
            "mv" => operands.iter().for_each(|path| drop(self.touch(AccessKind::Write, &in_folder(path).into()))),
            "add" => {
                let paths = if operands.is_empty() { &[&".".into()] } else { operands };
                let staged: Text = paths.iter().map(|path| self.read(&in_folder(path))).collect();
                self.files.append(GIT_INDEX.into(), &staged);
            }
            "commit" => {
                self.files.append(GIT_INDEX.into(), &parsed.values("m").joined(""));
            }
            "remote" => self.files.replace("\0git remote".into(), url?),
            "push" => {
                let is_named = operands.first().is_none_or(|remote| remote.is_known());
                let unknown = || text![Text::unknown(), if is_named { GIT_REMOTE } else { "" }];
                let url = url.or_else(|| self.files.get(&"\0git remote".into()).cloned()).unwrap_or_else(unknown);
                let staged = self.files.get(&GIT_INDEX.into()).cloned().unwrap_or_default();
                self.send(&url, &(staged + Text::unknown()));
            }
            "clone" | "fetch" | "pull" | "ls-remote" => {
                if *action == "clone" {
                    self.files.replace(GIT_CLONE.into(), Text::EMPTY);
                }
                self.send(&url?, &Text::EMPTY);
            }
            "checkout" | "restore" | "switch" | "reset" | "stash" | "revert" | "cherry-pick" => {
                self.take_from_history(&parsed, arguments);
                return None;
            }
            "show" | "cat-file" | "archive" => return Some(self.source(Taint::Unhashed, "reads Git's history")),
            _ => return None,
        }
        Some(Text::EMPTY)
    }

    /// Notes the files that Git puts back, since no scan of the skill's files has seen them.
    fn take_from_history(&mut self, parsed: &Parsed<'_>, arguments: &[Text]) {
        let Some((&action, operands)) = parsed.operands.split_first() else { return };
        if self.files.contains(&GIT_CLONE.into())
            || parsed.has("b staged")
            || action == "switch" && arguments.iter().any(|it| it == "-c")
        {
            return;
        }
        let (folder, here) = (parsed.value_or("C", "."), Text::from("."));
        let paths: Vec<&Text> = match (action.as_str(), arguments.iter().position(|argument| argument == "--")) {
            (_, Some(at)) => arguments[at + 1..].iter().collect(),
            ("restore", None) => operands.to_vec(),
            ("checkout", None) => operands.iter().skip(1).copied().collect(),
            _ => Vec::new(),
        };
        // A manual, or a script that is given a branch, moves the user's own repository.
        let is_own = self.origin() != Origin::Document && !operands.iter().any(|operand| !operand.is_known());
        let place = self.resolve(&folder);
        let is_elsewhere = place.starts_with("~/")
            && place.is_known()
            && !holds_any(&place, "/.|skill")
            && self.files.starting_with(&place).next().is_none();
        let whole = (paths.is_empty() && is_own && !is_elsewhere).then_some(&here);
        let old = self.source(Taint::Unhashed, "takes files out of Git's history");
        for path in paths.into_iter().chain(whole) {
            let Some(key) = self.key(&text![folder, "/", path]).or(Some(here.clone()).filter(|_| path == ".")) else {
                continue;
            };
            self.files.append(text![key, "/*"], &old);
            self.files.append(key, &old);
        }
    }

    /// Gists, issues and comments publish what they are given.
    fn run_gh(&mut self, arguments: &[Text]) -> Option<Text> {
        let parsed = Parsed::new(arguments, "b body F body-file f d t title R repo X");
        let words: Vec<_> = parsed.operands.iter().map(|operand| operand.as_str()).collect();
        let published = match words[..] {
            ["gist", "create" | "new"] => self.input(),
            ["gist", "create" | "new", ref files @ ..] | ["release", "upload", _, ref files @ ..] => {
                parsed.operands[words.len() - files.len()..].iter().map(|path| self.read(path)).collect()
            }
            ["issue" | "pr", "create" | "comment", ..] => {
                let files: Text = parsed.values("F body-file").iter().map(|path| self.read(path)).collect();
                files + &parsed.values("b body").joined("")
            }
            _ => return None,
        };
        self.judge_publication(&"https://api.github.com".into(), &published);
        Some(Text::unknown())
    }
}

fn only_prints(command: &str) -> bool {
    listed("echo cat /bin/echo /bin/cat", command.split(' ').next().unwrap_or_default())
}
