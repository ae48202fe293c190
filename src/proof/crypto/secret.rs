use std::fmt;

use hmac::{Hmac, KeyInit as _, Mac as _};
use serde::{Deserialize, Deserializer, Serialize, Serializer};
use sha2::Sha256;
use zeroize::Zeroizing;

use crate::proof::canonical::{Digest, b64u};

/// 32 secret bytes: a key seed, a salt or a blinding value. Wiped on drop and never shown by `Debug`.
#[derive(Clone, PartialEq, Eq)]
pub struct Secret(Zeroizing<[u8; 32]>);

impl Secret {
    pub fn random() -> Self {
        let mut bytes = Zeroizing::new([0; 32]);
        getrandom::fill(bytes.as_mut()).expect("the operating system supplies randomness");
        Self(bytes)
    }

    /// HMAC-SHA-256 over `label`, a zero byte and `data`: a hash that cannot be guessed without this secret.
    pub fn blind(&self, label: &str, data: impl AsRef<[u8]>) -> Digest {
        let mac = Hmac::<Sha256>::new_from_slice(self.0.as_ref()).expect("HMAC takes a key of any length");
        let tag = mac.chain_update(label).chain_update([0]).chain_update(data).finalize();
        <[u8; 32]>::from(tag.into_bytes()).into()
    }

    /// A further secret that tells nothing about this one.
    pub fn derive(&self, label: &str, data: impl AsRef<[u8]>) -> Self {
        (*self.blind(label, data).as_bytes()).into()
    }

    pub fn expose(&self) -> &[u8; 32] {
        &self.0
    }
}

impl From<[u8; 32]> for Secret {
    fn from(bytes: [u8; 32]) -> Self {
        Self(Zeroizing::new(bytes))
    }
}

impl fmt::Debug for Secret {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("Secret(..)")
    }
}

impl Serialize for Secret {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_str(&Zeroizing::new(b64u::encode(self.expose())))
    }
}

impl<'de> Deserialize<'de> for Secret {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        b64u::decode_array(&Zeroizing::new(String::deserialize(deserializer)?))
            .map(Self::from)
            .ok_or_else(|| serde::de::Error::custom("expected 32 bytes as unpadded base64url"))
    }
}
