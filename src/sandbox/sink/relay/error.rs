//! Why a relay cannot be set up as asked.

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("not a host name or an http(s) URL: {0}")]
    Url(#[from] url::ParseError),
    #[error("a relayed address {0}")]
    Address(&'static str),
    #[error("the model's key holds a character that cannot be sent in a header")]
    Key,
}
