use ed25519_dalek::{Signer as _, SigningKey};
use zeroize::Zeroizing;

use super::{Did, Secret};

/// A user's own key. It signs, and opens boxes sealed to its DID.
pub struct Identity(SigningKey);

impl Identity {
    pub fn from_seed(seed: &Secret) -> Self {
        Self(SigningKey::from_bytes(seed.expose()))
    }

    pub fn did(&self) -> Did {
        Did::of(self.0.verifying_key())
    }

    /// A secret that is stable for this user and tells nothing about the key.
    pub fn derive(&self, label: &str, data: impl AsRef<[u8]>) -> Secret {
        Secret::from(self.0.to_bytes()).derive(label, data)
    }

    pub(super) fn sign(&self, message: &[u8]) -> [u8; 64] {
        self.0.sign(message).to_bytes()
    }

    /// The X25519 key that libsodium derives from the same seed.
    pub(super) fn exchange_secret(&self) -> crypto_box::SecretKey {
        crypto_box::SecretKey::from_bytes(*Zeroizing::new(self.0.to_scalar_bytes()))
    }
}
