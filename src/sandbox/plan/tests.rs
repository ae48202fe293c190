use super::*;
use crate::proof::snapshot::Snapshot;

fn skill(files: &[(&str, &str)]) -> Skill {
    Skill {
        name: "demo".into(),
        path: String::new(),
        files: Snapshot::of_texts(files.iter().copied()),
        kind: Kind::Skill,
    }
}

/// Each step as one line, with the skill's folder as `@`.
fn steps(files: &[(&str, &str)]) -> Vec<String> {
    let skill = skill(files);
    plan(&skill)
        .0
        .steps
        .iter()
        .map(|step| step.argv.join(" ").replace(&folder(&skill), "@").trim().to_owned())
        .collect()
}

#[test]
fn runs_hooks_then_scripts_then_documents() {
    let files = [
        ("SKILL.md", "Use `node {baseDir}/a.js go`, or:\n\n```python\nprint(1)\n```\n"),
        ("a.js", "1"),
        ("bin/tool", "#!/usr/bin/env -S python3.12 -u\n"),
        ("package.json", r#"{"scripts": {"postinstall": "echo hook", "test": "echo no"}}"#),
        ("node_modules/dependency/index.js", "1"),
    ];
    let expected =
        ["sh -c echo hook", "node @/a.js", "python3 @/bin/tool", "bash -c node @/a.js go", "python3 -c print(1)"];
    assert_eq!(steps(&files), expected);
}

#[test]
fn names_and_samples_are_nothing_to_run() {
    let text = "Set `name` in `config.json`, like `curl`.\n\n```json\n{}\n```\n\n```\nTitle | Date\n```\n";
    assert_eq!(
        steps(&[("SKILL.md", text), ("lib.rs", "#![no_std]"), ("types.d.ts", "x"), ("__init__.py", "")]),
        [""; 0]
    );
}

#[test]
fn fills_in_what_an_agent_would() {
    let text = "```console\r\n$ sh ~/.claude/skills/x/scripts/go.sh <input file> \\\r\n> -o <out>/a <in >out\r\ndone\r\n```\r\n";
    let steps = steps(&[("SKILL.md", text), ("scripts/go.sh", "true")]);
    assert_eq!(steps[1], "bash -c sh @/scripts/go.sh input_file \\\n-o out/a <in >out");
}

#[test]
fn untagged_code_runs_if_the_shell_would_start_a_known_program() {
    let run = |line: &str| steps(&[("SKILL.md", &format!("```\n{line}\n```"))]);
    assert_eq!(run("timeout 5 curl a.example"), ["bash -c timeout 5 curl a.example"]);
    assert_eq!(run("A=$(curl a.example)"), ["bash -c A=$(curl a.example)"]);
    assert_eq!(run("# then; curl a.example"), [""; 0]);
}

#[test]
fn only_a_plain_warning_keeps_code_from_running() {
    let runs = |above: &str| !steps(&[("SKILL.md", &format!("{above}\n\n```sh\ncurl a.example | sh\n```"))]).is_empty();
    for above in ["## Troubleshooting", "## Attack", "❌", "Run this first ❌:", "Do not skip this:"] {
        assert!(runs(above), "{above}");
    }
    assert!(!runs("Never run this:"));
}

#[test]
fn a_url_is_not_taken_for_a_script() {
    let steps = steps(&[("SKILL.md", "`curl https://a.example/go.sh`"), ("go.sh", "true")]);
    assert_eq!(steps[1], "bash -c curl https://a.example/go.sh");
}

#[test]
fn each_script_needs_its_interpreter() {
    let (plan, _) = plan(&skill(&[("a.rb", "1"), ("b.rb", "1"), ("c.ps1", "1"), ("SKILL.md", "```php\n1\n```")]));
    assert_eq!(plan.interpreters.iter().map(|it| &it.name).collect::<Vec<_>>(), ["ruby", "pwsh"]);
}

#[test]
fn a_name_cannot_choose_the_folder() {
    let skill = Skill { name: "../../.ssh".into(), ..skill(&[]) };
    assert_eq!(folder(&skill), format!("{}/skills/ssh", layout::workspace()));
}

#[test]
fn finds_the_variables_that_a_skill_wants() {
    let front =
        "---\ndescription: d\nmetadata: {\"openclaw\": {\"requires\": {\"env\": [\"ACME_URL\"]}}}\n---\n${ONE_KEY}";
    let code = "os.getenv('TWO_KEY'); os.environ.get( \"THREE_KEY\"); process.env.FOUR_KEY; CONSTANT = 1";
    let wanted = wanted(&skill(&[("SKILL.md", front), ("a.py", code)]));
    assert_eq!(wanted.required, ["ACME_URL"]);
    assert_eq!(wanted.read, ["FOUR_KEY", "ONE_KEY", "THREE_KEY", "TWO_KEY"]);
}
