//! Reads a file and what belongs beside it, and has it checked by the rules for its kind.

use std::path::Path;

use anyhow::{Context as _, Result, ensure};
use serde_json::Value;

use super::capture::{self, Keep};
use super::files;
use crate::proof::canonical::json;
use crate::proof::manifest::{Manifest, Proof};
use crate::proof::poh::{self, OutsideUrm};
use crate::proof::policy::unsigned;
use crate::proof::policy::{Answer, Intact, Policy, Refusal, foreign};
use crate::proof::snapshot::Limits;
use crate::proof::{audit, bundle};

pub struct Verifier<'a> {
    pub policy: &'a Policy,
    /// The run manifest that a bundle refers to.
    pub urm: Option<Value>,
    /// A clawverify allowlist file.
    pub config: Option<Value>,
    /// The skill that an audit must be about.
    pub skill: Option<&'a Path>,
    pub max_bytes: u64,
}

impl Verifier<'_> {
    /// An error means that the file could not be read, or the question not answered.
    pub fn check(&self, path: &Path) -> Result<Answer> {
        let bytes = files::read_input(path, self.max_bytes)?;
        let answer = match json::parse_saved(&bytes) {
            Ok(document) => self.document(&document, path, encoding_rs::Encoding::for_bom(&bytes).is_some()),
            Err(error) if error.is_ambiguity() => Ok(Answer::Invalid(Refusal::new("MALFORMED_JSON", error))),
            Err(error) => Err(error.into()),
        };
        answer.with_context(|| files::input_name(path))
    }

    fn document(&self, document: &Value, path: &Path, has_byte_order_mark: bool) -> Result<Answer> {
        let policy = self.policy;
        ensure!(self.skill.is_none() || audit::is_audit(document), "--skill is for audits, and this is not one");
        if bundle::is_bundle(document) {
            return Ok(match bundle::verify(document, policy.now) {
                Err(invalid) => Answer::Invalid(Refusal::new(invalid.code(), invalid)),
                Ok(bundle) if self.urm.as_ref().is_some_and(|urm| urm != bundle.urm()) => {
                    Answer::Invalid(Refusal::new("URM_MISMATCH", "the --urm file is not the URM that was signed"))
                }
                Ok(bundle) => policy.judge_bundle(&bundle),
            });
        }
        let checked = if Proof::is_one(document) || Manifest::is_one(document) {
            ensure!(
                policy.root.is_some() || policy.agent.is_some() || policy.any_signer,
                "nobody signs this kind of file, so it shows nothing until you name the root that you trust with --root"
            );
            unsigned(document)
        } else if audit::is_audit(document) {
            self.audit(document, path)?
        } else if let Some(kind) = poh::recognise(document) {
            ensure!(
                !has_byte_order_mark,
                "the file starts with a byte order mark, which Proof-of-Harness tools refuse; save it as UTF-8 without one"
            );
            let wants_urm = matches!(kind, poh::Kind::ProofBundle) && self.urm.is_none();
            let beside = if wants_urm { self.urm_beside(path)? } else { None };
            let urm = self.urm.as_ref().map(OutsideUrm::Named).or(beside.as_ref().map(OutsideUrm::Beside));
            foreign::verify(kind, document, urm, self.config.as_ref(), policy)?
        } else if document.get("urm_version").is_some() {
            Err(Refusal::new("UNKNOWN_KIND", "a URM is not signed; verify its bundle and name this file with --urm"))
        } else {
            Err(Refusal::new("UNKNOWN_KIND", "this is not a bundle, attestation, proof, audit or commit signature"))
        };
        Ok(checked.map_or_else(Answer::Invalid, |intact| policy.judge(intact)))
    }

    /// An audit that is stored in a skill is held against that skill, unless another was named.
    fn audit(&self, document: &Value, path: &Path) -> Result<Result<Intact, Refusal>> {
        let own_folder = files::named(Some(path)).and_then(files::real_parent).filter(|it| it.ends_with(audit::FOLDER));
        let skill = self.skill.or_else(|| own_folder.as_deref()?.parent());
        let files = skill.map(|skill| capture::folder(skill, Keep::Contents, &Limits::default())).transpose()?;
        let name = skill.map(|skill| skill.display().to_string());
        Ok(audit::verify(document, name.as_deref().zip(files.as_ref()), self.policy.now))
    }

    /// Reads `X-urm.json`, if the bundle is `X-bundle.json` and there is one.
    fn urm_beside(&self, bundle: &Path) -> Result<Option<Value>> {
        let stem = bundle.file_name().and_then(|name| name.to_str()?.strip_suffix("-bundle.json"));
        let path = stem.map(|stem| bundle.with_file_name(format!("{stem}-urm.json"))).filter(|path| path.exists());
        path.map(|path| files::read_json(&path, self.max_bytes)).transpose()
    }
}
