//! Results go to stdout or a file, and everything else to stderr.

use std::fmt::Display;
use std::fs::OpenOptions;
use std::io::Write as _;
use std::path::Path;

use anstyle::{AnsiColor, Style};
use anyhow::{Context as _, Result};
use serde::Serialize;

use crate::attest::Role;
use crate::canonical::text::printable;
use crate::host::files::{self, Visibility};

pub const GOOD: Style = AnsiColor::Green.on_default().bold();
pub const CAUTION: Style = AnsiColor::Yellow.on_default().bold();
pub const BAD: Style = AnsiColor::Red.on_default().bold();
pub const STRONG: Style = Style::new().bold();

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, clap::ValueEnum)]
pub enum Format {
    #[default]
    Text,
    Json,
}

/// Prints a result and a newline. Styles are dropped unless stdout is a terminal that wants colour.
/// Strangers' text must have been through [`printable`].
pub fn print(text: impl Display) -> Result<()> {
    writeln!(anstream::stdout().lock(), "{text}").context("cannot write to standard output")
}

pub fn print_json(value: &impl Serialize) -> Result<()> {
    save_json(None, value, Visibility::Shared)
}

/// Writes a whole document to a file, or to stdout for `-` or no path.
pub fn save(path: Option<&Path>, bytes: &[u8], visibility: Visibility) -> Result<()> {
    match file_of(path) {
        // Renaming over /dev/null or a pipe would replace it.
        Some(path) if path.metadata().is_ok_and(|found| !found.is_file()) => {
            let written = OpenOptions::new().write(true).open(path).and_then(|mut file| file.write_all(bytes));
            written.with_context(|| format!("cannot write {}", path.display()))
        }
        Some(path) => files::write(&path.canonicalize().unwrap_or_else(|_| path.to_owned()), bytes, visibility),
        None => {
            let mut stdout = std::io::stdout().lock();
            stdout.write_all(bytes).and_then(|()| stdout.flush()).context("cannot write to standard output")
        }
    }
}

pub fn save_json(path: Option<&Path>, value: &impl Serialize, visibility: Visibility) -> Result<()> {
    let mut bytes = serde_json::to_vec_pretty(value)?;
    bytes.push(b'\n');
    save(path, &bytes, visibility)
}

/// The path, unless it stands for a standard stream.
pub fn file_of(path: Option<&Path>) -> Option<&Path> {
    path.filter(|path| *path != Path::new("-"))
}

/// Whether two outputs would land in one file, or both on stdout.
pub fn collide(first: Option<&Path>, second: Option<&Path>) -> bool {
    let place = |path| file_of(path).map(|path| path.canonicalize().or_else(|_| std::path::absolute(path)).ok());
    place(first) == place(second)
}

/// One line of progress or advice on stderr.
pub fn note(text: impl Display) {
    labelled(Style::new(), "", text);
}

pub fn warn(text: impl Display) {
    labelled(CAUTION, "warning: ", text);
}

/// Why the answer is no.
pub fn refuse(text: impl Display) {
    labelled(BAD, "refused: ", text);
}

pub fn error(error: &anyhow::Error) {
    labelled(BAD, "error: ", format_args!("{error:#}"));
}

/// Ends a step of the chain with the command that usually follows.
pub fn next(who: &str, arguments: impl Display) {
    labelled(STRONG, &format!("{who}: "), format_args!("claw-integrity {arguments}"));
}

/// Prints the line that would make the user believe a key. It works as it stands.
pub fn suggest_trust(did: &str, roles: impl IntoIterator<Item = Role>) {
    let roles: String = roles.into_iter().map(|role| format!(" --role {role}")).collect();
    let name = format!("key-{}", &did[did.len().saturating_sub(6)..]);
    next("If its holder confirms this key", format_args!("trust add {name} {did}{roles}"));
}

/// What to call an output in the next command. `usual` stands in for one that went to stdout.
pub fn name_of(path: Option<&Path>, usual: &str) -> String {
    quoted(file_of(path).unwrap_or(Path::new(usual)))
}

/// `1 skill`, `2 skills`.
pub fn count(number: usize, noun: &str) -> String {
    format!("{number} {noun}{}", if number == 1 { "" } else { "s" })
}

/// A word that the user can paste into a shell.
pub fn quoted(word: impl AsRef<Path>) -> String {
    let word = word.as_ref().to_string_lossy();
    shlex::try_quote(&word).map_or_else(|_| word.to_string(), |quoted| quoted.into_owned())
}

fn labelled(style: Style, label: &str, text: impl Display) {
    // With stderr gone there is nowhere left to report that.
    let _ = writeln!(anstream::stderr().lock(), "{style}{label}{style:#}{}", printable(&text.to_string()));
}
