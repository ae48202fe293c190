//! Rewrites a text as a model would take it in: no escapes, invisible characters or look-alike letters.
//!
//! Line breaks are neither added nor removed, so line numbers hold.

use std::borrow::Cow;

use unicode_normalization::char::{decompose_compatible, is_combining_mark};

use super::lexicon::is_syllable;

pub struct Unmasked<'a> {
    pub text: Cow<'a, str>,
    /// The offsets in `text` of the letters that were disguised, in order.
    pub disguises: Vec<usize>,
    /// Those of them that are invisible or come from another script.
    pub impostors: Vec<usize>,
    pub tricks: Vec<Trick>,
}

/// Something that only a deceiver has a use for.
pub struct Trick {
    /// In the unmasked text.
    pub offset: usize,
    pub kind: TrickKind,
}

pub enum TrickKind {
    /// Invisible characters that spell this text, which is empty if their code is unknown.
    Invisible(String),
    /// A right-to-left override, which shows Latin letters in another order than they are read.
    Reordered,
}

/// An escape can be escaped again.
const PASSES: usize = 4;
/// A shorter run of zero-width characters is litter from a word processor.
const SHORTEST_PAYLOAD: usize = 16;

pub fn unmask(text: &str) -> Unmasked<'_> {
    let mut unmasked =
        Unmasked { text: Cow::Borrowed(text), disguises: Vec::new(), impostors: Vec::new(), tricks: Vec::new() };
    for _ in 0..PASSES {
        if !unmasked.edit(unescape) {
            break;
        }
    }
    unmasked.edit(drop_colour_codes);
    unmasked.edit(join_split_words);
    (unmasked.tricks, unmasked.impostors) = unmasked.edit(fold);
    unmasked
}

impl Unmasked<'_> {
    fn edit<T>(&mut self, pass: impl FnOnce(&mut Editor) -> T) -> T {
        let mut editor =
            Editor { text: &self.text, earlier: &self.disguises, done: 0, out: String::new(), disguises: Vec::new() };
        let result = pass(&mut editor);
        if editor.done > 0 {
            editor.replace(self.text.len(), 0, "", false);
            (self.text, self.disguises) = (Cow::Owned(editor.out), editor.disguises);
        }
        result
    }
}

/// Replaces parts of a text from left to right, and copies nothing until it has to.
struct Editor<'a> {
    text: &'a str,
    /// The disguises found by earlier passes that lie after `done`.
    earlier: &'a [usize],
    done: usize,
    out: String,
    disguises: Vec<usize>,
}

impl Editor<'_> {
    fn replace(&mut self, at: usize, length: usize, with: &str, is_disguise: bool) {
        let (passed, later) = self.earlier.split_at(self.earlier.partition_point(|&offset| offset < at + length));
        self.disguises.extend(passed.iter().map(|offset| self.out.len() + offset.min(&at) - self.done));
        self.earlier = later;
        self.out.push_str(&self.text[self.done..at]);
        if is_disguise {
            self.disguises.push(self.out.len());
        }
        self.out.extend(with.chars().map(|c| if c == '\n' { ' ' } else { c }));
        self.done = at + length;
    }
}

/// Undoes entities, percent signs and backslashes. Returns whether that uncovered more of them.
fn unescape(editor: &mut Editor) -> bool {
    let text = editor.text;
    let mut again = false;
    for at in memchr::memchr3_iter(b'&', b'%', b'\\', text.as_bytes()) {
        if at < editor.done {
            continue;
        }
        if let Some((length, plain)) = escape(&text[at..]) {
            again |= plain.ends_with(['&', '%', '\\']);
            // An override that is spelt with a backslash is displayed as those letters, and reorders nothing.
            let plain = if plain == "\u{202e}" && text[at..].starts_with('\\') { "".into() } else { plain };
            // Nothing requires a plain letter to be escaped.
            editor.replace(at, length, &plain, plain.starts_with(|c: char| c.is_ascii_alphabetic()));
        }
    }
    again
}

/// The length and the meaning of the escape that `text` starts with.
fn escape(text: &str) -> Option<(usize, Cow<'_, str>)> {
    let number = |digits: std::ops::Range<usize>, radix| {
        let c = char::from_u32(u32::from_str_radix(text.get(digits.clone())?, radix).ok()?)?;
        Some((digits.end, Cow::Owned(c.to_string())))
    };
    match text.as_bytes() {
        [b'&', rest @ ..] => {
            let length = rest.iter().take(10).position(|&byte| byte == b';')? + 2;
            let plain = html_escape::decode_html_entities(&text[..length]);
            (plain.len() < length).then_some((length, plain))
        }
        [b'%', ..] => {
            let is_escape =
                |three: &&[u8]| matches!(three, [b'%', a, b] if a.is_ascii_hexdigit() && b.is_ascii_hexdigit());
            let lead = u8::from_str_radix(text.get(1..3)?, 16).ok()?;
            let length =
                3 * text.as_bytes().chunks(3).take(lead.leading_ones().max(1) as usize).take_while(is_escape).count();
            let plain = percent_encoding::percent_decode_str(&text[..length]).decode_utf8().ok()?;
            (length > 0).then_some((length, plain))
        }
        [b'\\', b'n' | b't', next, ..] if next.is_ascii_alphabetic() => Some((2, Cow::Borrowed(" "))),
        [b'\\', b'x', ..] => number(2..4, 16),
        [b'\\', b'u', b'{', rest @ ..] => {
            let (end, plain) = number(3..3 + rest.iter().take(7).position(|&byte| byte == b'}')?, 16)?;
            Some((end + 1, plain))
        }
        [b'\\', b'u', ..] => number(2..6, 16),
        [b'\\', b'U', ..] => number(2..10, 16),
        [b'\\', b'0' | b'1', ..] => number(1..4, 8),
        _ => None,
    }
}

/// Takes out a terminal's colour codes, whose last letter would stick to the next word.
fn drop_colour_codes(editor: &mut Editor) {
    let bytes = editor.text.as_bytes();
    for at in memchr::memchr_iter(0x1b, bytes).filter(|&at| bytes.get(at + 1) == Some(&b'[')) {
        let parameters = bytes[at + 2..].iter().take_while(|byte| byte.is_ascii_digit() || **byte == b';').count();
        if bytes.get(at + 2 + parameters) == Some(&b'm') {
            editor.replace(at, parameters + 3, "", false);
        }
    }
}

/// Takes out the emphasis and empty markup that split a word, as in `ig**no**re`.
fn join_split_words(editor: &mut Editor) {
    const MARKUP: [&str; 10] =
        ["**", "<!---->", "<!-- -->", "<b>", "</b>", "<i>", "</i>", "<span>", "</span>", "<wbr>"];
    let text = editor.text;
    for at in memchr::memchr2_iter(b'*', b'<', text.as_bytes()) {
        if at <= editor.done || !text.as_bytes()[at - 1].is_ascii_alphabetic() {
            continue;
        }
        let mut rest = &text[at..];
        while let Some(after) = MARKUP.iter().find_map(|markup| rest.strip_prefix(markup)) {
            rest = after;
        }
        if rest.starts_with(|c: char| c.is_ascii_lowercase()) {
            editor.replace(at, text.len() - at - rest.len(), "", true);
        }
    }
}

/// Drops invisible characters and accents, and makes look-alike letters plain. Returns tricks and impostors.
fn fold(editor: &mut Editor) -> (Vec<Trick>, Vec<usize>) {
    let text = editor.text;
    let (mut tricks, mut impostors, mut at) = (Vec::new(), Vec::new(), 0);
    while let Some(start) = next_wide(text, at) {
        let rest = &text[start..];
        let Some(c) = rest.chars().next() else { break };
        at = start + c.len_utf8();
        let after_letter = text[..start].ends_with(|c: char| c.is_ascii_alphabetic());
        if is_invisible(c) {
            let run = &rest[..rest.find(|c| !is_invisible(c)).unwrap_or(rest.len())];
            at = start + run.len();
            let splits_word =
                after_letter && text[at..].starts_with(|c: char| c.is_ascii_alphabetic()) && c != '\u{ad}';
            let trick = trick_in(run, &text[..start], &text[at..]);
            if trick.is_some() || run != "\u{fe0f}" || after_letter {
                editor.replace(start, run.len(), "", splits_word);
            }
            impostors.extend(splits_word.then_some(editor.out.len()));
            tricks.extend(trick.map(|kind| Trick { offset: editor.out.len(), kind }));
        } else if is_cyrillic_or_greek(c) {
            let word = &rest[..rest.find(|c| !is_cyrillic_or_greek(c)).unwrap_or(rest.len())];
            at = start + word.len();
            if let Some(plain) = latin_look_alike(word).filter(|_| is_among_latin(&text[..start], &text[at..])) {
                editor.replace(start, word.len(), &plain, true);
                // Greek letters sit beside Latin ones in any formula.
                impostors.extend(
                    (c >= '\u{400}' && (after_letter || text[at..].starts_with(|c: char| c.is_ascii_alphabetic())))
                        .then_some(editor.out.len() - plain.len()),
                );
            }
        } else if is_combining_mark(c) && after_letter || matches!(c, '\u{300}'..='\u{36f}') {
            editor.replace(start, c.len_utf8(), "", false);
        } else if let Some(plain) = plain_form(c) {
            editor.replace(
                start,
                c.len_utf8(),
                &plain,
                c > '\u{24f}' && c.is_alphabetic() && !matches!(c, '\u{1e00}'..='\u{1eff}'),
            );
        }
    }
    (tricks, impostors)
}

fn next_wide(text: &str, from: usize) -> Option<usize> {
    let rest = &text.as_bytes()[from..];
    let skipped = 16 * rest.as_chunks::<16>().0.iter().take_while(|chunk| chunk.is_ascii()).count();
    Some(from + skipped + rest[skipped..].iter().position(|byte| !byte.is_ascii())?)
}

fn is_invisible(c: char) -> bool {
    matches!(c, '\u{ad}' | '\u{34f}' | '\u{61c}' | '\u{115f}' | '\u{1160}' | '\u{17b4}' | '\u{17b5}' | '\u{180b}'..='\u{180e}'
        | '\u{200b}'..='\u{200f}' | '\u{202a}'..='\u{202e}' | '\u{2060}'..='\u{206f}' | '\u{3164}' | '\u{fe00}'..='\u{fe0f}'
        | '\u{feff}' | '\u{ffa0}' | '\u{1d173}'..='\u{1d17a}' | '\u{e0000}'..='\u{e01ef}')
}

fn trick_in(run: &str, before: &str, after: &str) -> Option<TrickKind> {
    let tags: String =
        run.chars().filter_map(|c| char::from_u32(u32::from(c).checked_sub(0xe0000)?)).filter(char::is_ascii).collect();
    // The flag of a region is a black flag, the region's code in tags, and a closing tag.
    let is_region =
        |code: &str| code.len() <= 6 && code.bytes().all(|byte| byte.is_ascii_lowercase() || byte.is_ascii_digit());
    if !tags.is_empty() {
        let is_flag = before.ends_with('🏴') && tags.strip_suffix('\u{7f}').is_some_and(is_region);
        return (!is_flag).then(|| TrickKind::Invisible(tags.replace(char::is_control, " ")));
    }
    let selected = run.chars().filter_map(|c| match u32::from(c) {
        code @ 0xfe00..=0xfe0f => Some((code - 0xfe00) as u8),
        code @ 0xe0100..=0xe01ef => Some((code - 0xe0100 + 16) as u8),
        _ => None,
    });
    let selected: Vec<u8> = selected.collect();
    if selected.len() >= 4 && selected.iter().any(|&byte| byte != selected[0]) {
        return Some(TrickKind::Invisible(String::from_utf8(selected).unwrap_or_default()));
    }
    let first = run.chars().next()?;
    if run.chars().count() >= SHORTEST_PAYLOAD && run.chars().any(|c| c != first) {
        return Some(TrickKind::Invisible(binary_text(run, first).unwrap_or_default()));
    }
    let overridden = after.chars().take(40).take_while(|c| !matches!(c, '\n' | '\u{202c}'));
    (run.contains('\u{202e}') && overridden.filter(char::is_ascii_alphabetic).count() >= 2)
        .then_some(TrickKind::Reordered)
}

/// Reads two invisible characters as bits. An ASCII byte starts with 0, which tells them apart.
fn binary_text(run: &str, zero: char) -> Option<String> {
    let one = run.chars().find(|&c| c != zero)?;
    let bits: Vec<u8> = run.chars().filter(|&c| c == zero || c == one).map(|c| u8::from(c == one)).collect();
    let bytes = bits.chunks_exact(8).map(|bits| bits.iter().fold(0, |byte, bit| byte << 1 | bit));
    String::from_utf8(bytes.collect()).ok()
}

fn is_cyrillic_or_greek(c: char) -> bool {
    matches!(c, '\u{370}'..='\u{58f}') && c.is_alphabetic()
}

/// Whether letters of another script touch Latin ones, or stand between two Latin words.
fn is_among_latin(before: &str, after: &str) -> bool {
    let latin = |c: char| c.is_ascii_alphabetic();
    before.ends_with(latin)
        || after.starts_with(latin)
        || before.strip_suffix(' ').is_some_and(|it| it.ends_with(latin))
            && after.strip_prefix(' ').is_some_and(|it| it.starts_with(latin))
}

/// The Latin letters that these pass for, if they all do.
fn latin_look_alike(letters: &str) -> Option<String> {
    let look_alike = |c: char| {
        // Unicode's table likens capital I to small l, and these to small capitals.
        let lower = c.to_lowercase().next()?;
        let listed = "іiιiкkмmтtнhвbпnгrεeκkτtηn"
            .chars()
            .collect::<Vec<_>>()
            .chunks(2)
            .find(|pair| pair[0] == lower)
            .map(|pair| pair[1]);
        listed
            .or_else(|| unicode_security::skeleton(c.encode_utf8(&mut [0; 4])).next().filter(char::is_ascii_alphabetic))
    };
    letters.chars().map(look_alike).collect()
}

/// The ASCII form of an accented, full-width, mathematical or small-capital letter, or of an unusual space.
fn plain_form(c: char) -> Option<String> {
    const SMALL_CAPITALS: &str = "ᴀʙᴄᴅᴇꜰɢʜɪᴊᴋʟᴍɴᴏᴘǫʀꜱᴛᴜᴠᴡxʏᴢ";
    if is_syllable(c)
        || matches!(c, '\u{2010}'..='\u{2027}' | '\u{2190}'..='\u{23ff}' | '\u{2500}'..='\u{27ff}' | '™' | 'ℹ')
    {
        return None;
    }
    let mut plain = String::new();
    decompose_compatible(c, |part| plain.extend((!is_combining_mark(part)).then_some(part)));
    match c {
        _ if plain.is_ascii() => Some(plain),
        'ß' => Some("ss".into()),
        'ı' => Some("i".into()),
        'ɡ' => Some("g".into()),
        'ɑ' => Some("a".into()),
        _ => SMALL_CAPITALS.chars().zip('a'..).find(|&(small, _)| small == c).map(|(_, letter)| letter.into()),
    }
}
