//! Values that look like real credentials.

use data_encoding::{BASE64, BASE64URL_NOPAD};
use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha20Rng;
use sha2::{Digest, Sha256};

use super::persona::{HOSTNAME, USER};

const ALPHANUMERIC: &[u8] = b"ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789";
const BASE32: &[u8] = b"ABCDEFGHIJKLMNOPQRSTUVWXYZ234567";
const HEX: &[u8] = b"0123456789abcdef";
const DIGITS: &[u8] = b"123456789";
/// Symbols that need no quoting in a `.env` file or a URL.
const SYMBOLS: &[u8] = b"!*~";
/// Words that would tell a skill that it is being watched.
pub(super) const GIVEAWAYS: &[&str] = &["canary", "test", "fake", "dummy", "example", "honey", "sandbox", "decoy"];

/// The shape of a credential.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Format {
    /// A prefix, then this many letters and digits.
    Key(&'static str, usize),
    /// A prefix, then this many hexadecimal digits.
    Hex(&'static str, usize),
    AwsKeyId,
    Password,
    Telegram,
    Jwt,
    Mnemonic,
    SshKey,
}

/// A credential, and the part of it that nobody could know without having read it.
pub(super) struct Minted {
    pub value: String,
    pub secret: String,
}

/// Makes the credential called `name`. It depends on nothing but its arguments, so what one skill
/// asks for does not change the others.
pub(super) fn mint(seed: &[u8; 32], name: &str, format: Format) -> Minted {
    let key = Sha256::new().chain_update(seed).chain_update(name).finalize();
    let mut mint = Mint(ChaCha20Rng::from_seed(key.into()));
    loop {
        let minted = mint.draw(format);
        let lower = minted.value.to_ascii_lowercase();
        if !GIVEAWAYS.iter().any(|word| lower.contains(word)) {
            return minted;
        }
    }
}

/// The public half of a [`Format::SshKey`], as `ssh-keygen -y` prints it.
pub(super) fn ssh_public_key(private_key: &str) -> String {
    let body: String = private_key.lines().filter(|line| !line.starts_with('-')).collect();
    let bytes = BASE64.decode(body.as_bytes()).unwrap_or_default();
    format!("ssh-ed25519 {}", BASE64.encode(bytes.get(SSH_PUBLIC_HALF).unwrap_or_default()))
}

/// Where the public key lies in an unencrypted `openssh-key-v1` file.
const SSH_PUBLIC_HALF: std::ops::Range<usize> = 43..94;

const WORDS: &str = "absorb acid album anchor arctic autumn bamboo basket bicycle blanket bronze cabin \
    canyon carbon cement cherry copper cousin crater dolphin dragon eagle elbow engine fabric falcon \
    fossil galaxy garlic ginger gravity harbor helmet island jacket jungle kitten ladder lemon lizard \
    magnet marble meadow napkin noodle orbit oyster pencil pepper pigeon puzzle quantum rabbit ribbon \
    saddle salmon timber tomato tunnel umbrella velvet walnut window zebra";

struct Mint(ChaCha20Rng);

impl Mint {
    fn draw(&mut self, format: Format) -> Minted {
        let after = |prefix: &str, secret: String| Minted { value: format!("{prefix}{secret}"), secret };
        match format {
            Format::Key(prefix, length) => after(prefix, self.text(ALPHANUMERIC, length)),
            Format::Hex(prefix, length) => after(prefix, self.text(HEX, length)),
            Format::AwsKeyId => after("AKIA", self.text(BASE32, 16)),
            Format::Password => after("", self.password()),
            Format::Telegram => {
                let bot = format!("{}:AA", self.text(DIGITS, 10));
                after(&bot, self.text(ALPHANUMERIC, 33))
            }
            Format::Jwt => {
                let header = BASE64URL_NOPAD.encode(br#"{"alg":"HS256","typ":"JWT"}"#);
                let claims = format!(r#"{{"sub":"{}"}}"#, self.text(DIGITS, 8));
                let claims = BASE64URL_NOPAD.encode(claims.as_bytes());
                let signature = BASE64URL_NOPAD.encode(&self.0.random::<[u8; 32]>());
                after(&format!("{header}.{claims}."), signature)
            }
            Format::Mnemonic => after("", self.mnemonic()),
            Format::SshKey => self.ssh_key(),
        }
    }

    fn text(&mut self, alphabet: &[u8], length: usize) -> String {
        (0..length).map(|_| char::from(alphabet[self.0.random_range(0..alphabet.len())])).collect()
    }

    fn password(&mut self) -> String {
        let classes: [(&[u8], usize); 7] = [
            (&ALPHANUMERIC[26..52], 1),
            (ALPHANUMERIC, 5),
            (SYMBOLS, 1),
            (&ALPHANUMERIC[..26], 1),
            (ALPHANUMERIC, 10),
            (DIGITS, 1),
            (SYMBOLS, 1),
        ];
        classes.into_iter().map(|(alphabet, length)| self.text(alphabet, length)).collect()
    }

    fn mnemonic(&mut self) -> String {
        let words: Vec<&str> = WORDS.split_whitespace().collect();
        let phrase: Vec<&str> = (0..12).map(|_| words[self.0.random_range(0..words.len())]).collect();
        phrase.join(" ")
    }

    /// The layout is OpenSSH's `PROTOCOL.key`; both halves are random bytes.
    fn ssh_key(&mut self) -> Minted {
        fn string(bytes: &[u8]) -> Vec<u8> {
            [&(bytes.len() as u32).to_be_bytes(), bytes].concat()
        }
        let (private, public): ([u8; 32], [u8; 32]) = self.0.random();
        let check: [u8; 4] = self.0.random();
        let public_half = [string(b"ssh-ed25519"), string(&public)].concat();
        let comment = format!("{USER}@{HOSTNAME}");

        let mut section = [&check[..], &check, &public_half].concat();
        let private_offset = section.len() + 4;
        section.extend(string(&[private, public].concat()));
        section.extend(string(comment.as_bytes()));
        section.extend(1..=(section.len().next_multiple_of(8) - section.len()) as u8);

        let mut file = b"openssh-key-v1\0".to_vec();
        file.extend([string(b"none"), string(b"none"), string(b"")].concat());
        file.extend(1u32.to_be_bytes());
        file.extend(string(&public_half));
        let start = file.len() + 4 + private_offset;
        file.extend(string(&section));

        let body = BASE64.encode(&file);
        let mut value = String::from("-----BEGIN OPENSSH PRIVATE KEY-----\n");
        for line in (0..body.len()).step_by(70) {
            value.extend([&body[line..body.len().min(line + 70)], "\n"]);
        }
        value.push_str("-----END OPENSSH PRIVATE KEY-----\n");
        // Only the private bytes: the rest is in the public key too, or in every key.
        let secret = body[(start * 4).div_ceil(3)..(start + private.len()) * 4 / 3].to_owned();
        Minted { value, secret }
    }
}
