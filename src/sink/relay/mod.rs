//! The one way out of a sandbox.
//!
//! The [`Uplink`] inside sends whole HTTP requests over a byte stream. The [`Relay`] outside trusts
//! none of them: it alone decides where a request may go, and it alone holds the model's key.

mod frames;
mod origin;
mod server;
mod uplink;

pub(super) use frames::{BODY_LIMIT, Part};
pub use origin::{Origin, agreed_origins};
pub use server::{Relay, RelayReport};
pub use uplink::Uplink;

/// Why a relay cannot be set up as asked.
#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("not a host name or an http(s) URL: {0}")]
    Url(#[from] url::ParseError),
    #[error("a relayed address {0}")]
    Address(&'static str),
    #[error("the model's key holds a character that cannot be sent in a header")]
    Key,
}

#[cfg(test)]
mod tests;
