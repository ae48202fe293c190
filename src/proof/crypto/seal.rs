//! libsodium's sealed box, around content that is padded to hide its length.

use crypto_box::aead::OsRng;
use zeroize::Zeroizing;

use super::did::is_honest_exchange_key;
use super::{Identity, Recipient};

const MIN_PADDED: usize = 4096;
/// ISO/IEC 7816-4 padding, as in `sodium_pad`: this byte, then zeros.
const PADDING_MARK: u8 = 0x80;

#[derive(Debug, PartialEq, Eq, thiserror::Error)]
pub enum SealError {
    #[error("the sealed box was made with a weak one-time key")]
    WeakKey,
    #[error("the sealed box does not open: it is damaged, or sealed to another key")]
    Unopenable,
    #[error("the sealed content is not padded correctly")]
    Padding,
}

/// Seals the concatenation of `parts`.
pub fn seal(parts: &[&[u8]], recipient: &Recipient) -> Vec<u8> {
    let length = padded_length(parts.iter().map(|part| part.len()).sum());
    // Sized once, so that no copy of the plaintext is left behind by a reallocation.
    let mut padded = Zeroizing::new(Vec::with_capacity(length));
    parts.iter().for_each(|part| padded.extend_from_slice(part));
    padded.push(PADDING_MARK);
    padded.resize(length, 0);
    crypto_box::PublicKey::from(recipient.exchange_key())
        .seal(&mut OsRng, &padded)
        .expect("sealing bytes in memory cannot fail")
}

pub fn open(sealed: &[u8], identity: &Identity) -> Result<Zeroizing<Vec<u8>>, SealError> {
    if !is_honest_exchange_key(sealed.first_chunk().ok_or(SealError::Unopenable)?) {
        return Err(SealError::WeakKey);
    }
    let opened = identity.exchange_secret().unseal(sealed);
    let mut content = Zeroizing::new(opened.map_err(|_| SealError::Unopenable)?);
    match content.iter().rposition(|&byte| byte != 0) {
        Some(end) if content[end] == PADDING_MARK && content.len() == padded_length(end) => content.truncate(end),
        _ => return Err(SealError::Padding),
    }
    Ok(content)
}

/// Padmé: rounds up by at most 12%, so that a length shows only its leading bits.
fn padded_length(content: usize) -> usize {
    let length = (content + 1).max(MIN_PADDED);
    let exponent = length.ilog2();
    length.next_multiple_of(1 << (exponent - exponent.ilog2() - 1))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn identity(seed: u8) -> Identity {
        Identity::from_seed(&[seed; 32].into())
    }

    #[test]
    fn only_the_recipient_opens_a_box() {
        let sealed = seal(&[b"a\x80", b"\0"], &Recipient::Signer(identity(1).did()));
        assert_eq!(**open(&sealed, &identity(1)).unwrap(), *b"a\x80\0");
        assert_eq!(open(&sealed, &identity(2)), Err(SealError::Unopenable));
        assert_eq!(open(&sealed[..20], &identity(1)), Err(SealError::Unopenable));
    }

    #[test]
    fn a_zero_one_time_key_is_refused() {
        assert_eq!(open(&[0; 5000], &identity(1)), Err(SealError::WeakKey));
    }

    #[test]
    fn padding_is_checked() {
        let key = identity(1).exchange_secret().public_key();
        let mut wrong_mark = vec![0; MIN_PADDED];
        wrong_mark[0] = 1;
        for content in [b"short\x80".to_vec(), vec![0; MIN_PADDED], wrong_mark] {
            let sealed = key.seal(&mut OsRng, &content).unwrap();
            assert_eq!(open(&sealed, &identity(1)), Err(SealError::Padding));
        }
    }

    #[test]
    fn lengths_follow_padme() {
        let lengths = [0, 4095, 4096, 10_000, 1_000_000].map(padded_length);
        assert_eq!(lengths, [4096, 4096, 4352, 10_240, 1_015_808]);
    }
}
