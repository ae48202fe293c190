use super::storage::PLACEHOLDER;
use super::{Joined, Mark, Text, json_string};
use crate::skill::escapes::unescape;

fn secret() -> Text {
    Mark(7).into()
}

fn look_alike() -> Text {
    Text::literal(PLACEHOLDER)
}

#[test]
fn a_placeholder_that_the_skill_spells_is_known() {
    assert!(look_alike().is_known() && !look_alike().is_unknown());
    assert_ne!(look_alike(), Text::unknown());
    let escaped = text![r"\U000F0000", secret(), r"\u{F0000}"];
    assert_eq!(escaped.map_known(unescape), text![look_alike(), secret(), look_alike()]);
}

#[test]
fn a_search_for_the_placeholder_cuts_out_no_origin() {
    let both = text!["a", secret(), look_alike(), "b"];
    assert_eq!(both.replace(look_alike(), ""), text!["a", secret(), "b"]);
    assert_eq!(both.without(|c| c == PLACEHOLDER), text!["a", secret(), "b"]);
    assert_eq!(both.pieces(look_alike()), [text!["a", secret()], "b".into()]);
    assert_eq!(secret().after(look_alike()), None);
}

#[test]
fn slices_and_joins_keep_origins_in_place() {
    let whole = text!["é ", Text::unknown(), " k=", secret(), " z"];
    let word = whole.slice(whole.split(' ').nth(2).unwrap());
    assert_eq!(Vec::from_iter(word.marks()), [(2, Mark(7))]);
    assert_eq!(whole.split_whitespace().joined(" "), whole);
    assert_eq!((word + "!").show(), "k=…!");
    assert_eq!(whole.show(), "é … k=… z");
    assert_eq!(whole.known_end(), " z");
}

#[test]
fn shell_words_keep_their_origins() {
    let line = text![look_alike(), " 'a ", secret(), "'"];
    assert_eq!(line.shell_words().unwrap(), [look_alike(), text!["a ", secret()]]);
    assert_eq!(text!["# ", secret(), "\n", look_alike()].shell_words(), None);
}

#[test]
fn a_json_string_keeps_its_origins_and_gains_none() {
    let json = text![r#""\udb80\udc00\n"#, secret(), r#"\"""#];
    let parsed = jsonc_parser::parse_to_ast(&json, &Default::default(), &Default::default()).unwrap().value.unwrap();
    assert_eq!(json_string(&json, parsed.as_string_lit().unwrap()), text![look_alike(), "\n", secret(), "\""]);
}
