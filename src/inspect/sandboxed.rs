//! The sandbox, as the pipeline uses it.

use super::inspector::Runner;
use crate::proof::bundle::SandboxUsed;
use crate::proof::canonical::Digest;
use crate::proof::subject::Skill;
use crate::proof::verdict::SandboxReport;
use crate::sandbox::Sandbox;

impl Runner for Sandbox {
    fn run(&self, skill: &Skill) -> SandboxReport {
        self.run(skill)
    }

    fn used(&self) -> SandboxUsed {
        self.description().into()
    }

    fn fingerprint(&self) -> Digest {
        self.fingerprint()
    }

    fn has_model(&self) -> bool {
        self.description().model.is_some()
    }

    fn jobs(&self) -> usize {
        self.jobs()
    }
}
