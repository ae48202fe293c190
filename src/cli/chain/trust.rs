use anyhow::{Result, bail, ensure};
use serde_json::json;

use crate::cli::output::Format;
use crate::cli::{Exit, input, output};
use crate::host::State;
use crate::host::trust::TrustedKey;
use crate::proof::crypto::Did;
use crate::proof::trust::Role;
use crate::skill::text::printable;

const EXAMPLES: &str = "Examples:
  claw-integrity trust add lab did:key:z6Mk… --role attester
  claw-integrity trust remove lab";

#[derive(clap::Subcommand)]
#[command(after_help = EXAMPLES)]
#[allow(clippy::large_enum_variant, reason = "there is one for each process")]
pub enum Command {
    /// Believe a key, under a name of your choice. Get the DID from its holder, not from a bundle
    Add {
        name: String,
        #[arg(value_parser = input::did)]
        did: Did,
        /// Believe it in this role only [default: every role]
        #[arg(long, value_enum)]
        role: Vec<Role>,
    },
    /// Show the keys that you believe
    List {
        #[arg(long, value_enum, default_value_t)]
        format: Format,
    },
    /// Stop believing a key
    Remove {
        #[arg(value_name = "NAME|DID")]
        key: String,
    },
}

impl Command {
    pub fn run(self) -> Result<Exit> {
        let state = State::locate()?;
        match self {
            Self::Add { name, did, role } => add(&state, TrustedKey { name, did, roles: role })?,
            Self::List { format } => list(&state.trusted_keys()?, format)?,
            Self::Remove { key } => remove(&state, &key)?,
        }
        Ok(Exit::Fine)
    }
}

fn add(state: &State, mut key: TrustedKey) -> Result<()> {
    let name = &key.name;
    ensure!(!name.trim().is_empty() && !name.starts_with("did:"), "give the key a name of your own, then its DID");
    key.roles.sort();
    key.roles.dedup();
    state.edit_trusted_keys(|keys| {
        match keys.iter_mut().find(|known| known.name == *name) {
            Some(known) if known.did != key.did => bail!("{name} already names {}; remove it first", known.did),
            Some(known) => *known = key.clone(),
            None => keys.push(key.clone()),
        }
        Ok(())
    })?;
    output::note(format_args!("You now trust {name} as {}.", roles(&key)));
    Ok(())
}

fn remove(state: &State, name_or_did: &str) -> Result<()> {
    state.edit_trusted_keys(|keys| {
        let before = keys.len();
        keys.retain(|key| key.name != name_or_did && key.did.to_string() != name_or_did);
        ensure!(keys.len() < before, "{name_or_did} is not in your trust list");
        Ok(())
    })?;
    output::note(format_args!("Removed {name_or_did} from your trust list."));
    Ok(())
}

fn list(keys: &[TrustedKey], format: Format) -> Result<()> {
    if format == Format::Json {
        return output::print_json(&json!({"keys": keys}));
    }
    if keys.is_empty() {
        output::note("You trust no key but your own. Add one with: claw-integrity trust add NAME DID");
    }
    let width = keys.iter().map(|key| key.name.chars().count()).max().unwrap_or(0);
    keys.iter()
        .try_for_each(|key| output::print(format_args!("{:width$}  {}  {}", printable(&key.name), key.did, roles(key))))
}

fn roles(key: &TrustedKey) -> String {
    let roles = if key.roles.is_empty() { &[Role::Owner, Role::Attester, Role::Auditor][..] } else { &key.roles };
    roles.iter().map(Role::to_string).collect::<Vec<_>>().join(", ")
}
