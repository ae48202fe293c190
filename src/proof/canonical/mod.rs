//! One accepted spelling for everything that is hashed or signed.

pub mod b64u;
mod digest;
pub mod json;

pub use digest::{Digest, DigestError};
