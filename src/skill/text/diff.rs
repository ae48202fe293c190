//! The changed lines of a file, with its secrets masked.

use std::fmt::Write as _;
use std::time::Duration;

use similar::TextDiff;

use super::mask::Mask;

/// After this the diff is still right, but may not be the shortest.
const DIFF_TIME: Duration = Duration::from_millis(200);

/// A unified diff. The texts are compared as they are, so a changed secret shows as a changed line, and
/// are masked whole, since a hunk may not hold the line that marks a secret.
///
/// Line endings are evened out first, so that converting a whole file cannot bury an edit to one line.
pub fn masked_diff(old: &str, new: &str, mask: &Mask) -> String {
    let [old, new] = [old, new].map(|text| text.replace("\r\n", "\n"));
    let masked = [&old, &new].map(|text| mask.apply(text));
    let [old, new, old_shown, new_shown] =
        [&old, &new, &*masked[0], &*masked[1]].map(|text| text.split_inclusive('\n').collect::<Vec<_>>());
    let diff = TextDiff::configure().timeout(DIFF_TIME).diff_slices(&old, &new);
    let mut text = String::new();
    for hunk in diff.unified_diff().context_radius(2).iter_hunks() {
        let _ = writeln!(text, "{}", hunk.header());
        for change in hunk.iter_changes() {
            let in_new = change.new_index().and_then(|at| new_shown.get(at));
            let line = in_new.or_else(|| old_shown.get(change.old_index()?)).copied().unwrap_or_default();
            let _ = writeln!(text, "{}{}", change.tag(), line.trim_end_matches('\n'));
        }
    }
    text
}
