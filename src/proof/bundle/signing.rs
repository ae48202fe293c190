//! What statements and attestations share.

/// How far two honest machines' clocks may be apart.
pub const CLOCK_SKEW: jiff::SignedDuration = jiff::SignedDuration::from_mins(5);

/// 128 random bits as 32 hexadecimal digits.
pub fn random_id() -> String {
    data_encoding::HEXLOWER.encode(&crate::proof::crypto::Secret::random().expose()[..16])
}

/// The `harness` member of what we sign.
pub fn harness() -> serde_json::Value {
    serde_json::json!({"id": env!("CARGO_PKG_NAME"), "version": env!("CARGO_PKG_VERSION")})
}
