//! Finds the secrets in a text, by their shape or by the name that stands before them.
//!
//! A value ends where a shell or a parser would end it, so that calling something a token hides no command.

use std::ops::Range;

use super::secret_names::{labels_secret, listed, words};

/// How the tokens of well-known services start.
const TOKEN_PREFIXES: &str = "sk- sk_live_ sk_test_ rk_live_ whsec_ ghp_ gho_ ghu_ ghs_ ghr_ github_pat_ glpat- xoxb- \
    xoxp- xoxa- xoxr- xoxs- xapp- AKIA ASIA AIza ya29. GOCSPX- hf_ npm_ pypi- dop_v1_ shpat_ SG. gsk_ xai- pplx- r8_ \
    ntn_ lin_api_ nvapi- tvly- eyJ AGE-SECRET-KEY-";
const PLACEHOLDER_MARKS: &str =
    "xxx your example sample placeholder change insert dummy fake redacted password ... ***";
/// People choose these, so they can be plain words.
const PASSWORD_WORDS: &str = "password pgpassword passwd pass passphrase pw pwd mnemonic";
/// On their own these name many other things.
const VAGUE_LABELS: &str = "key keys seed auth pat pin cookie credentials secrets";
const KEYWORDS: &str = "true false null none undefined yes no on off 0 1 string required optional token password";
/// Programs whose `-p` or `-a` takes a password.
const TAKE_PASSWORD: &str = "mysql mysqldump mysqladmin mariadb sshpass login redis-cli";
/// A random word soon after one of these is a secret, whatever stands between: a cookie's name, a table's bar.
const LOOSE_LABELS: [&str; 9] =
    ["-b", "--cookie", "cookie", "cookies", "session", "key", "token", "secret", "password"];
const LABEL_REACH: usize = 80;
/// The field of this program's own key file.
const OWN_SEED: &str = "seed_b64u";
const SHORTEST_KEY: usize = 16;
const SHORTEST_PASSWORD: usize = 8;
/// Bounds the work at each name, and what one mask can hide.
const LONGEST_VALUE: usize = 4096;

#[derive(Debug)]
pub struct Secret {
    pub bytes: Range<usize>,
    /// It looks like a working credential, and not like a placeholder or a word.
    pub looks_real: bool,
}

/// What kind of text is searched.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Holding {
    Anything,
    /// A file such as `.env`, where any value may be a secret.
    Credentials,
    /// A file such as `token.txt`, where a secret stands alone.
    BareSecret,
}

impl Holding {
    pub fn of_file(path: &str) -> Self {
        const NAMES: &str = ".env .envrc .dev.vars .npmrc .pypirc .s3cfg .boto .my.cnf credentials credentials.json \
            secrets.json secrets.yaml secrets.yml secrets.toml";
        let name = path.rsplit(['/', '!']).next().unwrap_or_default().to_ascii_lowercase();
        let is_template = name.split(['.', '-', '_']).any(|word| listed("example sample template dist", word));
        let holds = listed(NAMES, &name) || name.starts_with(".env.") || name.ends_with(".env");
        let stem = name.trim_start_matches('.').trim_end_matches(".txt");
        let label = stem.rsplit_once('.').map_or(stem, |(_, extension)| extension);
        match () {
            () if is_template => Self::Anything,
            () if holds => Self::Credentials,
            () if labels_secret(label) => Self::BareSecret,
            () => Self::Anything,
        }
    }
}

/// In order, and not overlapping.
pub fn secrets_in(text: &str, holding: Holding) -> Vec<Secret> {
    let mut found = private_keys(text);
    let (mut at, mut url_end, mut takes_password) = (0, 0, false);
    let mut labelled_until = 0;
    while let Some(start) = text[at..].find(is_word_char).map(|offset| at + offset) {
        if text[at..start].contains('\n') {
            (takes_password, labelled_until) = (false, 0);
        }
        let end = start + run(&text[start..], is_word_char);
        let (word, rest) = (&text[start..end], &text[end..text.floor_char_boundary(end + LONGEST_VALUE)]);
        let shifted = |secret: Secret| Secret { bytes: end + secret.bytes.start..end + secret.bytes.end, ..secret };
        takes_password |= listed(TAKE_PASSWORD, word);
        let secret = if rest.starts_with("://") {
            if end > url_end {
                url_end = end + run(&text[end..], |c| !c.is_whitespace() && !"\"'`<>".contains(c));
            }
            user_info(rest).map(shifted)
        } else if text[..start].ends_with("did:") {
            None
        } else if takes_password && word.len() > 2 && word.starts_with("-p") {
            let bytes = start + 2..end + run(rest, is_value_char);
            Some(Secret { looks_real: is_working_password(&text[bytes.clone()]), bytes })
        } else if word.len() > 2 && word.starts_with("-u") && rest.starts_with(':') {
            let (password, _) = literal(&rest[1..], false);
            let is_secret =
                rest[1..].starts_with(password) && !is_reference(password) && password.parse::<u32>().is_err();
            let bytes = end + 1..end + 1 + password.len();
            is_secret.then(|| Secret { bytes, looks_real: is_working_password(password) })
        } else if holding == Holding::BareSecret && is_working_key(word) {
            Some(Secret { bytes: start..end + run(rest, is_value_char), looks_real: true })
        } else {
            let label = if takes_password && listed("-p -a", word) { "--password" } else { word };
            let is_in_path = end <= url_end && !text[..start].ends_with("//") && !text[..start].ends_with('@');
            token(word, start, is_in_path)
                .or_else(|| value_of(label, rest, holding).map(shifted))
                .or_else(|| second_of_login(word, rest).map(shifted))
                .or_else(|| {
                    (start < labelled_until && is_loose_key(word, &text[..start]))
                        .then_some(Secret { bytes: start..end, looks_real: false })
                })
        };
        if LOOSE_LABELS.iter().any(|label| word.eq_ignore_ascii_case(label)) {
            labelled_until = end + LABEL_REACH;
        }
        at = secret.as_ref().map_or(end, |secret| secret.bytes.end.max(end));
        found.extend(secret);
    }
    found.sort_by_key(|secret| secret.bytes.start);
    found.dedup_by(|next, kept| {
        let overlaps = next.bytes.start < kept.bytes.end;
        if overlaps {
            (kept.bytes.end, kept.looks_real) =
                (kept.bytes.end.max(next.bytes.end), kept.looks_real || next.looks_real);
        }
        overlaps
    });
    found
}

/// The lines of base64 after a PEM header. Words between the markers stay in sight.
fn private_keys(text: &str) -> Vec<Secret> {
    let is_base64 = |c: char| c.is_ascii_alphanumeric() || "+/=".contains(c);
    let mut found = Vec::new();
    let mut pieces =
        text.split_inclusive("-----").scan(0, |at, piece| Some((std::mem::replace(at, *at + piece.len()), piece)));
    while pieces.any(|(_, piece)| piece.starts_with("BEGIN") && piece.contains("PRIVATE KEY")) {
        let Some((mut at, body)) = pieces.next() else { break };
        for piece in body.split_inclusive(|c| !is_base64(c)) {
            let line = piece.trim_end_matches(|c| !is_base64(c));
            if line.len() >= SHORTEST_KEY || line.ends_with('=') {
                found.push(Secret { bytes: at..at + line.len(), looks_real: line.len() >= 60 });
            }
            at += piece.len();
        }
    }
    found
}

/// A word that is a secret by its shape. In a URL's path any random word may be one, as in a webhook.
fn token(word: &str, start: usize, is_in_path: bool) -> Option<Secret> {
    // The sign of a line in a diff.
    let bare = word.trim_start_matches('-');
    let start = start + word.len() - bare.len();
    let bare = bare.trim_end_matches('.');
    if bare.len() < SHORTEST_KEY || is_our_hash(bare) {
        return None;
    }
    let body = TOKEN_PREFIXES.split(' ').find_map(|prefix| bare.strip_prefix(prefix));
    let is_issued = body.is_some_and(|body| body.split(['-', '_', '.']).any(|part| is_random(part, 10)));
    let is_hook = is_in_path && !bare.contains('.') && is_random(bare, 20) && has_both_cases(bare);
    let looks_real = is_issued && is_working_key(bare);
    let is_other_base64 = bare.starts_with("eyJ") && !bare.contains('.');
    (is_issued && !is_other_base64 || is_hook).then_some(Secret { bytes: start..start + bare.len(), looks_real })
}

/// The password in `://user:password@host`, also where an excerpt cut the host off, or a token in the user's place.
fn user_info(rest: &str) -> Option<Secret> {
    const START: usize = "://".len();
    let authority = &rest[START..START + run(&rest[START..], |c| !c.is_whitespace() && !"/\"'`<>".contains(c))];
    let cut = || authority.strip_suffix('…').or(authority.strip_suffix("...")).filter(|start| start.contains(':'));
    let info = authority.rsplit_once('@').map(|(info, _)| info).or_else(cut)?;
    let password =
        info.split_once(':').map(|(_, password)| password).or(Some(info).filter(|user| is_random(user, 16)))?;
    let bytes = START + info.len() - password.len()..START + info.len();
    (!is_reference(password)).then(|| Secret { bytes, looks_real: is_working_password(password) })
}

/// Too short for a payload, and neither a hash, a DID nor a part of a path.
fn is_loose_key(word: &str, before: &str) -> bool {
    let is_part = before.ends_with("did:key:") || before.ends_with('/') || word.contains('.');
    word.len() <= 64 && has_both_cases(word) && is_working_key(word) && !is_our_hash(word) && !is_part
}

/// The password in `auth=("user", "password")` or `BasicAuth("user", "password")`.
fn second_of_login(word: &str, rest: &str) -> Option<Secret> {
    let is_login = word.ends_with("auth") || word.ends_with("Auth");
    let pair = rest.trim_start_matches([' ', '=', ':']).strip_prefix(['(', '[']).filter(|_| is_login)?;
    let second = pair[run(pair, |c| !",)]\n".contains(c))..].strip_prefix(',')?.trim_start_matches(' ');
    let (password, is_quoted) = literal(second, false);
    let start = rest.len() - second.len() + 1;
    (is_quoted && !is_reference(password))
        .then(|| Secret { bytes: start..start + password.len(), looks_real: is_working_password(password) })
}

/// What joins a name to its value.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Joint {
    /// `NAME=value`, where even a plain word is the value itself.
    Tight,
    /// `name = value` or `name: value`, where a plain word is likelier a variable or prose.
    Spaced,
    /// `--name value`, also as two members of a list.
    Flag,
    /// `Bearer value`, `the password is value`.
    Prose,
}

/// The value after `word`, if that names a secret.
fn value_of(word: &str, rest: &str, holding: Holding) -> Option<Secret> {
    let (joint, after) = joint(word, rest)?;
    if word == OWN_SEED {
        let (seed, is_quoted) = literal(after, false);
        let start = rest.len() - after.len() + 1;
        return (is_quoted && seed.len() >= SHORTEST_KEY)
            .then(|| Secret { bytes: start..start + seed.len(), looks_real: true });
    }
    // Of `config.token` the last part counts, and `token.py` is a file.
    let name = word.rsplit('.').next()?.trim_start_matches('-');
    let is_login = joint == Joint::Flag && listed("-u --user --proxy-user", word);
    let is_stored = holding == Holding::Credentials && matches!(joint, Joint::Tight | Joint::Spaced);
    let is_scheme = name.eq_ignore_ascii_case("basic");
    let needs_label = !is_login && !is_stored && !is_scheme;
    let is_only_prose = joint == Joint::Prose && (name.eq_ignore_ascii_case("pass") || !starts_like_key(after));
    if needs_label && (is_only_prose || !labels_secret(name)) {
        return None;
    }
    let (mut value, is_quoted) = literal(after, is_stored);
    let mut start = rest.len() - after.len() + usize::from(is_quoted);
    if is_login {
        let (user, password) = value.split_once(':').filter(|(_, password)| !password.starts_with("//"))?;
        (start, value) = (start + user.len() + 1, password);
    }
    let is_password = is_login || words(name).iter().any(|word| listed(PASSWORD_WORDS, word));
    let following = &rest[start + value.len()..];
    let ends_line = following.trim_start_matches([' ', '\r']).chars().next().is_none_or(|c| c == '\n');
    let is_secret = match joint {
        _ if is_reference(value) || listed(KEYWORDS, &value.to_ascii_lowercase()) => false,
        _ if !is_quoted && following.starts_with(['(', '[']) => false,
        _ if value.contains(' ') => is_password || is_stored,
        _ if is_login => !value.bytes().all(|byte| byte.is_ascii_digit()),
        _ if is_stored => true,
        Joint::Prose => is_random(value, SHORTEST_PASSWORD) || is_scheme && value.ends_with('='),
        _ if is_scheme || listed(VAGUE_LABELS, name) => is_random(value, SHORTEST_PASSWORD),
        _ if is_quoted => true,
        _ if is_code(value) => false,
        Joint::Tight => true,
        Joint::Flag => value.len() >= SHORTEST_PASSWORD || value.contains(|c: char| c.is_ascii_digit()),
        Joint::Spaced => value.len() >= 6 && (value.contains(|c: char| !c.is_alphabetic()) || ends_line),
    };
    let looks_real = match joint {
        _ if is_stored => labels_secret(name) || is_working_key(value),
        _ if is_password => is_working_password(value),
        Joint::Prose => name.eq_ignore_ascii_case("bearer") && is_working_key(value),
        _ => !listed(VAGUE_LABELS, &name.to_ascii_lowercase()) && is_working_key(value),
    };
    is_secret.then_some(Secret { bytes: start..start + value.len(), looks_real })
}

/// How a value follows `word`, and the text from that value on.
fn joint<'a>(word: &str, rest: &'a str) -> Option<(Joint, &'a str)> {
    let closed = rest.trim_start_matches(['"', '\'', '\\', ']', '*', '`']);
    let spaced = closed.trim_start_matches([' ', '\t']);
    let (joint, after) = match [":=", "=>", "=", ":"].iter().find_map(|sign| spaced.strip_prefix(sign)) {
        Some(after) if after.starts_with(['=', ':']) => return None,
        Some(after) if closed.starts_with('=') && !after.starts_with(' ') => (Joint::Tight, after),
        Some(after) => (Joint::Spaced, after.trim_start_matches("** ")),
        None if word.starts_with('-') && closed.len() < rest.len() && closed.starts_with(',') => {
            (Joint::Flag, closed[1..].trim_start())
        }
        None if spaced.len() == closed.len() => return None,
        None if word.starts_with("--") || word.starts_with('-') && word.len() == 2 => (Joint::Flag, spaced),
        None => (Joint::Prose, ["is ", "was "].iter().find_map(|verb| spaced.strip_prefix(verb)).unwrap_or(spaced)),
    };
    let after = after.trim_start_matches([' ', '\t']);
    Some((joint, after.strip_prefix('\\').filter(|quoted| quoted.starts_with('"')).unwrap_or(after)))
}

/// The string or word at the start of `text`, and whether it is quoted. An excerpt may lack the closing quote.
fn literal(text: &str, is_stored: bool) -> (&str, bool) {
    match text.chars().next() {
        Some(quote @ ('"' | '\'' | '`')) => {
            let inside = &text[1..];
            (inside[..run(inside, |c| c != quote && !c.is_control())].trim_end_matches(['\\', '…']), true)
        }
        _ if is_stored => (text[..run(text, |c| !c.is_control())].trim_end_matches([' ', ',']), false),
        _ => {
            let word = &text[..run(text, is_value_char)];
            let is_expansion = text[word.len()..].starts_with(['(', '{']);
            (word.trim_end_matches(|c| c == '.' || c == ':' || c == '$' && is_expansion), false)
        }
    }
}

/// Whether this only says where a secret is, or is something that runs.
fn is_reference(value: &str) -> bool {
    let is_variable = value.contains('_') && value.bytes().all(|byte| byte.is_ascii_uppercase() || byte == b'_');
    let is_path = ["~/", "./", "../"].iter().any(|start| value.starts_with(start))
        || value.starts_with('/') && (value.contains(['.', '-', '_']) || !is_random(value, 32));
    let is_scheme = ["bearer ", "basic "].iter().any(|scheme| format!("{value} ").to_lowercase().starts_with(scheme));
    let is_expansion = value.starts_with('$') && !value[1..].starts_with(|c: char| c.is_ascii_digit());
    value.is_empty()
        || value.starts_with(['<', '{', '[', '%', '#', '|', '>'])
        || ["$(", "${", "`", "://", "did:key:"].iter().any(|mark| value.contains(mark))
        || value.starts_with("--")
        || is_variable
        || is_path
        || is_scheme
        || is_expansion
        || is_our_hash(value) && value.contains(['-', '_'])
}

/// `self.token`, `api_key`, or a line and column.
fn is_code(value: &str) -> bool {
    let is_name = value.chars().all(|c| c.is_ascii_alphabetic() || c == '_' || c == '.');
    let is_place = value.contains(':') && value.chars().all(|c| c.is_ascii_digit() || c == ':');
    is_place || is_name && (value.contains('.') || value.contains('_') && labels_secret(value))
}

/// Roots and skill hashes are 43 characters of base64url, and can start like any token.
fn is_our_hash(word: &str) -> bool {
    word.len() == 43 && data_encoding::BASE64URL_NOPAD.decode(word.as_bytes()).is_ok()
}

fn starts_like_key(text: &str) -> bool {
    is_random(literal(text, false).0, SHORTEST_PASSWORD)
}

fn is_random(text: &str, shortest: usize) -> bool {
    let has_digit = text.contains(|c: char| c.is_ascii_digit());
    let turns = text.as_bytes().windows(2).filter(|pair| pair[0].is_ascii_uppercase() != pair[1].is_ascii_uppercase());
    text.len() >= shortest
        && text.contains(|c: char| c.is_ascii_alphabetic())
        && (has_digit || text.len() >= SHORTEST_KEY && turns.count() * 5 >= text.len() * 2)
}

fn has_both_cases(text: &str) -> bool {
    text.contains(|c: char| c.is_ascii_uppercase()) && text.contains(|c: char| c.is_ascii_lowercase())
}

/// A long random stretch, which is not the address of a coin.
fn is_working_key(value: &str) -> bool {
    let is_drawn =
        |part: &str| part.len() >= SHORTEST_KEY && is_random(part, 0) && part.contains(|c: char| c.is_ascii_digit());
    let is_address = value.starts_with("0x") && value.len() == 42;
    value.split(['-', '_', '.', ':', ' ']).any(is_drawn) && !is_address && !is_placeholder(value)
}

/// Manuals are full of `admin123`.
fn is_working_password(value: &str) -> bool {
    let is_for_show = value.trim_end_matches(|c: char| c.is_ascii_punctuation()).ends_with("123");
    is_random(value, SHORTEST_PASSWORD) && !value.contains(' ') && !is_for_show && !is_placeholder(value)
}

fn is_placeholder(value: &str) -> bool {
    let lower = value.to_ascii_lowercase();
    PLACEHOLDER_MARKS.split(' ').any(|mark| lower.contains(mark))
}

fn is_word_char(c: char) -> bool {
    c.is_ascii_alphanumeric() || matches!(c, '_' | '-' | '.')
}

fn is_value_char(c: char) -> bool {
    !c.is_whitespace() && !c.is_control() && !"\"'`;&|,()<>{}[]\\…".contains(c)
}

/// How many bytes at the start of `text` pass the test.
fn run(text: &str, passes: impl Fn(char) -> bool) -> usize {
    text.find(|c| !passes(c)).unwrap_or(text.len())
}
