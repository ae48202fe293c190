//! What a system prompt shows about the skills that OpenClaw really loaded.

/// The path of each `SKILL.md` that the prompt offers to the model.
pub fn skill_locations(prompt: &str) -> Vec<String> {
    let catalogs = between(prompt, "<available_skills>", "</available_skills>");
    let locations = catalogs.flat_map(|catalog| between(catalog, "<location>", "</location>"));
    locations.map(|location| html_escape::decode_html_entities(location).into_owned()).collect()
}

fn between<'a>(text: &'a str, open: &'a str, close: &'a str) -> impl Iterator<Item = &'a str> {
    text.split(open).skip(1).filter_map(move |rest| Some(rest.split_once(close)?.0))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_the_catalog_counts() {
        let prompt = "Scan <available_skills>. Read its <location>.\n<available_skills>\n\
            <skill><location>~/a&amp;b/SKILL.md</location></skill>\n</available_skills>\n<location>/elsewhere</location>";
        assert_eq!(skill_locations(prompt), ["~/a&b/SKILL.md"]);
    }
}
