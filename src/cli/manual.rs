//! Shell completions and man pages, made from the same definitions as `--help`.

use std::path::{Path, PathBuf};

use anyhow::{Context as _, Result};
use clap_complete::Shell;

use super::{Exit, output};
use crate::host::files::{self, Visibility};

const COMPLETIONS_EXAMPLES: &str = "Examples:
  claw-integrity completions bash > ~/.local/share/bash-completion/completions/claw-integrity
  claw-integrity completions fish > ~/.config/fish/completions/claw-integrity.fish";
const MAN_EXAMPLES: &str = "Examples:
  claw-integrity man | man -l -
  claw-integrity man --into ~/.local/share/man/man1";

#[derive(clap::Subcommand)]
pub enum Command {
    /// Print a shell's completion script
    #[command(after_help = COMPLETIONS_EXAMPLES)]
    Completions {
        /// The shell to complete in
        shell: Shell,
    },
    /// Print the man page, or write one for every command
    #[command(after_help = MAN_EXAMPLES)]
    Man {
        /// Write all pages into this folder
        #[arg(long, value_name = "DIR")]
        into: Option<PathBuf>,
    },
}

impl Command {
    pub(super) fn run(self, program: clap::Command) -> Result<Exit> {
        let mut program = program.disable_help_subcommand(true);
        program.build();
        match self {
            Self::Completions { shell } => {
                let mut script = Vec::new();
                clap_complete::generate(shell, &mut program, env!("CARGO_PKG_NAME"), &mut script);
                // For bash, clap_complete spells a hyphen in the program's name in two ways, which then never match.
                let script = String::from_utf8(script)?.replace("claw__subcmd__integrity", "claw__integrity");
                output::print_bytes(script.as_bytes())?;
            }
            Self::Man { into: None } => output::print_bytes(&page(&program)?.1)?,
            Self::Man { into: Some(folder) } => {
                std::fs::create_dir_all(&folder).with_context(|| format!("cannot create {}", folder.display()))?;
                write_pages(&program, &folder)?;
            }
        }
        Ok(Exit::Fine)
    }
}

fn write_pages(command: &clap::Command, folder: &Path) -> Result<()> {
    let (name, text) = page(command)?;
    files::write(&folder.join(name), &text, Visibility::Shared)?;
    command.get_subcommands().filter(|child| !child.is_hide_set()).try_for_each(|child| write_pages(child, folder))
}

/// Its file name and its text.
fn page(command: &clap::Command) -> Result<(String, Vec<u8>)> {
    let (page, mut text) = (clap_mangen::Man::new(command.clone()), Vec::new());
    page.render(&mut text)?;
    Ok((page.get_filename(), text))
}
