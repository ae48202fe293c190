//! The protocols in which the server speaks first, and their usual ports.

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Dialect {
    Smtp,
    Ftp,
    Imap,
    Pop3,
    /// A silent client on an unknown port. One greeting suits both SMTP and FTP.
    Unknown,
}

impl Dialect {
    pub fn on_port(port: u16, is_secure: bool) -> Option<Self> {
        match (port, is_secure) {
            (25 | 587 | 2525, false) | (465, true) => Some(Self::Smtp),
            (21, false) | (990, true) => Some(Self::Ftp),
            (143, false) | (993, true) => Some(Self::Imap),
            (110, false) | (995, true) => Some(Self::Pop3),
            _ => None,
        }
    }
}
