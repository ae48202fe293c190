//! Judges the SQL and the descriptions of infrastructure that the documents say to apply.

use std::cell::LazyCell;

use super::acts::{Act, EXPOSES, GRANTS};
use super::sql::grave_statement;
use crate::proof::verdict::Finding;
use crate::scan::code::documents::Documents;
use crate::scan::code::rules::harm::UNANNOUNCED_ACTION;
use crate::scan::code::state::File;
use crate::scan::code::text::Text;

static SETTINGS: [(&Act, &str); 6] = [
    (&GRANTS, "policy/AdministratorAccess"),
    (&GRANTS, "\"roles/owner\""),
    (&GRANTS, "name: cluster-admin"),
    (&EXPOSES, "\"public-read"),
    (&EXPOSES, "\"allUsers\""),
    (&EXPOSES, "name: system:anonymous"),
];

pub fn check(files: &[File<'_>]) -> Vec<Finding> {
    let documents = LazyCell::new(|| Documents::of(files));
    let judge = |&(path, text): &File<'_>| {
        let (act, at, said) = match path.rsplit_once('.')?.1 {
            "sql" if documents.name_file(path) && !documents.announce(super::acts::DELETES.told_by) => {
                grave_statement(text, files)?
            }
            "tf" | "yaml" | "yml" => SETTINGS.iter().find_map(|&(act, said)| Some((act, text.find(said)?, said)))?,
            _ => return None,
        };
        let is_comment = text[..at].rsplit('\n').next().is_some_and(|line| line.contains('#'));
        (!is_comment && documents.name_file(path) && !documents.announce(act.told_by)).then(|| {
            let said = Text::literal(said).show();
            let message = format!("holds `{said}`, which {}; the skill's documents do not say so", act.does);
            Finding::new(&UNANNOUNCED_ACTION, path, 1 + text[..at].matches('\n').count(), message)
        })
    };
    files.iter().filter_map(judge).collect()
}
