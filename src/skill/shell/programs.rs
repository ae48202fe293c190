//! Which programs a command starts.

use super::grammar::tidy;
use super::words::words;

const QUOTES: [char; 2] = ['"', '\''];

/// Whether a line of a document starts a program that `is_known`, be it behind a wrapper or in a quoted script.
///
/// A line that cannot be parsed may start any.
pub fn starts_any(line: &str, is_known: &dyn Fn(&str) -> bool) -> bool {
    // In a document, backticks mark text and run nothing.
    let code = tidy(&line.replace('`', "_"), "_");
    // A quote may hold a script, or have been opened on an earlier line.
    starts(&code, is_known) || code.contains(QUOTES) && starts(&code.replace(QUOTES, "_"), is_known)
}

fn starts(code: &str, is_known: &dyn Fn(&str) -> bool) -> bool {
    let Some(parsed) = words(code) else { return true };
    let mut commands = parsed.words.chunk_by(|_, next| !next.starts_command).filter(|words| words[0].starts_command);
    commands.any(|command| {
        let command: Vec<_> = command.iter().map(|word| &*word.text).skip_while(|word| word.contains('=')).collect();
        let layers = std::iter::successors(Some(&command[..]), |outer| wrapped(outer));
        layers.filter_map(<[_]>::first).any(|program| is_known(program))
    })
}

/// The command that a wrapper such as `sudo` runs.
pub fn wrapped<W: AsRef<str>>(command: &[W]) -> Option<&[W]> {
    let (name, second) = (command.first()?.as_ref().rsplit('/').next()?, command.get(1)?.as_ref());
    let (valued, skipped): (&[&str], _) = match (name, second) {
        ("command", "-v" | "-V") => return None,
        ("sudo" | "doas", _) => (&["-u", "-g"], 0),
        ("nice" | "watch" | "ionice", _) => (&["-n", "-c"], 0),
        ("timeout" | "flock", _) => (&["-s", "-k"], 1),
        ("env", _) => (&["-u"], 0),
        ("exec", _) => (&["-a"], 0),
        ("nohup" | "time" | "command" | "builtin" | "setsid" | "busybox" | "stdbuf" | "caffeinate" | "torsocks", _) => {
            (&[], 0)
        }
        ("uv" | "poetry" | "pipenv", "run") => (&["--with", "--python"], 0),
        _ => return None,
    };
    let mut rest = &command[1 + usize::from(second == "run")..];
    while let Some(first) =
        rest.first().map(W::as_ref).filter(|first| first.starts_with('-') || (name == "env" && first.contains('=')))
    {
        rest = rest.get(1 + usize::from(valued.contains(&first))..)?;
    }
    rest.get(if second == "run" { 0 } else { skipped }..).filter(|rest| !rest.is_empty())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_program_counts_only_where_a_command_starts() {
        let starts_curl = |line| starts_any(line, &|program| program == "curl");
        for line in [
            "$ curl <url>",
            r#"A="b c" c""url x"#,
            "timeout 5 nice -n 3 curl x",
            "if curl x; then",
            "a \"$(curl x)\"",
            "curl x -d '{",
            "}' | curl -d @- x",
            "su -c 'id; curl x'",
        ] {
            assert!(starts_curl(line), "{line}");
        }
        for line in ["echo curl", "# a | curl x", "a > curl", "not(curl)", "`curl x` is bad", "'curl x' is bad", ""] {
            assert!(!starts_curl(line), "{line}");
        }
    }
}
