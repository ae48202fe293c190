//! The edges of a job's life, which need a chosen clock or an attester who lies.

use jiff::{SignedDuration, Timestamp};
use serde_json::{Value, json};

use super::attestation::{self, Results};
use super::*;
use crate::proof::canonical::{Digest, b64u, json};
use crate::proof::crypto::{Identity, Recipient, seal};
use crate::proof::manifest::{Agent, Claims, Mode, Template, Tools};
use crate::proof::pack::{Job, Pack, Task};
use crate::proof::snapshot::{Limits, Snapshot};
use crate::proof::subject::{Kind, Skill};
use crate::proof::trust::{Role, Trust};
use crate::scan::Scanner;

const SEALED_AT: Timestamp = Timestamp::constant(1_768_521_600, 0);
const HOUR: i64 = 3600;

fn at(seconds: i64) -> Timestamp {
    SEALED_AT + SignedDuration::from_secs(seconds)
}

fn owner() -> Identity {
    Identity::from_seed(&[1; 32].into())
}

fn attester() -> Identity {
    Identity::from_seed(&[2; 32].into())
}

/// Ten bytes in all. Its skill has two files, one of them two folders deep.
fn pack(soul: &str) -> Pack {
    let claims = Claims {
        agent_id: "agent:main".into(),
        tools: Tools::of(None, &Value::Null, None),
        template: Template::of(None, Mode::Full),
    };
    let workspace = Agent::workspace_subject(".".into(), Snapshot::of_texts([("SOUL.md", soul)]));
    let files = Snapshot::of_texts([("SKILL.md", "Help."), ("a/b/c.txt", "1")]);
    let skill = Skill { name: "units".into(), path: "units".into(), files, kind: Kind::Skill };
    let task = Task { text: "Say hello.".into(), hosts: Vec::new(), config: json!({}) };
    let agent = Agent::new(claims, workspace, vec![skill], None).unwrap();
    Pack { agent, environment: Default::default(), task: Some(task) }
}

fn seal(pack: &Pack, lifetime: i64, limits: &Limits) -> Result<Job, JobError> {
    let lifetime = SignedDuration::from_secs(lifetime);
    seal_job(&owner(), pack, &json!({}), attester().did().into(), lifetime, limits, SEALED_AT)
}

fn accept(pack: &Pack, limits: &Limits, now: Timestamp) -> Result<AcceptedJob, JobError> {
    let mut trust = Trust::default();
    trust.allow(owner().did(), &[]);
    accept_job(&seal(pack, HOUR, &Limits::default()).unwrap(), &attester(), &trust, limits, now)
}

fn bundle(now: Timestamp) -> Value {
    let job = accept(&pack("Calm"), &Limits::default(), now).unwrap();
    let reports =
        job.pack.agent.subjects().iter().map(|skill| Scanner::new(Limits::default()).scan(skill, |_| ()).0).collect();
    let method = Method { rules_b64u: Digest::of("rules"), intel_b64u: None, sandbox: None };
    job.attest(&attester(), reports, method, Some(TaskOutcome::Declined { reason: "busy".into() })).unwrap()
}

#[test]
fn a_job_is_good_from_five_minutes_early_to_its_last_second() {
    for (seconds, is_accepted) in [(-301, false), (-300, true), (HOUR, true), (HOUR + 1, false)] {
        assert_eq!(accept(&pack("Calm"), &Limits::default(), at(seconds)).is_ok(), is_accepted, "{seconds}");
    }
    for seconds in [-300, HOUR] {
        verify(&bundle(at(seconds)), at(2 * HOUR)).unwrap();
    }
    assert!(matches!(seal(&pack("Calm"), 0, &Limits::default()), Err(JobError::Lifetime)));
}

#[test]
fn a_pack_may_reach_each_limit_but_not_pass_it() {
    let exact = Limits { pack_bytes: 10, files: 2, depth: 2, ..Limits::default() };
    assert!(seal(&pack("Calm"), HOUR, &exact).is_ok() && accept(&pack("Calm"), &exact, SEALED_AT).is_ok());
    for lower in [Limits { pack_bytes: 9, ..exact }, Limits { files: 1, ..exact }, Limits { depth: 1, ..exact }] {
        assert!(accept(&pack("Calm"), &lower, SEALED_AT).is_err(), "{lower:?}");
    }
}

#[test]
fn a_header_that_lists_too_much_is_not_parsed() {
    let mut flood = pack("Calm");
    flood.environment.insert("LIST".into(), ",".repeat(1_000_001));
    let refusal = accept(&flood, &Limits::default(), SEALED_AT).err().unwrap();
    assert!(refusal.to_string().contains("lists too much"), "{refusal}");
}

#[test]
fn the_owner_notices_a_sealed_report_that_contradicts_the_public_claims() {
    let honest = bundle(SEALED_AT);
    let verified = verify(&honest, SEALED_AT).unwrap();
    let open_after = |pointer: &str, value: Value| {
        let mut report = json!(PrivateReport::open(&verified, Some(&owner())).unwrap());
        *report.pointer_mut(pointer).unwrap() = value;
        let sealed = seal::seal(&[&json::jcs(&report)], &Recipient::Signer(owner().did()));
        let results = Results {
            verdicts_b64u: Digest::of_json(&honest["verdicts"]),
            report_b64u: Digest::of(&sealed),
            method: verified.method().unwrap().clone(),
            run: verified.task().cloned(),
        };
        let mut lie = honest.clone();
        lie["sealed_report"] = b64u::encode(sealed).into();
        lie["execution_attestations"] =
            json!([attestation::sign(&verified.statement, results, &attester(), SEALED_AT).unwrap()]);
        PrivateReport::open(&verify(&lie, SEALED_AT).unwrap(), Some(&owner())).map_err(|error| error.to_string())
    };
    assert!(open_after("/task/reason", json!("idle")).is_ok());
    assert!(open_after("/skills/0/decision", json!("malicious")).unwrap_err().contains("contradicts"));
    assert!(open_after("/task", Value::Null).unwrap_err().contains("contradicts"));
    assert!(open_after("/manifest", json!(pack("Loud").agent.manifest())).unwrap_err().contains("sealed manifest"));
}

#[test]
fn a_pin_shuts_out_even_a_trusted_key() {
    let mut trust = Trust::default();
    trust.allow(owner().did(), &[]);
    trust.pin(Role::Attester, attester().did());
    assert!(trust.allows(&owner().did(), Role::Owner) && !trust.allows(&owner().did(), Role::Attester));
}

#[test]
fn a_later_bundle_is_named_as_such_whatever_else_it_changed() {
    let mut later = bundle(SEALED_AT);
    later["envelope"]["payload"]["metadata"]["claw_integrity"]["type"] = "claw_integrity_bundle_v2".into();
    later["novelty"] = true.into();
    assert_eq!(verify(&later, SEALED_AT).unwrap_err().code(), "UNKNOWN_VERSION");
}
