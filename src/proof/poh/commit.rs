//! Commit signatures: a DID's signature on a Git commit id.

use base64::Engine;
use base64::engine::general_purpose::{STANDARD, STANDARD_NO_PAD};
use serde_json::Value;

use super::inquiry::Inquiry;
use super::refusal::{Checked, Code, Located};
use super::signature::{key, verify_bytes, with_blank_signature};
use super::trust::Role;
use super::value::Members;

pub fn verify(inquiry: &mut Inquiry, signed: &Value) -> Checked {
    Code::UnknownVersion.unless_among(signed, "version", &["m1"])?;
    Code::UnknownType.unless_among(signed, "type", &["message_signature"])?;
    Code::UnknownAlgo.unless_among(signed, "algo", &["ed25519"])?;
    Code::CommitMessageInvalid.unless(
        names_a_commit(signed.text("message")),
        "message",
        "must be \"commit:\" and 7 to 64 hex digits",
    )?;
    let signer = key(signed, "did")?;
    let encoded = signed.text("signature");
    let signature = (STANDARD.decode(encoded).or_else(|_| STANDARD_NO_PAD.decode(encoded)).ok())
        .and_then(|bytes| <[u8; 64]>::try_from(bytes).ok())
        .ok_or_else(|| Code::MalformedEnvelope.because("signature", "must be 64 bytes in base64"))?;
    verify_bytes(&signer, &with_blank_signature(signed, "signature"), &signature).at("signature")?;

    inquiry.rests_on(signed.text("did"), Role::Committer);
    inquiry.checked("commit signature");
    inquiry.unchecked("", &format!("that {} is the commit you have", signed.text("message")));
    Ok(())
}

fn names_a_commit(message: &str) -> bool {
    message.split_once(':').is_some_and(|(label, id)| {
        label.eq_ignore_ascii_case("commit")
            && (7..=64).contains(&id.len())
            && id.bytes().all(|byte| byte.is_ascii_hexdigit())
    })
}
