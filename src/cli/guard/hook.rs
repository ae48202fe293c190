//! `hook`: carries the plugin's messages from stdin, and the replies to stdout.

use std::path::PathBuf;

use anyhow::Result;

use crate::cli::{Exit, input, output};
use crate::guard::config::guard_settings::OnDrift;
use crate::guard::plugin::Session;

#[derive(clap::Args)]
pub struct Args {
    #[arg(long)]
    protocol: u32,
    #[arg(long)]
    home: PathBuf,
    #[arg(long, value_enum, default_value_t)]
    on_drift: OnDrift,
    #[arg(long)]
    agent: Option<String>,
    /// The script that the calling OpenClaw was started from
    #[arg(long)]
    entry: Option<PathBuf>,
}

impl Args {
    pub(super) fn run(self) -> Result<Exit> {
        let Self { protocol, home, on_drift, agent, entry } = self;
        let mut session = Session::open(protocol, home, on_drift, agent, entry, input::identity)?;
        for line in std::io::stdin().lines().map_while(Result::ok) {
            if output::print(serde_json::json!(session.answer(&line))).is_err() {
                break;
            }
        }
        session.close().map(|()| Exit::Fine)
    }
}
