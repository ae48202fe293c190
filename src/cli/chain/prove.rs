use std::path::PathBuf;

use anyhow::{Context as _, Result};

use crate::cli::limit_args::LimitArgs;
use crate::cli::{Exit, input, output};
use crate::host::files::Visibility;
use crate::manifest::Proof;

const EXAMPLES: &str = "Examples:
  claw-integrity prove manifest.json skill:weather -o proof.json
  claw-integrity prove manifest.json bootstrap:SOUL.md";

#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Args {
    /// The manifest that holds the component
    manifest: PathBuf,
    /// `bootstrap:FILE`, `skill:NAME`, `tools` or `template`
    #[arg(value_name = "KIND:NAME")]
    component: String,
    /// Write the proof here [default: stdout]
    #[arg(short, long, value_name = "FILE")]
    output: Option<PathBuf>,
    #[command(flatten)]
    limits: LimitArgs,
}

impl Args {
    pub fn run(self) -> Result<Exit> {
        let manifest = input::manifest(&self.manifest, &self.limits.limits())?;
        let proof = Proof::new(&manifest, &self.component).with_context(|| self.manifest.display().to_string())?;
        output::save_json(self.output.as_deref(), &proof, Visibility::Shared)?;
        if !manifest.is_salted() {
            output::note(
                "The manifest is not salted, so the proof lets a reader test guesses of its other components.",
            );
        }
        let file = output::name_of(self.output.as_deref(), "proof.json");
        output::next("Next", format_args!("verify {file} --root {}", manifest.root()));
        Ok(Exit::Fine)
    }
}
