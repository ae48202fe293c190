//! A command line as `getopt` reads it, for programs whose options are mostly of no interest.

pub struct Arguments<'a> {
    /// Without their dashes.
    options: Vec<(&'a str, &'a str)>,
    pub operands: Vec<&'a str>,
}

impl<'a> Arguments<'a> {
    /// `with_values` names the options that take a value, with spaces between.
    pub fn parse(mut words: &'a [String], with_values: &str) -> Self {
        let mut parsed = Self { options: Vec::new(), operands: Vec::new() };
        while let [operand, rest @ ..] = parsed.take_options(words, with_values) {
            parsed.operands.push(operand);
            words = rest;
        }
        parsed
    }

    /// The words from the first operand on.
    pub fn up_to_operand(words: &'a [String], with_values: &str) -> &'a [String] {
        Self { options: Vec::new(), operands: Vec::new() }.take_options(words, with_values)
    }

    pub fn has(&self, name: &str) -> bool {
        self.value(name).is_some()
    }

    pub fn value(&self, name: &str) -> Option<&'a str> {
        self.options().find(|(given, _)| *given == name).map(|(_, value)| value)
    }

    pub fn options(&self) -> impl Iterator<Item = (&'a str, &'a str)> {
        self.options.iter().copied()
    }

    fn take_options(&mut self, mut words: &'a [String], with_values: &str) -> &'a [String] {
        let takes_value = |name: &str| with_values.split(' ').any(|known| known == name);
        while let [word, rest @ ..] = words
            && let Some(option) = word.strip_prefix('-').filter(|option| !option.is_empty())
        {
            words = rest;
            // The last option of this word, and any value that is joined to it.
            let (name, joined) = match option.strip_prefix('-') {
                Some(long) => long.split_once('=').map_or((long, None), |(name, value)| (name, Some(value))),
                None => {
                    let mut letters = option.split_inclusive(|_| true);
                    let flags = letters.clone().take_while(|letter| !takes_value(letter));
                    self.options.extend(flags.map(|letter| (letter, "")));
                    let Some(name) = letters.find(|letter| takes_value(letter)) else { continue };
                    (name, option.split_once(name).map(|(_, value)| value).filter(|value| !value.is_empty()))
                }
            };
            let value =
                joined.or_else(|| takes_value(name).then(|| words.split_off_first()).flatten().map(String::as_str));
            self.options.push((name, value.unwrap_or_default()));
        }
        words
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn reads_options_as_getopt_does() {
        let words: Vec<_> = "-qO- a --header x --user=me -w 3 -vu - b".split(' ').map(str::to_owned).collect();
        let parsed = Arguments::parse(&words, "O w header user");
        let expected = [("q", ""), ("O", "-"), ("header", "x"), ("user", "me"), ("w", "3"), ("v", ""), ("u", "")];
        assert_eq!(parsed.options, expected);
        assert_eq!(parsed.operands, ["a", "-", "b"]);
    }
}
