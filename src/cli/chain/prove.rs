use std::path::PathBuf;

use anyhow::{Context as _, Result, ensure};

use crate::cli::limit_args::LimitArgs;
use crate::cli::{Exit, input, output};
use crate::host::destination::Inputs;
use crate::host::files::Visibility;
use crate::proof::manifest::Proof;

const EXAMPLES: &str = "Examples:
  claw-integrity manifest --salt -o manifest.json
  claw-integrity prove manifest.json skill:weather -o proof.json
  claw-integrity prove public-manifest.json bootstrap:SOUL.md --public";

#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Args {
    /// The manifest that holds the component
    manifest: PathBuf,
    /// `bootstrap:FILE`, `skill:NAME`, `tools` or `template`
    #[arg(value_name = "KIND:NAME")]
    component: String,
    /// All of the agent's files are public, so the manifest needs no salt
    #[arg(long)]
    public: bool,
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
        ensure!(
            manifest.is_salted() || self.public,
            "{} is not salted, so the proof would let its reader confirm guesses of the agent's other files. Run \
             `claw-integrity manifest --salt -o salted.json`, with the flags that chose the agent, and prove from that; \
             or add --public if all of its files are public",
            self.manifest.display()
        );
        let destination = Inputs::default().and([&self.manifest]).destination(self.output.as_deref())?;
        output::save_json(&destination, &proof, Visibility::Shared)?;
        let file = output::name_of(&destination, "proof.json");
        output::next("Next", format_args!("verify {file} --root {}", manifest.root()));
        Ok(Exit::Fine)
    }
}
