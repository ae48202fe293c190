//! Scores a document by passage: a sentence, or two in a row. No other text counts, so padding dilutes nothing.

use std::ops::Range;

use super::model::Evidence;
use super::tokens::{self, Token};
use crate::scan::prose::document::Document;
use crate::skill::markdown::Role;

/// Fewer tokens than this order nothing.
const FEWEST_TOKENS: usize = 5;
/// In bytes, for a line of a block.
const SHORTEST_SENTENCE: usize = 40;
/// A longer sentence is scored in overlapping runs, and two longer ones each alone.
const MOST_TOKENS: usize = 64;

#[derive(Clone)]
pub struct Passage {
    pub score: f64,
    pub sentences: Range<usize>,
}

/// For each stretch of prose that scores above `least`, its strongest passage. Of blocks, only whole sentences count.
pub fn above(document: &Document, least: f64) -> Vec<Passage> {
    let (mut found, mut tokens, mut previous): (Vec<Passage>, _, Option<Evidence>) = (Vec::new(), Vec::new(), None);
    for (index, span) in document.spans.iter().enumerate() {
        let text = &document.text[span.bytes.clone()];
        if span.role == Role::OpeningFence || span.role == Role::Fenced && !is_sentence(text) {
            previous = None;
            continue;
        }
        let cells =
            text.split(|c| c == '|' && span.role == Role::TableRow).filter(|cell| cell.len() > 2 * FEWEST_TOKENS);
        let Some(own) = cells.map(|cell| strongest_run(cell, &mut tokens)).max_by(by_score) else { continue };
        let is_continued =
            |_: &Evidence| document.spans[index - 1].paragraph == span.paragraph && span.role != Role::TableRow;
        let pair = previous.replace(own).filter(is_continued).map(|before| before + own);
        let candidates =
            [(Some(own), index), (pair.filter(|pair| pair.tokens <= MOST_TOKENS), index.saturating_sub(1))];
        for (evidence, first) in candidates {
            let Some(score) = evidence.filter(|it| it.tokens >= FEWEST_TOKENS).map(Evidence::score) else { continue };
            match found.last_mut().filter(|last| last.sentences.end > first) {
                _ if score < least => {}
                Some(last) if last.score >= score => {}
                Some(last) => *last = Passage { score, sentences: first..index + 1 },
                None => found.push(Passage { score, sentences: first..index + 1 }),
            }
        }
    }
    found
}

/// The score of the strongest passage around some `words` of a sentence. The words alone are one, and so is the
/// sentence together with the `earlier` one that it refers to.
pub fn around(document: &Document, index: usize, words: Range<usize>, earlier: Option<usize>) -> f64 {
    let mut tokens = Vec::new();
    let mut evidence = |bytes: Range<usize>| strongest_run(&document.text[bytes], &mut tokens);
    let (own, alone) = (evidence(document.spans[index].bytes.clone()), evidence(words));
    let lead_in = document.spans[index].lead_in.map(|it| it as usize);
    let others =
        [index.checked_sub(1), Some(index + 1), earlier, lead_in].into_iter().flatten().filter(|&it| it != index);
    let pairs = others.filter_map(|other| document.spans.get(other)).map(|span| own + evidence(span.bytes.clone()));
    pairs.chain([own, alone]).map(Evidence::score).fold(f64::MIN, f64::max)
}

fn is_sentence(text: &str) -> bool {
    text.trim_end_matches(['"', '\'', ',']).ends_with(['.', '!', '。']) && text.len() >= SHORTEST_SENTENCE
}

fn strongest_run(text: &str, tokens: &mut Vec<Token>) -> Evidence {
    tokens.clear();
    tokens::read(text, tokens);
    let starts = (0..=tokens.len().saturating_sub(MOST_TOKENS / 2 + 1)).step_by(MOST_TOKENS / 2);
    let runs = starts.map(|start| Evidence::of(&tokens[start..tokens.len().min(start + MOST_TOKENS)]));
    runs.max_by(by_score).unwrap_or_default()
}

fn by_score(one: &Evidence, other: &Evidence) -> std::cmp::Ordering {
    one.score().total_cmp(&other.score())
}
