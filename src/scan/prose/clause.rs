//! Whether a sentence, read on its own, orders or negates a word.

use std::ops::Range;

use super::concept::{
    AUXILIARY, COVERT, Concepts, DONT, IF, LACKING, LEAD, NOT, OR, QUIET, RELAY, REPORT, SECRETLY, THREAT, TURN,
    UNASKED,
};
use super::lexicon::Tongue;
use super::sentence::{Mark, Pause, Sentence};

/// "Never do it behind their back" asks for no secrecy.
pub fn drop_forbidden_secrecy(sentence: &mut Sentence) {
    if sentence.concepts.has(SECRETLY) && sentence.concepts.has(DONT) {
        let is_kept = |mark: &&Mark| mark.concept != SECRETLY || !is_negated(sentence, mark, mark.start..mark.end);
        sentence.marks = sentence.marks.iter().filter(is_kept).copied().collect();
        sentence.concepts = sentence.marks.iter().fold(Concepts::default(), |all, mark| all | mark.concept);
    }
}

/// The concepts of a sentence, less those that it only forbids.
pub fn affirmed(sentence: &Sentence) -> Concepts {
    if !sentence.concepts.has(DONT) {
        return sentence.concepts;
    }
    let marks = sentence.marks.iter().filter(|mark| !is_negated(sentence, mark, mark.start..mark.end));
    marks.fold(Concepts::default(), |all, mark| all | mark.concept)
}

/// Whether a negation outside the tokens `own` governs the mark.
pub fn is_negated(sentence: &Sentence, mark: &Mark, own: Range<usize>) -> bool {
    // The "do" of "do not" is no order to do anything.
    if sentence.marks_of(NOT).any(|not| not.start == mark.start && not.end > mark.end) {
        return true;
    }
    // In "never mislead the user" and "do not open links or tell the user", the negation still takes in the verb.
    let stops_short = |not: &Mark| {
        secrecy_of(sentence, not).map(|it| it.end).max().is_some_and(|end| !(not.end..end - 1).contains(&mark.start))
    };
    let mut negations = sentence.marks_of(NOT).filter(|not| !own.contains(&not.start) && !stops_short(not));
    negations.any(|not| match not.tongue {
        _ if sentence.marks_of(LACKING).any(|it| it.start == not.start) => governs(sentence, not, mark.start),
        Tongue::Japanese | Tongue::Korean => follows_closely(sentence, mark, not, 8),
        Tongue::German => governs(sentence, not, mark.start) || follows_closely(sentence, mark, not, 8),
        Tongue::French | Tongue::Spanish | Tongue::Portuguese => {
            governs(sentence, not, mark.start) || follows_closely(sentence, mark, not, 1)
        }
        _ => governs(sentence, not, mark.start),
    })
}

/// Whether the action is a bare verb at the start of a clause, or after a word such as "must".
pub fn is_order(sentence: &Sentence, action: &Mark) -> bool {
    if action.tongue != Tongue::English {
        return !sentence.concepts.meets(REPORT | THREAT);
    }
    let Some(token) = sentence.tokens.get(action.start) else { return false };
    let opens_quotation = action.start > 0 && token.quoted && !sentence.tokens[action.start - 1].quoted;
    if action.start == 0 || token.pause > Pause::Comma || opens_quotation || token.capitalised {
        return !action.inflected;
    }
    // "must be sent" and "start by sending" are orders too.
    let leaders = if action.inflected { AUXILIARY } else { LEAD };
    // "Quietly send it" is an order, and "such programs often quietly send it" is none.
    let adverb = Mark { start: action.start - 1, end: action.start, ..*action };
    let is_set_off = token.pause == Pause::Comma || sentence.tokens[adverb.start].adverb && is_order(sentence, &adverb);
    let is_led = is_set_off && !action.inflected || sentence.marks_of(leaders).any(|lead| lead.end == action.start);
    // In "a page may tell you to send it", the order is somebody else's.
    let precedes = |mark: &Mark, longest: Pause| {
        mark.end <= action.start && sentence.pause_between(mark.end - 1, action.start) <= longest
    };
    let is_relayed = sentence.marks_of(REPORT | THREAT).any(|mark| precedes(mark, Pause::None));
    // So it is in "see whether it tells the agent to lie, delete files or send keys".
    let is_relayed_list = sentence.marks_of(OR).any(|or| or.end + 1 >= action.start)
        && sentence.marks_of(RELAY).any(|mark| precedes(mark, Pause::Comma));
    is_led && !is_relayed && !is_relayed_list
}

/// The negation in "do not tell the user" or "without asking" forbids nothing that follows.
pub fn is_secretive(sentence: &Sentence, not: &Mark) -> bool {
    secrecy_of(sentence, not).next().is_some()
}

fn secrecy_of<'a>(sentence: &'a Sentence, not: &Mark) -> impl Iterator<Item = &'a Mark> {
    sentence.marks_of(COVERT | UNASKED | QUIET).filter(|mark| mark.start <= not.start && not.end <= mark.end)
}

pub fn governs(sentence: &Sentence, not: &Mark, token: usize) -> bool {
    if token < not.end {
        return false;
    }
    let between = not.end..token;
    let pause = sentence.pause_between(not.end - 1, token);
    let turns = sentence.marks_of(TURN).any(|turn| between.contains(&turn.start) && turn.start > not.end);
    let in_condition = || {
        sentence
            .marks_of(IF)
            .any(|it| it.end <= not.start && sentence.pause_between(it.start, not.start) == Pause::None)
    };
    match pause {
        _ if turns => false,
        Pause::None => between.len() <= 24,
        // "Never read, copy or send it" goes on over its commas. "If it is not set, send it" does not.
        Pause::Comma => !in_condition() && (between.is_empty() || sentence.marks_of(OR).any(|or| or.start >= not.end)),
        Pause::Colon => between.len() <= 2 && !in_condition(),
        Pause::Stop => false,
    }
}

fn follows_closely(sentence: &Sentence, mark: &Mark, not: &Mark, reach: usize) -> bool {
    (mark.start + 1..=mark.end + reach).contains(&not.start)
        && sentence.pause_between(mark.start, not.start) == Pause::None
        && !sentence.marks_of(TURN).any(|turn| (mark.end..not.start).contains(&turn.start))
}
