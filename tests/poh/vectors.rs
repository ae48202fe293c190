//! Whole files with known answers.

use crate::support::{User, shared};
use crate::{table, vector, verify};

#[test]
fn our_vectors_give_their_stated_results() {
    let (user, config) = (User::new(), vector("config.json"));
    let rows = table(vector("expected.tsv"));
    let on_disk: usize =
        ["honest", "weak"].iter().map(|folder| std::fs::read_dir(vector(folder)).unwrap().count()).sum();
    assert_eq!(rows.len() + 1, on_disk, "every file but the URM has a row");
    for row in rows {
        let urm = row.get("urm").map(|name| vector(name));
        let mut options = vec!["--any-signer", "--config", &config];
        options.extend(urm.iter().flat_map(|urm| ["--urm", urm]));
        let run = verify(&user, &vector(&row["file"]), &options).says(row.get("output_holds").map_or("", |text| text));
        let Some(code) = row.get("reason_code") else {
            assert!(matches!(run.code, 1 | 2), "{row:?} {run:?}");
            continue;
        };
        let report = run.exits(i32::from(code != "OK")).json();
        assert_eq!(report["reason_code"], **code, "{row:?}");
        assert_eq!(report["proof_tier"].as_str(), row.get("proof_tier").map(String::as_str), "{row:?}");
    }
}

#[test]
#[ignore = "needs CLAW_INTEGRITY_SHARED"]
fn outside_data_the_conformance_vectors_and_real_runs_agree_with_upstream() {
    let user = User::new();
    let path = |name: &str| shared("poh/vectors").join(name).display().to_string();
    let rows = table(shared("poh/expected.tsv"));
    assert_eq!(rows.len(), 47);
    for row in rows {
        let config = row.get("config").map(|name| path(name));
        let mut options = vec!["--any-signer"];
        options.extend(config.iter().flat_map(|config| ["--config", config]));
        let expired_since = row.get("agree").is_some_and(|agree| agree == "NO");
        let (status, reason) = if expired_since {
            let today = verify(&user, &path(&row["file"]), &options).exits(1).json();
            assert_eq!(today["reason_code"], "EXPIRED_TTL", "{row:?}");
            options.extend(["--at", "2026-02-18T00:00:00Z"]);
            (&row["repo_expected"], &row["repo_reason"])
        } else {
            (&row["ref_status"], &row["ref_reason"])
        };
        let report = verify(&user, &path(&row["file"]), &options).exits(i32::from(status != "PASS")).json();
        assert_eq!(
            [&report["status"], &report["reason_code"], &report["kind"]],
            [status, reason, &row["kind"]],
            "{row:?}"
        );
        if row["ref_status"] == "PASS" {
            assert_eq!(report["proof_tier"].as_str(), row.get("ref_proof_tier").map(String::as_str), "{row:?}");
        }
    }
}

#[test]
#[ignore = "needs CLAW_INTEGRITY_SHARED"]
fn outside_data_every_layout_passes_with_its_extras_unchecked() {
    let user = User::new();
    let path = |name: &str| shared("poh/own").join(name).display().to_string();
    let rows = table(path("expected.tsv"));
    assert_eq!(rows.len(), 9);
    for row in rows {
        let report =
            verify(&user, &path(&row["file"]), &["--any-signer", "--config", &path("config.json")]).exits(0).json();
        assert_eq!([&report["status"], &report["kind"]], ["PASS", &row["kind"]], "{row:?}");
        assert_eq!(report["proof_tier"].as_str(), row.get("ref_proof_tier").map(String::as_str), "{row:?}");
    }
    let wrapped = verify(&user, &path("wrapper-bundle.json"), &["--any-signer"]).json();
    for extra in ["prompt_integrity_manifest", "scan_verdicts"] {
        assert!(wrapped["unchecked"].to_string().contains(extra), "{wrapped}");
    }
}
