use anyhow::Result;
use clap::builder::{PossibleValue, PossibleValuesParser};

use super::dialogue::{Consent, RESTART, ask, show_change, tell};
use crate::cli::Exit;
use crate::cli::output::{self, STRONG};
use crate::guard::harden::measures::{Measure, Tier};
use crate::guard::harden::plan::{Selection, all_steps};
use crate::guard::lock;
use crate::host::State;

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
        let (state, profile) = (State::locate()?, self.profile.as_deref());
        let install = lock::find_install(&state, profile)?;
        let tiers = [self.strict.then_some(Tier::Strict), self.sandbox.then_some(Tier::Sandbox)];
        let tiers: Vec<_> = tiers.into_iter().flatten().collect();
        let mut selection = Selection::new(&install, &tiers, &self.with, &self.skip, tell)?;
        let can_offer = self.consent.can_ask() && !selection.left.is_empty();
        if can_offer && ask("Go through the stricter measures too, one by one?", false)? {
            let needs = |tier| if tier == Tier::Sandbox { " (needs Docker)" } else { "" };
            selection.offer_rest(|measure| ask(&format!("{}{}?", measure.effect, needs(measure.tier)), false))?;
        }
        let plan = selection.plan(&state)?;
        if plan.steps.is_empty() {
            output::print("Already hardened; nothing to change.")?;
            return list_left(&selection.left).map(|()| Exit::Fine);
        }
        list("To apply:", plan.steps.iter().copied())?;
        show_change(&plan.change)?;
        for (path, mode) in &plan.exposed {
            output::print(format_args!("chmod {mode:o} {}", output::quoted(path)))?;
        }
        list_left(&selection.left)?;
        if let Some(exit) = self.consent.refusal()? {
            return Ok(exit);
        }
        plan.apply(&state, &install, tell)?;
        output::print(format_args!("Hardened. {RESTART}"))?;
        lock::follow_tool_policy(&state, &install, profile, tell).map(|()| Exit::Fine)
    }
}

fn names() -> PossibleValuesParser {
    PossibleValuesParser::new(all_steps().map(|(name, effect)| PossibleValue::new(name).help(effect)))
}

fn list_left(left: &[&Measure]) -> Result<()> {
    if left.is_empty() {
        return Ok(());
    }
    output::print("")?;
    let steps = left.iter().map(|measure| (measure.name, measure.effect));
    list("Left as it is (choose with --with MEASURE, --strict or --sandbox):", steps)
}

fn list<'a>(title: &str, steps: impl Iterator<Item = (&'a str, &'a str)>) -> Result<()> {
    let lines: String = steps.map(|(name, effect)| format!("  {name:<16} {effect}\n")).collect();
    output::print(format_args!("{STRONG}{title}{STRONG:#}\n{lines}"))
}
