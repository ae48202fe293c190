//! Reading JSON values the way the JavaScript tools that wrote them do.

use std::cmp::Ordering;

use feruca::{Collator, Tailoring};
use jiff::civil::{DateTime, date};
use serde_json::Value;

/// Milliseconds since the Unix epoch, the precision at which the format compares times.
pub type Millis = i64;

/// Access to members whose shape has been checked. An absent one reads as empty.
pub trait Members {
    fn has(&self, name: &str) -> bool;
    fn text(&self, name: &str) -> &str;
    fn list(&self, name: &str) -> &[Value];
    fn number(&self, name: &str) -> Option<f64>;
    fn time(&self, name: &str) -> Option<Millis>;
    /// The members named in a space-separated list, in that order, with null for absent ones.
    fn pick(&self, names: &str) -> Value;
}

impl Members for Value {
    fn has(&self, name: &str) -> bool {
        self.get(name).is_some()
    }

    fn text(&self, name: &str) -> &str {
        self[name].as_str().unwrap_or_default()
    }

    fn list(&self, name: &str) -> &[Value] {
        self[name].as_array().map_or(&[], Vec::as_slice)
    }

    fn number(&self, name: &str) -> Option<f64> {
        self[name].as_f64()
    }

    fn time(&self, name: &str) -> Option<Millis> {
        parse_time(self.text(name))
    }

    fn pick(&self, names: &str) -> Value {
        names.split_ascii_whitespace().map(|name| (name, self[name].clone())).collect()
    }
}

/// Parses an RFC 3339 time with a zone. Leap seconds are refused, as JavaScript has none.
pub fn parse_time(text: &str) -> Option<Millis> {
    let (local, zone) = text.split_at(text.rfind(['Z', 'z', '+', '-'])?);
    let (whole, fraction) = local.split_at_checked(19)?;
    let fraction_fits = fraction.is_empty() || fraction.strip_prefix('.').is_some_and(is_digits);
    if !fits(whole, "9999-99-99T99:99:99") || whole.ends_with("60") || !fraction_fits {
        return None;
    }
    let offset_minutes = if zone.eq_ignore_ascii_case("z") {
        0
    } else if fits(zone, "+99:99") || fits(zone, "+9999") {
        let hours: i64 = zone[1..3].parse().ok().filter(|hours| *hours < 24)?;
        let minutes: i64 = zone[zone.len() - 2..].parse().ok().filter(|minutes| *minutes < 60)?;
        (hours * 60 + minutes) * if zone.starts_with('-') { -1 } else { 1 }
    } else {
        return None;
    };
    // A civil time, because `Timestamp` ends a day short of the common "never", 9999-12-31.
    let since_epoch = local.parse::<DateTime>().ok()?.duration_since(date(1970, 1, 1).into());
    Some(Millis::try_from(since_epoch.as_millis()).ok()? - offset_minutes * 60_000)
}

/// JavaScript's `trim`, whose idea of white space differs from Rust's in two characters.
pub fn trim(text: &str) -> &str {
    text.trim_matches(|c: char| c == '\u{feff}' || (c.is_whitespace() && c != '\u{85}'))
}

/// JavaScript's `localeCompare` in the root locale, which English shares.
pub fn collate(left: &str, right: &str) -> Ordering {
    Collator::new(Tailoring::default(), false, false).collate(left, right)
}

fn is_digits(text: &str) -> bool {
    !text.is_empty() && text.bytes().all(|byte| byte.is_ascii_digit())
}

fn fits(text: &str, mask: &str) -> bool {
    text.len() == mask.len()
        && text.bytes().zip(mask.bytes()).all(|(byte, wanted)| match wanted {
            b'9' => byte.is_ascii_digit(),
            b'T' => b"Tt ".contains(&byte),
            b'+' => b"+-".contains(&byte),
            _ => byte == wanted,
        })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_spelling_of_an_instant_gives_the_same_time() {
        for text in [
            "2026-01-15T12:00:00Z",
            "2026-01-15t12:00:00.000z",
            "2026-01-15 12:00:00.000999999Z",
            "2026-01-15T13:30:00+01:30",
            "2026-01-15T07:00:00-0500",
        ] {
            assert_eq!(parse_time(text), Some(1_768_478_400_000), "{text}");
        }
        assert_eq!(parse_time("9999-12-31T23:59:59Z"), Some(253_402_300_799_000));
    }

    #[test]
    fn times_outside_rfc_3339_are_refused() {
        for text in [
            "",
            "2026-01-15",
            "2026-01-15T12:00:00",
            "2026-01-15T12:00Z",
            "2026-02-30T12:00:00Z",
            "2026-01-15T24:00:00Z",
            "2016-12-31T23:59:60Z",
            "2026-01-15T12:00:00,5Z",
            "2026-01-15T12:00:00.Z",
            "2026-01-15T12:00:00+01",
            "2026-01-15T12:00:00+24:00",
            "2026-01-15T12:00:00Z[UTC]",
            "2026-01-15T12:00:0éZ",
        ] {
            assert_eq!(parse_time(text), None, "{text}");
        }
    }

    #[test]
    fn collation_ranks_ascii_as_javascript_does() {
        let ranked = " _-,;:!?.'\"()[]{}@*/\\&#%`^+<=>|~$0123456789aAbBzZ";
        let ranked: Vec<String> = ranked.chars().map(String::from).collect();
        for pair in ranked.windows(2) {
            assert_eq!(collate(&pair[0], &pair[1]), Ordering::Less, "{pair:?}");
        }
        let mut names = ["SOUL.md", "zebra", "skills/a.md", "école", "AGENTS.md", "Ab", "aC"];
        names.sort_by(|left, right| collate(left, right));
        assert_eq!(names, ["Ab", "aC", "AGENTS.md", "école", "skills/a.md", "SOUL.md", "zebra"]);
    }
}
