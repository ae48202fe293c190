//! `gate`: OpenClaw's install policy. It reads one request and allows nothing but what is `safe`.

use std::io::IsTerminal as _;
use std::path::{Path, PathBuf};

use anyhow::{Context as _, Result, bail, ensure};
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::{accepted, journal};
use crate::attest;
use crate::canonical::Digest;
use crate::canonical::text::printable;
use crate::cli::{Exit, input, output};
use crate::host::capture::{self, Keep};
use crate::host::targets;
use crate::host::{self, State};
use crate::inspect::{self, Inspector};
use crate::permissions;
use crate::scan::{Decision, Finding, Severity, SkillReport};
use crate::skill::{Kind, Skill};
use crate::snapshot::{Limits, RelPath, Snapshot};

const PROTOCOL: u32 = 1;
const MAX_REQUEST_BYTES: u64 = 1 << 20;
/// OpenClaw shows only a few thousand characters.
const SHOWN_FINDINGS: usize = 8;
const SHOWN_PERMISSIONS: usize = 12;

const EXAMPLES: &str =
    "OpenClaw runs `gate` itself, once `setup` has made it the install policy. A refusal gives the hash.

Examples:
  claw-integrity gate --accept HASH
  claw-integrity gate --revoke HASH";

#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Args {
    /// Let the skill or plugin with exactly this hash be installed, or be used from a task folder
    #[arg(long, value_name = "HASH", allow_hyphen_values = true)]
    accept: Option<Digest>,
    /// Take back an --accept
    #[arg(long, value_name = "HASH", allow_hyphen_values = true, conflicts_with = "accept")]
    revoke: Option<Digest>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Request {
    protocol_version: u32,
    target_type: String,
    target_name: String,
    source_path: PathBuf,
    #[serde(default)]
    origin: Value,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct Response {
    protocol_version: u32,
    decision: &'static str,
    #[serde(skip_serializing_if = "Option::is_none")]
    reason: Option<String>,
    findings: Vec<Remark>,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct Remark {
    rule_id: String,
    severity: &'static str,
    message: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    file: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    line: Option<usize>,
}

impl Args {
    pub(super) fn run(self) -> Result<Exit> {
        if let Some(hash) = self.accept {
            accepted::add(&State::locate()?, hash)?;
            output::print(format_args!("Accepted {hash}. A change to any of its files gives another hash."))?;
        } else if let Some(hash) = self.revoke {
            accepted::remove(&State::locate()?, hash)?;
            output::print(format_args!("Revoked {hash}."))?;
        } else {
            ensure!(!std::io::stdin().is_terminal(), "OpenClaw runs this command; `claw-integrity setup` installs it");
            // OpenClaw shows the reason only after exit code 0.
            let failed = |error| {
                Response::new(Some(format!("claw-integrity could not check this install: {error:#}")), Vec::new())
            };
            output::print_json(&decide().unwrap_or_else(failed))?;
        }
        Ok(Exit::Fine)
    }
}

fn decide() -> Result<Response> {
    let request: Request =
        serde_json::from_value(input::read_json(Path::new("-"), MAX_REQUEST_BYTES)?).context("the request")?;
    ensure!(
        request.protocol_version == PROTOCOL,
        "protocol version {} needs a newer claw-integrity",
        request.protocol_version
    );
    let (state, limits) = (State::locate()?, Limits::default());
    let subject = request.subject(&limits)?;
    let inspector = Inspector::for_user(&state, limits)?;
    let reports = inspector.inspect_all(std::slice::from_ref(&subject));
    let signed = reports.first().context("the scan gave no report")?;
    // The user's baseline decides the install, but is no part of the signed verdict.
    let mut report = signed.clone();
    inspect::user_baseline(&state)?.apply(&mut report);

    let mut remarks: Vec<Remark> = report.findings.iter().take(SHOWN_FINDINGS).map(Remark::of_finding).collect();
    let permissions = permissions::summary(&subject).into_iter().take(SHOWN_PERMISSIONS);
    remarks.extend(permissions.map(|item| Remark::note("permissions", &item.text)));
    // `doctor`, ours or OpenClaw's, only tries the gate out.
    if request.origin["type"] != "doctor" {
        let verdict =
            attest::sign_verdicts(&input::identity(&state)?, subject.kind, &reports, inspector.method(), host::now())?;
        let path = journal::save_bundle(&state, journal::VERDICTS, &verdict)?;
        remarks.push(Remark::note(
            "verdict",
            &format!("claw-integrity: {}. Signed verdict: {}", outcome(signed), path.display()),
        ));
    }
    let is_allowed = report.decision == Decision::Safe || accepted::contains(&state, &subject.files);
    if is_allowed && subject.kind == Kind::Skill {
        remarks.push(Remark::note(
            "lock",
            "If the agent is locked, `claw-integrity check` says how to approve the skill.",
        ));
    }
    Ok(Response::new((!is_allowed).then(|| refusal(&subject, &report)), remarks))
}

impl Request {
    fn subject(&self, limits: &Limits) -> Result<Skill> {
        let kind = match self.target_type.as_str() {
            "skill" => Kind::Skill,
            "plugin" => Kind::Plugin,
            other => bail!("it does not know how to check a `{other}`"),
        };
        let path = &self.source_path;
        let real = path.canonicalize().with_context(|| format!("cannot read {}", path.display()))?;
        let files = if real.is_dir() {
            targets::read_folder(path, kind, limits).files
        } else {
            let name = RelPath::lossy(&path.file_name().unwrap_or_default().to_string_lossy());
            let entry = capture::entry(&real, Keep::Contents, limits).context("the file has gone")?;
            Snapshot::from_iter([(name, entry)])
        };
        Ok(Skill { name: self.target_name.clone(), path: path.display().to_string(), files, kind })
    }
}

impl Response {
    fn new(refusal: Option<String>, findings: Vec<Remark>) -> Self {
        let decision = if refusal.is_some() { "block" } else { "allow" };
        Self {
            protocol_version: PROTOCOL,
            decision,
            reason: refusal.map(|reason| printable(&reason).into_owned()),
            findings,
        }
    }
}

impl Remark {
    fn of_finding(finding: &Finding) -> Self {
        let severity = match finding.severity {
            severity if severity >= Severity::High => "critical",
            Severity::Medium => "warn",
            _ => "info",
        };
        let file = Some(printable(&finding.file).into_owned());
        Self { severity, file, line: Some(finding.line), ..Self::note(&finding.rule, &finding.message) }
    }

    fn note(rule: &str, message: &str) -> Self {
        Self {
            rule_id: rule.to_owned(),
            // When it goes ahead with an install, OpenClaw shows nothing milder.
            severity: "warn",
            message: printable(message).into_owned(),
            file: None,
            line: None,
        }
    }
}

fn outcome(report: &SkillReport) -> &'static str {
    match report.decision {
        Decision::Safe => "no threats found by a static scan",
        Decision::Incomplete => "part of it could not be checked",
        Decision::Suspicious => "it is suspicious",
        Decision::Malicious | Decision::Quarantined => "it is malicious",
    }
}

/// The way out comes first, because OpenClaw cuts a long reason short.
fn refusal(subject: &Skill, report: &SkillReport) -> String {
    let way_out = match subject.files.ensure_whole() {
        Ok(()) => format!(
            "If you have read it and trust it, run `{}` and install it again.",
            accepted::command(&subject.files)
        ),
        Err(cause) => format!("It cannot be accepted by its hash: {cause}."),
    };
    let worst = report
        .findings
        .first()
        .map(|finding| format!(" Worst finding: {}:{}: {}", finding.file, finding.line, finding.message));
    format!("claw-integrity says {}. {way_out}{}", outcome(report), worst.unwrap_or_default())
}
