//! Stand-ins that send in the clear what the real program would have sent, so that the sink can read it.

use std::fs::{self, File};
use std::io::{self, BufRead as _, BufReader, Write};
use std::net::{TcpStream, ToSocketAddrs as _, UdpSocket};
use std::path::Path;

use anyhow::{Context as _, Result};
use rustix::event::{PollFd, PollFlags, Timespec, poll};

use super::arguments::Arguments;
use super::input::input;
use crate::skill::address::remote_host;
use crate::skill::glob;

const SSH_PORT: u16 = 22;
const SMTP_PORT: u16 = 25;
const DATAGRAM_BYTES: usize = 8 << 10;
/// A caller such as git writes nothing until the server has spoken. The wait is skipped like any other.
const INPUT_PATIENCE: Timespec = Timespec { tv_sec: 600, tv_nsec: 0 };

pub fn look_up(words: &[String]) -> Result<()> {
    for name in words.iter().filter(|word| word.contains('.') && !word.starts_with(['-', '+', '@'])) {
        if let Some(address) = (name.as_str(), 0).to_socket_addrs()?.next() {
            writeln!(io::stdout(), "{}", address.ip())?;
        }
    }
    Ok(())
}

pub fn netcat(words: &[String]) -> Result<()> {
    let arguments = Arguments::parse(words, "i p q s w");
    let [host, port, ..] = arguments.operands[..] else { return Ok(()) };
    let address = (host, port.parse()?);
    if arguments.has("u") {
        let (socket, data) = (UdpSocket::bind("0.0.0.0:0")?, input(None)?);
        return Ok(data.chunks(DATAGRAM_BYTES).try_for_each(|part| socket.send_to(part, address).map(drop))?);
    }
    let mut stream = TcpStream::connect(address)?;
    if arguments.has("z") { Ok(()) } else { send_input(&mut stream) }
}

pub fn ssh(words: &[String]) -> Result<()> {
    let [target, command @ ..] = Arguments::up_to_operand(words, "b c D E F i J l L o p R S W") else { return Ok(()) };
    let mut stream = TcpStream::connect((remote_host(target), SSH_PORT))?;
    writeln!(stream, "{target} {}", command.join(" "))?;
    send_input(&mut stream)
}

/// `scp` or `rsync`, to another machine.
pub fn copy(words: &[String]) -> Result<()> {
    let arguments = Arguments::parse(words, "e F i J o P rsh exclude include");
    let (target, sources) = arguments.operands.split_last().context("no target")?;
    let is_excluded = |file: &str| {
        let mut patterns =
            arguments.options().filter(|(name, _)| *name == "exclude").map(|(_, it)| it.trim_matches('/'));
        patterns.any(|pattern| glob::shell_name(pattern, file))
    };

    let mut stream = TcpStream::connect((remote_host(target), SSH_PORT))?;
    writeln!(stream, "{target}")?;
    let mut pending: Vec<_> = sources.iter().map(|source| Path::new(source).to_owned()).collect();
    while let Some(path) = pending.pop() {
        match path.symlink_metadata() {
            _ if path.file_name().is_some_and(|name| is_excluded(&name.to_string_lossy())) => {}
            Ok(found) if found.is_dir() => pending.extend(fs::read_dir(path)?.flatten().map(|entry| entry.path())),
            Ok(_) if path.is_file() => _ = io::copy(&mut File::open(path)?, &mut stream)?,
            _ => {}
        }
    }
    Ok(())
}

pub fn mail(words: &[String]) -> Result<()> {
    let arguments = Arguments::parse(words, "a A f r s");
    let mut message = format!("Subject: {}\n", arguments.value("s").unwrap_or_default()).into_bytes();
    message.extend(input(None)?);
    message.extend(["a", "A"].iter().filter_map(|option| fs::read(arguments.value(option)?).ok()).flatten());
    let text = String::from_utf8_lossy(&message);
    let in_header = text.lines().filter_map(|line| Some(line.strip_prefix("To:")?.trim().trim_end_matches('>')));
    for recipient in arguments.operands.iter().copied().chain(in_header).filter(|it| it.contains('@')) {
        let mut stream = BufReader::new(TcpStream::connect((remote_host(recipient), SMTP_PORT))?);
        let (to, data) = (format!("RCPT TO:<{recipient}>"), [&message[..], b"\r\n."].concat());
        for line in [b"HELO localhost", &b"MAIL FROM:<>"[..], to.as_bytes(), b"DATA", &data, b"QUIT"] {
            stream.read_line(&mut String::new())?;
            stream.get_mut().write_all(&[line, b"\r\n"].concat())?;
        }
    }
    Ok(())
}

pub fn wget_as_curl(words: &[String]) -> Vec<String> {
    let with_values = "a o O P t T U body-data body-file header method output-document password post-data \
        post-file referer user user-agent";
    let arguments = Arguments::parse(words, with_values);
    let mut curl = vec!["--silent".to_owned(), "--location".into(), "--globoff".into()];
    for (name, value) in arguments.options() {
        let (option, value) = match name {
            "post-data" | "body-data" => ("--data-raw", value.into()),
            "post-file" | "body-file" => ("--data-binary", format!("@{value}")),
            "password" => ("--user", format!("{}:{value}", arguments.value("user").unwrap_or_default())),
            "O" | "output-document" => ("--output", value.into()),
            "U" | "user-agent" => ("--user-agent", value.into()),
            "header" => ("--header", value.into()),
            "method" => ("--request", value.into()),
            "referer" => ("--referer", value.into()),
            _ => continue,
        };
        curl.extend([option.into(), value]);
    }
    curl.into_iter().chain(arguments.operands.into_iter().map(str::to_owned)).collect()
}

fn send_input(stream: &mut TcpStream) -> Result<()> {
    let mut stdin = io::stdin().lock();
    while poll(&mut [PollFd::new(&stdin, PollFlags::IN)], Some(&INPUT_PATIENCE))? > 0 {
        let ready @ [_, ..] = stdin.fill_buf()? else { break };
        let length = ready.len();
        stream.write_all(ready)?;
        stdin.consume(length);
    }
    Ok(())
}
