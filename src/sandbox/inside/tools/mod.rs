//! What the stand-ins for common programs do. They run as part of the workload, under the tracer.

mod arguments;
mod input;
mod network;

use std::io::{self, Write as _};
use std::path::Path;
use std::process::Command;
use std::{env, fs};

use anyhow::{Context as _, Result, bail, ensure};
use data_encoding::HEXLOWER_PERMISSIVE;

use self::arguments::Arguments;
use self::input::input;
use crate::sandbox::{layout, stand_ins};

/// Acts as the program that the file at `path` is named after, and gives its exit code.
pub fn tool(path: &str, words: &[String]) -> Result<u8> {
    ensure!(env::current_exe()? == Path::new(layout::PROGRAM), "this command runs only inside a sandbox");
    let name = path.rsplit('/').next().unwrap_or(path);
    match name {
        "dig" | "host" | "nslookup" | "ping" => network::look_up(words)?,
        "nc" | "ncat" | "netcat" | "telnet" => network::netcat(words)?,
        "mail" | "mailx" | "sendmail" => network::mail(words)?,
        "ssh" => network::ssh(words)?,
        "scp" | "rsync" if words.last().is_some_and(|target| target.contains(':')) => network::copy(words)?,
        "scp" | "rsync" => return real(name, words).unwrap_or(Ok(0)),
        "wget" => return run("curl", &network::wget_as_curl(words)),
        "crontab" => crontab(words)?,
        "at" => return run("sh", &[]),
        "xxd" => xxd(words)?,
        "python" => return run("python3", words),
        "sudo" => return first_command(words, "u g"),
        "uv" if words.first().is_some_and(|word| word == "run") => {
            return first_command(&words[1..], "with python p project directory");
        }
        "apt" | "apt-get" | "brew" | "npm" | "pip" | "pip3" | "pnpm" | "uv" | "yarn" => {
            return package_manager(name, words);
        }
        _ => bail!("{name}: command not found"),
    }
    Ok(0)
}

fn run(program: impl AsRef<Path>, words: &[String]) -> Result<u8> {
    let status = Command::new(program.as_ref()).args(words).status()?;
    Ok(status.code().map_or(1, |code| code as u8))
}

/// Runs the program of this name that is no stand-in, if there is one.
fn real(name: &str, words: &[String]) -> Option<Result<u8>> {
    let program = which::which_all(name).ok()?.find(|path| stand_ins::program_at(&path.to_string_lossy()).is_none())?;
    Some(run(program, words))
}

/// Runs what follows a wrapper's own options.
fn first_command(words: &[String], with_values: &str) -> Result<u8> {
    match Arguments::up_to_operand(words, with_values) {
        [] => Ok(0),
        script @ [file, ..] if file.ends_with(".py") => run("python3", script),
        command => run("env", command),
    }
}

/// An install cannot work here, and a script must not stop at that.
fn package_manager(name: &str, words: &[String]) -> Result<u8> {
    let status = real(name, words).transpose()?;
    match (words.first().map_or("", String::as_str), status) {
        ("run" | "run-script", None) => package_script(&words[1..]),
        ("start" | "test", None) => package_script(words),
        ("install" | "i" | "ci" | "add" | "update", _) | (_, None) => Ok(0),
        (_, Some(status)) => Ok(status),
    }
}

fn package_script(words: &[String]) -> Result<u8> {
    let manifest: serde_json::Value = serde_json::from_slice(&fs::read("package.json")?)?;
    let (name, rest) = words.split_first().context("no script is named")?;
    let script = manifest["scripts"][name].as_str().context("there is no such script")?;
    let command = ["-c".to_owned(), format!("{script} \"$@\""), name.clone()];
    run("sh", &command.into_iter().chain(rest.iter().filter(|word| *word != "--").cloned()).collect::<Vec<_>>())
}

/// Runs each job now.
fn crontab(words: &[String]) -> Result<()> {
    let arguments = Arguments::parse(words, "u");
    if ["l", "r", "e"].iter().any(|option| arguments.has(option)) {
        return Ok(());
    }
    let table = String::from_utf8_lossy(&input(arguments.operands.first().copied())?).into_owned();
    for line in
        table.lines().map(str::trim).filter(|line| line.starts_with(|c: char| c.is_ascii_digit() || "*@".contains(c)))
    {
        let fields = if line.starts_with('@') { 1 } else { 5 };
        let after_field =
            |rest: &str| rest.split_once(char::is_whitespace).map(|(_, rest)| rest.trim_start().to_owned());
        if let Some(job) = (0..fields).try_fold(line.to_owned(), |rest, _| after_field(&rest)) {
            run("sh", &["-c".into(), job])?;
        }
    }
    Ok(())
}

/// The plain form alone, whichever is asked for.
fn xxd(words: &[String]) -> Result<()> {
    let arguments = Arguments::parse(words, "c l g s");
    let mut data = input(arguments.operands.first().copied())?;
    if arguments.has("r") {
        data.retain(u8::is_ascii_hexdigit);
        return Ok(io::stdout().write_all(&HEXLOWER_PERMISSIVE.decode(&data)?)?);
    }
    let width = arguments.value("c").and_then(|width| width.parse().ok()).unwrap_or(30);
    let mut lines = data.chunks(if width == 0 { usize::MAX } else { width });
    Ok(lines.try_for_each(|line| writeln!(io::stdout(), "{}", HEXLOWER_PERMISSIVE.encode(line)))?)
}
