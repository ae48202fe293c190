//! The flags that say how an attester works, which `attest` and `serve` share.

use anyhow::Result;

use crate::host::State;
use crate::inspect::Inspector;
use crate::snapshot::Limits;

#[derive(Clone, Debug, Default, clap::Args)]
pub struct AttesterArgs {
    /// Accept jobs from this owner, besides those in your trust list
    #[arg(long, value_name = "DID|NAME")]
    pub trust: Vec<String>,
    /// Whether to run the skills among honeytokens
    #[arg(long, value_enum, value_name = "WHEN", default_value_t)]
    sandbox: When,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, clap::ValueEnum)]
enum When {
    /// If a backend is ready. Never downloads
    #[default]
    Auto,
    /// Fail if there is no backend
    Always,
    /// Static checks only
    Never,
}

impl AttesterArgs {
    pub fn inspector(&self, state: &State, limits: Limits) -> Result<Inspector> {
        anyhow::ensure!(self.sandbox != When::Always, "no sandbox is available");
        Inspector::for_user(state, limits)
    }
}
