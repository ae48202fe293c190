//! Skills that ClawHub installed, against the fingerprint that OpenClaw recorded.

use serde_json::json;

use crate::Owner;

/// OpenClaw's `fileTreeSha256` of `SKILL.md` = `a\n` and `scripts/x.sh` = `b\n`.
const VECTOR: &str = "sha256:afff1ea1c3552600251b6356b5888834b5ec09e7e4135b5e5d9f32dad6180ed0";

fn differs(owner: &Owner) -> bool {
    owner.run("check --format json").json()["differs_from_clawhub"] == json!(["hub"])
}

#[test]
fn the_fingerprint_is_openclaws() {
    // OpenClaw would skip the vector's SKILL.md, so it is checked here against the rule that the next lines use.
    let fingerprint = |skill_file: &str| {
        let hex = |bytes: &[u8]| data_encoding::HEXLOWER.encode(&<sha2::Sha256 as sha2::Digest>::digest(bytes));
        let listing = json!([
            {"path": "SKILL.md", "type": "file", "sha256": hex(skill_file.as_bytes())},
            {"path": "scripts", "type": "directory"},
            {"path": "scripts/x.sh", "type": "file", "sha256": hex(b"b\n")},
        ]);
        format!("sha256:{}", hex(listing.to_string().as_bytes()))
    };
    assert_eq!(fingerprint("a\n"), VECTOR);

    for records in [".clawhub", ".clawdhub"] {
        let (owner, text) = (Owner::new(), crate::skill("From the hub."));
        owner.write("skills/hub/SKILL.md", &text);
        owner.write("skills/hub/scripts/x.sh", "b\n");
        let origin = json!({"slug": "hub", "installedVersion": "1.2.0", "fileTreeSha256": fingerprint(&text)});
        owner.write(&format!("skills/hub/{records}/origin.json"), origin.to_string());
        assert!(!owner.run("lock").exits(0).stderr.contains("ClawHub") && !differs(&owner));

        owner.write("skills/hub/scripts/__pycache__/y.cpython-312.pyc", "");
        assert!(!differs(&owner));

        owner.write("skills/hub/scripts/x.sh", "c\n");
        owner.run("lock").exits(0).says("hub differs from what was installed from ClawHub (version 1.2.0)");
        owner.run("check").exits(0).says("hub differs from what was installed");
        assert!(differs(&owner));
    }
}
