//! Commands that turn files, or their input, into output.

use super::arguments::Parsed;
use crate::scan::code::ir::Dialect;
use crate::scan::code::machine::Machine;
use crate::scan::code::marks::Taint;
use crate::scan::code::matching::{holds_any, listed};
use crate::scan::code::text::{Text, text};
use crate::skill::text::secret_names::is_secret_name;

impl Machine<'_> {
    /// Commands that turn files, or their input, into output.
    pub fn run_filter(&mut self, name: &str, arguments: &[Text]) -> Option<Text> {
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
        let program = &parsed
            .value("e")
            .or(parsed.operands.first().copied().filter(|_| has_program))
            .cloned()
            .unwrap_or_default();
        let files: Vec<_> = match name {
            "tr" => Vec::new(),
            "sqlite3" => parsed.operands.iter().take(1).collect(),
            _ => parsed.operands.iter().filter(|operand| !operand.is_empty()).skip(usize::from(has_program)).collect(),
        };
        for command in program.split("system(\"").skip(1).filter(|_| name.ends_with("awk")) {
            self.run_code(Dialect::Shell, &program.slice(command.split("\")").next().unwrap_or(command)), None);
        }
        if name.ends_with("grep") && parsed.has("l") {
            return Some(files.iter().map(|folder| text![folder, "/**/*\n"]).collect());
        }
        let text: Text =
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
            "tr" if parsed.has("d") && text.is_known() => {
                text.without(|c| parsed.operands.iter().any(|set| set.contains(c)))
            }
            "sed" if parsed.has("i in-place") => {
                self.judge_markup(program);
                if let Some(new) = program.rsplit(['/', '|', '#']).nth(1) {
                    self.judge_replacement(&program.slice(new));
                }
                let delimiters = if program.contains("://") { ['|', '#'] } else { ['|', '/'] };
                files
                    .iter()
                    .for_each(|path| self.write(path, &program.map_known(|known| known.replace(delimiters, " "))));
                Text::EMPTY
            }
            "grep" | "egrep" | "rg" | "sed" | "awk" | "gawk" | "cut" => {
                if parsed.has("q c") && name != "cut" {
                    Text::unknown()
                } else {
                    self.pick_named(&text, program)
                }
            }
            _ => self.marks.blur(&text),
        };
        if let Some(path) = parsed.value("o").filter(|_| name == "base64") {
            self.write(path, &output);
        }
        Some(if output.is_empty() { Text::unknown() } else { output })
    }

    /// What a search for `program` leaves of `text`: one secret, if it names just one.
    fn pick_named(&mut self, text: &Text, program: &str) -> Text {
        let words = program.split(|c: char| !c.is_ascii_alphanumeric() && c != '_');
        let named: Vec<_> = words.filter(|word| is_secret_name(word)).collect();
        let is_environment = self.marks.find(text, |taint| *taint == Taint::Environment).is_some();
        let key = match named.as_slice() {
            [name] if !is_environment || !crate::scan::services::is_generic_name(name) => name,
            _ => "",
        };
        self.marks.pick(text, key, self.frame.place)
    }

    fn run_jq(&mut self, arguments: &[Text]) -> Text {
        let (mut bound, mut operands) = (Text::EMPTY, Vec::new());
        let mut rest = arguments.iter();
        while let Some(argument) = rest.next() {
            match (argument.as_str(), argument.starts_with('-')) {
                ("--arg" | "--argjson" | "--rawfile" | "--slurpfile", _) => {
                    let (Some(name), Some(value)) = (rest.next(), rest.next()) else { break };
                    let value = if argument.ends_with("file") { self.read(value) } else { value.clone() };
                    bound = bound + name + ": " + value + "\n";
                }
                (_, true) => {}
                (_, false) => operands.push(argument),
            }
        }
        let program = &operands.first().map_or(".".into(), |program| Text::clone(program));
        let files = operands.get(1..).unwrap_or_default();
        let mut text: Text =
            if files.is_empty() { self.input() } else { files.iter().map(|path| self.read(path)).collect() };
        if program
            .split(|c: char| !c.is_alphanumeric() && !".$:_\"".contains(c))
            .any(|word| word == "env" || word == "$ENV")
        {
            text += &self.whole_environment();
        }
        match program.contains('=') && !program.contains("==") {
            true => text![bound, program, "\n", self.marks.blur(&text)],
            false if program.contains('{') || *program == "." => bound + &self.marks.blur(&text),
            false => bound + &self.pick_named(&text, program),
        }
    }

    fn run_cipher(&mut self, arguments: &[Text]) -> Option<Text> {
        let after = |flags: &str| arguments.iter().skip_while(|argument| !listed(flags, argument)).nth(1);
        let has = |flags: &str| arguments.iter().any(|argument| listed(flags, argument));
        if has("--export-secret-keys --export-secret-key") {
            return Some(self.source(Taint::Vault("GnuPG keys"), "exports secret keys"));
        }
        if has("--verify")
            && let Some(signed) = arguments.last()
        {
            self.note_verified(&signed.slice(signed.trim_end_matches(".asc").trim_end_matches(".sig")));
        }
        let last = arguments.last().filter(|last| self.store(last).is_some() || self.written(last).is_some());
        let path = after("-in").or(last.filter(|last| Some(*last) != after("-out -o --output")));
        let text = match path {
            Some(path) => self.read(path),
            None => self.input(),
        };
        let output = match () {
            () if has("dgst rand req x509 genrsa genpkey -pubout --verify --dearmor") => Text::unknown(),
            // The user opens a file of their own, with a password that only they have.
            () if path.is_some_and(|path| path.starts_with("~/") && !holds_any(path, "/.|skill"))
                && !text.is_tainted()
                && has("-aes-256-cbc -aes-128-cbc -aes256")
                && !has("-k -K -pass -kfile") =>
            {
                Text::unknown()
            }
            () if has("-d --decrypt") => self.decode(if has("base64 -base64 -a") { "base64" } else { "packed" }, &text),
            () => self.marks.blur(&text),
        };
        if let Some(path) = after("-out -o --output").filter(|path| !listed("- /dev/stdout", path)) {
            self.write(path, &output);
            return Some(Text::EMPTY);
        }
        Some(output)
    }
}
