//! Dates as people type them.

use jiff::civil::Date;

#[derive(Debug, PartialEq, Eq)]
pub enum DateError {
    /// Day and month could be either way round.
    Ambiguous(Date, Date),
    Unknown,
}

pub fn parse(text: &str) -> Result<Date, DateError> {
    let words: Vec<&str> = text
        .split(|c: char| !c.is_ascii_alphanumeric() && c != ':')
        .flat_map(|word| word.split_once('T').filter(|(day, _)| is_number(day)).map_or([word], |(day, _)| [day]))
        .filter(|word| !word.is_empty() && !is_filler(word))
        .take(3)
        .collect();
    let date = |year: &str, month, day| {
        let century = match year.len() {
            2 => 2000,
            4 => 0,
            _ => return None,
        };
        Date::new(century + year.parse::<i16>().ok()?, month_number(month)?, day_number(day)?).ok()
    };
    let readings = match words[..] {
        [all, ..] if all.len() == 8 && is_number(all) => (date(&all[..4], &all[4..6], &all[6..]), None),
        [year, month, day] if year.len() == 4 && is_number(year) => (date(year, month, day), None),
        [first, second, year] => (date(year, second, first), date(year, first, second)),
        _ => (None, None),
    };
    match readings {
        (Some(one), Some(other)) if one != other => Err(DateError::Ambiguous(one, other)),
        (one, other) => one.or(other).ok_or(DateError::Unknown),
    }
}

fn is_number(word: &str) -> bool {
    !word.is_empty() && word.bytes().all(|byte| byte.is_ascii_digit())
}

fn is_filler(word: &str) -> bool {
    word == "of" || position_by_start(word, &["mon", "tue", "wed", "thu", "fri", "sat", "sun"]).is_some()
}

fn month_number(word: &str) -> Option<i8> {
    const MONTHS: [&str; 12] = ["jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec"];
    word.parse().ok().or_else(|| i8::try_from(position_by_start(word, &MONTHS)? + 1).ok())
}

fn day_number(word: &str) -> Option<i8> {
    ["st", "nd", "rd", "th"].iter().find_map(|ending| word.strip_suffix(ending)).unwrap_or(word).parse().ok()
}

fn position_by_start(word: &str, starts: &[&str]) -> Option<usize> {
    starts.iter().position(|start| word.get(..3).is_some_and(|own| own.eq_ignore_ascii_case(start)))
}

#[cfg(test)]
mod tests {
    use jiff::civil::date;

    use super::*;

    #[test]
    fn common_spellings_give_one_date() {
        for text in [
            "2026-02-18",
            "2026/2/18",
            "20260218",
            "2026-02-18T09:30:00Z",
            "2026-02-18 09:30",
            "18.02.2026",
            "02/18/2026",
            "18-Feb-26",
            "Feb 18, 2026",
            "Wednesday, 18th of February 2026",
            "2026\u{5e74}2\u{6708}18\u{65e5}",
        ] {
            assert_eq!(parse(text), Ok(date(2026, 2, 18)), "{text}");
        }
    }

    #[test]
    fn nothing_is_guessed() {
        assert_eq!(parse("01/02/2026"), Err(DateError::Ambiguous(date(2026, 2, 1), date(2026, 1, 2))));
        for text in ["2026-02-30", "yesterday", ""] {
            assert_eq!(parse(text), Err(DateError::Unknown), "{text}");
        }
    }
}
