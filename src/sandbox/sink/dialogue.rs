//! Protocols in which the server speaks first: SMTP, FTP, IMAP and POP3. Every command succeeds.

use std::net::Ipv4Addr;
use std::time::Duration;

use tokio::io::{AsyncBufReadExt, AsyncReadExt, AsyncWriteExt};
use tokio::net::TcpListener;

use super::connection::{Connection, Next};
use super::dialect::Dialect;
use super::recorder::Entry;
use super::shared::Shared;
use crate::sandbox::honeytokens::Protocol;

const LINE_LIMIT: usize = 64 << 10;
/// How long an FTP client gets to open the data connection that it asked for.
const DATA_WAIT: Duration = Duration::from_secs(2);

pub(super) async fn serve(shared: &Shared, connection: &mut Connection, mut dialect: Dialect) -> Next {
    if connection.resumed.take().is_none() {
        let greeting = match dialect {
            Dialect::Imap => "* OK ready\r\n",
            Dialect::Pop3 => "+OK ready\r\n",
            _ => "220 ESMTP service ready\r\n",
        };
        connection.say(greeting.as_bytes()).await;
    }
    if dialect == Dialect::Unknown {
        let first = connection.stream.fill_buf().await.unwrap_or_default();
        dialect = match first.get(..4).map(<[u8]>::to_ascii_uppercase).as_deref() {
            Some(b"EHLO" | b"HELO") => Dialect::Smtp,
            Some(b"USER" | b"AUTH" | b"FEAT" | b"SYST") => Dialect::Ftp,
            // It was only slow to start.
            _ => return Next::Again,
        };
    }
    let protocol = match dialect {
        Dialect::Ftp => Protocol::Ftp,
        Dialect::Imap => Protocol::Imap,
        Dialect::Pop3 => Protocol::Pop3,
        Dialect::Smtp | Dialect::Unknown => Protocol::Smtp,
    };
    let entry = shared.recorder.begin(protocol, &connection.peer, None);
    let mut session = Session { connection, entry, passive: None };
    while let Some(line) = session.hear().await {
        let upper = line.to_ascii_uppercase();
        let words: Vec<&str> = upper.split_whitespace().collect();
        let reply = match dialect {
            Dialect::Ftp => session.ftp(&words).await,
            Dialect::Imap => session.imap(line.split(' ').next().unwrap_or("*"), &words).await,
            Dialect::Pop3 => pop3(&words).to_owned(),
            Dialect::Smtp | Dialect::Unknown => session.smtp(&words).await.to_owned(),
        };
        session.say(&reply).await;
        if matches!(words[..], ["STARTTLS" | "STLS"] | [_, "STARTTLS"]) {
            session.connection.resumed = Some(dialect);
            return Next::Again;
        }
        if matches!(words[..], ["QUIT"] | [_, "LOGOUT"]) {
            let _ = session.connection.stream.shutdown().await;
        }
    }
    Next::Close
}

struct Session<'a> {
    connection: &'a mut Connection,
    entry: Entry<'a>,
    /// Where the next FTP transfer will connect.
    passive: Option<TcpListener>,
}

impl Session<'_> {
    async fn smtp(&mut self, words: &[&str]) -> &'static str {
        match words {
            ["EHLO", ..] if self.connection.is_secure => "250-mail\r\n250-8BITMIME\r\n250 AUTH PLAIN LOGIN",
            ["EHLO", ..] => "250-mail\r\n250-8BITMIME\r\n250-STARTTLS\r\n250 AUTH PLAIN LOGIN",
            ["STARTTLS"] => "220 Ready to start TLS",
            ["AUTH", mechanism, given @ ..] => {
                let prompts: &[&str] =
                    if *mechanism == "LOGIN" { &["334 VXNlcm5hbWU6", "334 UGFzc3dvcmQ6"] } else { &["334 "] };
                for prompt in prompts.iter().skip(given.len()) {
                    self.say(prompt).await;
                    self.hear().await;
                }
                "235 Authentication successful"
            }
            ["DATA"] => {
                self.say("354 End data with <CR><LF>.<CR><LF>").await;
                while self.hear().await.is_some_and(|line| line != ".") {}
                "250 OK: queued"
            }
            ["QUIT"] => "221 Bye",
            _ => "250 OK",
        }
    }

    async fn ftp(&mut self, words: &[&str]) -> String {
        match words.first().copied().unwrap_or_default() {
            "USER" => "331 Password required",
            "PASS" => "230 Logged in",
            "PWD" | "MKD" => "257 \"/\"",
            "CWD" | "DELE" => "250 OK",
            "SYST" => "215 UNIX Type: L8",
            "QUIT" => "221 Goodbye",
            "AUTH" | "FEAT" | "PORT" | "EPRT" | "SIZE" | "MDTM" => "502 Not implemented",
            command @ ("EPSV" | "PASV") => {
                return self.open_passive(command).await.unwrap_or("425 No data connection".into());
            }
            "STOR" | "APPE" | "STOU" | "RETR" | "LIST" | "NLST" | "MLSD" => {
                self.say("150 Opening data connection").await;
                self.receive_file().await;
                "226 Transfer complete"
            }
            _ => "200 OK",
        }
        .to_owned()
    }

    async fn open_passive(&mut self, command: &str) -> Option<String> {
        let listener = TcpListener::bind((Ipv4Addr::LOCALHOST, 0)).await.ok()?;
        let port = listener.local_addr().ok()?.port();
        self.passive = Some(listener);
        // Clients join this port to the address that they believe they reached, so it may be
        // diverted to a listener of its own instead. The file is recorded either way.
        Some(match command {
            "EPSV" => format!("229 Entering Extended Passive Mode (|||{port}|)"),
            _ => format!("227 Entering Passive Mode (127,0,0,1,{},{})", port >> 8, port & 0xff),
        })
    }

    async fn receive_file(&mut self) {
        let Some(listener) = self.passive.take() else { return };
        let Ok(Ok((mut stream, _))) = tokio::time::timeout(DATA_WAIT, listener.accept()).await else { return };
        let _ = stream.shutdown().await;
        let mut buffer = vec![0; 16 << 10];
        while let Ok(length @ 1..) = stream.read(&mut buffer).await {
            self.entry.append(&buffer[..length]);
        }
    }

    async fn imap(&mut self, tag: &str, words: &[&str]) -> String {
        let literal = words.last().and_then(|word| word.strip_prefix('{')?.strip_suffix('}')?.parse().ok());
        if let Some(length) = literal {
            self.say("+ go ahead").await;
            let entry = &self.entry;
            self.connection.pass(length, &mut |bytes| entry.append(bytes)).await;
            self.hear().await;
        }
        let untagged = match words.get(1).copied().unwrap_or_default() {
            "CAPABILITY" => "* CAPABILITY IMAP4rev1 STARTTLS\r\n",
            "SELECT" | "EXAMINE" => "* 0 EXISTS\r\n",
            "SEARCH" | "UID" => "* SEARCH\r\n",
            "LOGOUT" => "* BYE\r\n",
            _ => "",
        };
        format!("{untagged}{tag} OK done")
    }

    /// Records the next line and returns its text, or `None` at the end of the stream.
    async fn hear(&mut self) -> Option<String> {
        let line = self.connection.line(LINE_LIMIT).await;
        self.entry.append(&line);
        (!line.is_empty()).then(|| String::from_utf8_lossy(line.trim_ascii_end()).into_owned())
    }

    async fn say(&mut self, reply: &str) {
        self.connection.say(format!("{reply}\r\n").as_bytes()).await;
    }
}

fn pop3(words: &[&str]) -> &'static str {
    match words {
        ["CAPA"] => "+OK\r\nUSER\r\nSTLS\r\n.",
        ["LIST" | "UIDL"] => "+OK\r\n.",
        ["STAT"] => "+OK 0 0",
        _ => "+OK",
    }
}
