use std::path::PathBuf;

use anstyle::Style;
use anyhow::Result;
use serde_json::json;

use super::audit::{self, Judged};
use super::check::print_list;
use super::study::Study;
use super::subject::Subject;
use crate::canonical::text::printable;
use crate::cli::Exit;
use crate::cli::limit_args::LimitArgs;
use crate::cli::output::{self, BAD, CAUTION, Format, STRONG};
use crate::inspect::Inspector;
use crate::permissions::change::Change;
use crate::permissions::{self, Claims, FILE, Item, Reading, Risk};
use crate::scan::Scanner;

const EXAMPLES: &str = "Exits 1 if the file is invalid or, with --against, if the update asks for or does more than
the old version did, or drops its declaration.

Examples:
  claw-integrity permissions show skills/weather
  claw-integrity permissions show downloads/weather --against skills/weather";

#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Args {
    /// A skill's folder, or a PERMISSIONS.md
    #[arg(default_value = ".")]
    path: PathBuf,
    /// Show what changed since this earlier version
    #[arg(long, value_name = "OLD")]
    against: Option<PathBuf>,
    /// Also weigh an audit that is kept outside the skill
    #[arg(long, value_name = "FILE")]
    audit: Vec<PathBuf>,
    #[arg(long, value_enum, default_value_t)]
    format: Format,
    #[command(flatten)]
    limits: LimitArgs,
}

impl Args {
    pub fn run(self) -> Result<Exit> {
        let load = |path| Subject::skill_or_file(path, &self.limits.limits());
        let subject = load(&self.path)?;
        let old = self.against.as_deref().map(load).transpose()?;
        if let Some(old @ Subject { reading: Reading::Invalid(_), .. }) = &old {
            output::warn(format_args!("{} is invalid, so it counts as granting nothing", old.file.display()));
        }
        let compare = |old: Subject| {
            let (limits, inspector) = (self.limits.limits(), Inspector::new(Scanner::new(self.limits.limits())));
            let (did, does) =
                (Study::of(&old.skill, &inspector, limits)?, Study::of(&subject.skill, &inspector, limits)?);
            anyhow::Ok(Change::between((&old.skill, &did.evidence), (&subject.skill, &does.evidence)))
        };
        let change = old.map(compare).transpose()?;
        let items = permissions::summary(&subject.skill);
        let audits = audit::judge_all(&subject.skill.files, &self.audit)?;
        match self.format {
            Format::Text => {
                output::print(heading(&subject))?;
                match &change {
                    Some(change) => print_change(change, subject.path.is_dir())?,
                    None => print_all(&subject, &items)?,
                }
                print_audits(&audits, subject.reading.declaration().map(|declaration| &declaration.claims))?;
                output::next("To compare this with its code", self.next_command(&subject));
            }
            Format::Json => output::print_json(&json!({
                "skill": subject.skill.name,
                "status": subject.reading.status(),
                "permissions": items,
                "audits": audits,
                "claims": subject.reading.declaration().map(|declaration| &declaration.claims),
                "change": change,
            }))?,
        }
        let asks_for_more = change.is_some_and(|change| change.wants_more());
        Ok(if asks_for_more || matches!(subject.reading, Reading::Invalid(_)) { Exit::No } else { Exit::Fine })
    }

    fn next_command(&self, subject: &Subject) -> String {
        let verb = if subject.reading.declaration().is_some() { "check" } else { "infer" };
        format!(
            "permissions {verb} {}",
            if subject.path.is_dir() { output::quoted(&subject.path) } else { "SKILL".into() }
        )
    }
}

fn heading(subject: &Subject) -> String {
    let name = printable(&subject.skill.name);
    let about = match (&subject.reading, subject.declaration()) {
        (_, Ok(declaration)) => {
            let facts = [
                ("declared for", &Some(declaration.skill.clone()).filter(|other| *other != subject.skill.name)),
                ("version", &Some(declaration.version.clone())),
                ("by", &declaration.author),
                ("licence", &declaration.license),
                ("from", &declaration.repository),
            ];
            let facts = facts.iter().filter_map(|(label, value)| Some(format!("{label} {}", value.as_ref()?)));
            facts.collect::<Vec<_>>().join(", ")
        }
        (Reading::Invalid(_), Err(error)) => format!("its declaration is invalid: {error}"),
        _ => subject.absence(),
    };
    format!("{STRONG}{name}{STRONG:#}: {}", printable(&about))
}

fn print_all(subject: &Subject, items: &[Item]) -> Result<()> {
    let is_declared = subject.reading.declaration().is_some();
    print_items(if is_declared { "It asks for:" } else { "Its SKILL.md asks for:" }, items)?;
    if !is_declared {
        return output::print("\nIt has not said what else it does.");
    }
    let unasked = [
        ("read", "read files outside its folder"),
        ("write", "write files"),
        ("network", "use the network"),
        ("environment", "read variables"),
        ("shell", "run programs"),
    ];
    let unasked = unasked.iter().filter(|(kind, _)| !items.iter().any(|item| item.kind == *kind));
    let unasked: Vec<_> = unasked.map(|(_, deed)| *deed).collect();
    if unasked.is_empty() {
        Ok(())
    } else {
        output::print(format_args!("\nIt declares no need to: {}.", unasked.join(", ")))
    }
}

fn print_change(change: &Change, has_code: bool) -> Result<()> {
    print_items("Newly asks for:", &change.added)?;
    print_items("No longer asks for:", &change.removed)?;
    print_list(BAD, "Its code newly uses:", &change.newly_used, usize::MAX)?;
    for file in &change.unread {
        output::print(format_args!("\n{BAD}{} is new or changed, and could not be read.{BAD:#}", printable(file)))?;
    }
    if change.declaration_dropped {
        output::print(format_args!("\n{BAD}The old version had a valid {FILE}, and this one has none.{BAD:#}"))?;
    } else if !change.wants_more() {
        let code = if has_code { "Nothing new was found in its code" } else { "Its code was not given" };
        output::print(format_args!("\nIt asks for nothing new. {code}."))?;
    }
    if change.version_not_bumped {
        output::print(format_args!("\n{CAUTION}The permissions changed, but the version was not bumped.{CAUTION:#}"))?;
    }
    Ok(())
}

fn print_items(title: &str, items: &[Item]) -> Result<()> {
    if !items.is_empty() {
        output::print(format_args!("\n{title}"))?;
    }
    items.iter().try_for_each(|item| {
        let (style, label) = match item.risk {
            Risk::High => (BAD, "high"),
            Risk::Medium => (CAUTION, "medium"),
            Risk::Low => (Style::new(), "low"),
        };
        let source = if item.source == FILE { String::new() } else { format!("  [{}]", item.source) };
        output::print(format_args!("  {style}{label:<6}{style:#}  {}{source}", printable(&item.text)))
    })
}

fn print_audits(audits: &[Judged], claims: Option<&Claims>) -> Result<()> {
    let mut lines: Vec<_> = audits.iter().map(Judged::line).collect();
    let claim = |text: String| format!("{:<9}  {} (the author's claim)", "unsigned", printable(&text));
    if let Some(Claims { last_reviewed, reviewed_by, scans, notes }) = claims {
        let on = |date: &Option<String>| date.as_ref().map(|date| format!(" on {date}")).unwrap_or_default();
        if !reviewed_by.is_empty() || last_reviewed.is_some() {
            let by = if reviewed_by.is_empty() { String::new() } else { format!(" by {}", reviewed_by.join(", ")) };
            lines.push(claim(format!("Reviewed{by}{}", on(last_reviewed))));
        }
        for scan in scans {
            let result = scan.result.as_deref().unwrap_or("no result given");
            lines.push(claim(format!("Scanned with {}{}: {result}", scan.tool, on(&scan.date))));
        }
        lines.extend(notes.iter().map(|notes| claim(format!("Note: {notes}"))));
    } else if lines.is_empty() {
        return Ok(());
    }
    let title = if audits.iter().any(Judged::holds) { "Audits:" } else { "No signed audit covers these files." };
    output::print(format_args!("\n{title}"))?;
    lines.iter().try_for_each(|line| output::print(format_args!("  {line}")))
}
