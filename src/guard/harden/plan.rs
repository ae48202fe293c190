//! `harden`: tightens OpenClaw's settings.

use std::collections::BTreeSet;
use std::fs;
use std::os::unix::fs::PermissionsExt as _;
use std::path::PathBuf;

use anyhow::{Context as _, Result};
use clap::builder::{PossibleValue, PossibleValuesParser};

use super::change::{ConfigChange, Consent, ask};
use super::installed::{self, Record};
use super::{probe, standing};
use crate::canonical::b64u;
use crate::cli::{Exit, output};
use crate::guard::confinement;
use crate::guard::hardening::{self, Facts, MEASURES, Measure, PASSWORD_VARIABLE, SANDBOX, TOKEN_VARIABLE, Tier};
use crate::guard::wiring::{self, BINARY};
use crate::host::State;
use crate::host::openclaw::Install;

/// The two safe measures that are more than a setting.
const GATE: (&str, &str) = ("gate", "Skills and plugins are scanned before they are installed");
const MODES: (&str, &str) = ("modes", "Only you can read the config and the state folder");

const EXAMPLES: &str = "Examples:
  claw-integrity harden --dry-run
  claw-integrity harden --yes --with exec,files --skip mdns
  claw-integrity harden --strict --sandbox";

#[derive(clap::Args, Default)]
#[command(after_help = EXAMPLES)]
pub struct Args {
    /// The OpenClaw profile, as for `openclaw --profile`
    #[arg(long, value_name = "NAME")]
    pub profile: Option<String>,
    /// Also apply the measures that limit what the agent can do
    #[arg(long)]
    pub strict: bool,
    /// Also run the agent's tools in Docker
    #[arg(long)]
    pub sandbox: bool,
    /// Also apply these measures
    #[arg(long, value_name = "MEASURE", value_delimiter = ',', value_parser = names())]
    pub with: Vec<String>,
    /// Leave out these measures
    #[arg(long, value_name = "MEASURE", value_delimiter = ',', value_parser = names(), hide_possible_values = true)]
    pub skip: Vec<String>,
    #[command(flatten)]
    pub consent: Consent,
}

impl Args {
    pub(in crate::cli) fn run(self) -> Result<Exit> {
        let state = State::locate()?;
        let install = standing::install(&state, self.profile.as_deref())?;
        let (settings, facts) = (&install.config.value, facts(&install)?);
        let wants = |name: &str| !hardening::is_skipped(name, &self.skip);
        let due = MEASURES.iter().filter(|measure| wants(measure.name) && !measure.edits(settings, &facts).is_empty());
        let (mut chosen, mut left): (Vec<&Measure>, Vec<&Measure>) = due.partition(|measure| self.selects(measure));
        if chosen.iter().any(|measure| measure.name == SANDBOX) {
            sandbox_can_start(&install).context("the sandbox would fail every run, so nothing was changed")?;
        } else if is_sandboxed(&install)
            && let Err(error) = sandbox_can_start(&install)
        {
            output::warn(format_args!("the sandbox is on, but cannot start: {error:#}"));
        }
        hardening::ignored_password(settings, facts.has_password).into_iter().for_each(output::warn);
        if self.consent.can_ask()
            && !left.is_empty()
            && ask("Go through the stricter measures too, one by one?", false)?
        {
            for measure in std::mem::take(&mut left) {
                if measure.name == SANDBOX
                    && let Err(error) = sandbox_can_start(&install)
                {
                    output::warn(format_args!("the sandbox is left out, as it cannot start: {error:#}"));
                    left.push(measure);
                    continue;
                }
                let needs = if measure.tier == Tier::Sandbox { " (needs Docker)" } else { "" };
                if ask(&format!("{}{needs}?", measure.effect), false)? { &mut chosen } else { &mut left }.push(measure);
            }
        }

        let mut steps: Vec<(&str, &str)> = chosen.iter().map(|measure| (measure.name, measure.effect)).collect();
        let mut edits = hardening::edits(&chosen, settings, &facts);
        let adds_gate = wants(GATE.0) && can_add_gate(&state, &install);
        if adds_gate {
            steps.push(GATE);
            edits.push(wiring::gate(state.folder()));
        }
        let exposed = if wants(MODES.0) { exposed_paths(&install) } else { Vec::new() };
        steps.extend((!exposed.is_empty()).then_some(MODES));
        let change = ConfigChange::plan(&install, &edits)?;

        if steps.is_empty() {
            output::print("Already hardened; nothing to change.")?;
            return list_left(&left).map(|()| Exit::Fine);
        }
        list("To apply:", steps)?;
        change.show()?;
        for (path, mode) in &exposed {
            output::print(format_args!("chmod {mode:o} {}", output::quoted(path)))?;
        }
        list_left(&left)?;
        if let Some(exit) = self.consent.refusal()? {
            return Ok(exit);
        }

        if adds_gate {
            installed::copy_binary(&state)?;
            Record::load(&state, &install.config.path)?.save(&state)?;
        }
        change.write()?;
        for (path, mode) in exposed {
            let set = fs::set_permissions(&path, fs::Permissions::from_mode(mode));
            set.with_context(|| format!("cannot change the mode of {}", path.display()))?;
        }
        output::print("Hardened. If a gateway is running, restart it: openclaw gateway restart")?;
        // The user has just agreed to this change, so it must not stop their next run as drift.
        standing::follow_tool_policy(&state, &install, &Install::require(self.profile.as_deref())?)?;
        Ok(Exit::Fine)
    }

    fn selects(&self, measure: &Measure) -> bool {
        let by_tier = match measure.tier {
            Tier::Safe => true,
            Tier::Strict => self.strict,
            Tier::Sandbox => self.sandbox,
        };
        by_tier || self.with.iter().any(|name| name == measure.name)
    }
}

fn names() -> PossibleValuesParser {
    let all = MEASURES.iter().map(|measure| (measure.name, measure.effect)).chain([GATE, MODES]);
    PossibleValuesParser::new(all.map(|(name, effect)| PossibleValue::new(name).help(effect)))
}

fn facts(install: &Install) -> Result<Facts> {
    let mut facts = Facts { has_password: install.gateway_has_variable(PASSWORD_VARIABLE), ..Facts::default() };
    if !install.gateway_has_variable(TOKEN_VARIABLE) {
        let mut token = [0; 32];
        getrandom::fill(&mut token).context("the system gave no random bytes")?;
        facts.fresh_token = Some(b64u::encode(token));
    }
    // An allowlist made without the package would switch off everything that it bundles.
    if let Some(package) = &install.package {
        let (mut plugins, mut skills) = (BTreeSet::from_iter(package.plugin_ids()), BTreeSet::new());
        for agent in install.agents() {
            plugins.extend(install.plugins(&agent).into_iter().filter(|plugin| plugin.enabled).map(|plugin| plugin.id));
            skills.extend(install.skills(&agent)?.active().map(|skill| skill.name.clone()));
        }
        (facts.plugins, facts.skills) = (plugins.into_iter().collect(), skills.into_iter().collect());
    }
    Ok(facts)
}

fn is_sandboxed(install: &Install) -> bool {
    install.agents().iter().any(|agent| confinement::has_sandbox(install, agent))
}

/// Whether the image is there for each agent that does not opt out of the sandbox.
fn sandbox_can_start(install: &Install) -> Result<()> {
    let agents = install.agents();
    let inside = agents.iter().filter(|agent| install.agent_entry(agent)["sandbox"]["mode"] != "off");
    let images: BTreeSet<_> = inside.filter_map(|agent| confinement::sandbox_image(install, agent)).collect();
    images.iter().try_for_each(|image| probe::image(image).map(drop))
}

fn can_add_gate(state: &State, install: &Install) -> bool {
    let is_on = install.config.get(wiring::POLICY)["enabled"] == true;
    if is_on || wiring::has_other_policy(&install.config.value) {
        return false;
    }
    let distrust = installed::distrust(&state.path(BINARY));
    distrust.inspect(|reason| output::warn(format_args!("the gate is left out, as {reason}"))).is_none()
}

/// What other users can reach, each with the mode that shuts them out.
fn exposed_paths(install: &Install) -> Vec<(PathBuf, u32)> {
    let state = &install.state_dir;
    let fixed = [state.clone(), state.join("credentials"), state.join(".env"), install.config.path.clone()];
    // A file in one of OPENCLAW_INCLUDE_ROOTS may be shared on purpose.
    let own_includes = install.config.includes.iter().filter(|file| file.starts_with(state)).cloned();
    let paths: BTreeSet<PathBuf> = fixed.into_iter().chain(own_includes).collect();
    let exposed = paths.into_iter().filter_map(|path| {
        let mode = fs::metadata(&path).ok()?.permissions().mode();
        (mode & 0o077 != 0).then_some((path, mode & 0o700))
    });
    exposed.collect()
}

fn list_left(left: &[&Measure]) -> Result<()> {
    if left.is_empty() {
        return Ok(());
    }
    output::print("")?;
    list(
        "Left as it is (choose with --with MEASURE, --strict or --sandbox):",
        left.iter().map(|measure| (measure.name, measure.effect)),
    )
}

fn list<'a>(title: &str, measures: impl IntoIterator<Item = (&'a str, &'a str)>) -> Result<()> {
    let strong = output::STRONG;
    let lines: String = measures.into_iter().map(|(name, effect)| format!("  {name:<16} {effect}\n")).collect();
    output::print(format_args!("{strong}{title}{strong:#}\n{lines}"))
}
