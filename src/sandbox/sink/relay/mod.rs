//! The one way out of a sandbox.
//!
//! The [`Uplink`] inside sends whole HTTP requests over a byte stream. The [`Relay`] outside trusts
//! none of them: it alone decides where a request may go, and it alone holds the model's key.

mod error;
mod frames;
mod origin;
mod server;
mod uplink;

pub(super) use frames::{BODY_LIMIT, Part};
pub use origin::{Origin, agreed_origins};
pub use server::{Relay, RelayReport};
pub use uplink::Uplink;

#[cfg(test)]
mod tests;
