use std::fs;
use std::os::unix::fs::symlink;
use std::path::PathBuf;

use serde_json::json;
use tempfile::TempDir;

use super::error::Error;
use super::package::PACKAGE_VARIABLE;
use super::*;
use crate::proof::canonical::Digest;

const WORKSPACE: &str = ".openclaw/workspace";

/// A home folder with a small stand-in for the package.
struct Home {
    _folder: TempDir,
    dir: PathBuf,
}

impl Home {
    fn new(config: &str) -> Self {
        let folder = TempDir::new().unwrap();
        let home = Self { dir: folder.path().canonicalize().unwrap(), _folder: folder };
        home.write(".openclaw/openclaw.json", config);
        home.write(".openclaw/workspace/AGENTS.md", "Be brief.");
        home.write("package/package.json", r#"{"name": "openclaw", "version": "1.2.3"}"#);
        home.write("package/dist/build-info.json", r#"{"commit": "abc"}"#);
        home.write("package/dist/system-prompt-x.mjs", "function buildAgentSystemPrompt() {}");
        home.write("package/dist/system-prompt-report-x.mjs", "function report() {}");
        home
    }

    fn write(&self, path: &str, text: &str) {
        let path = self.dir.join(path);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, text).unwrap();
    }

    fn skill(&self, dir: &str, name: &str) {
        self.write(&format!("{dir}/SKILL.md"), &format!("---\nname: {name}\ndescription: A skill.\n---\n"));
    }

    fn find(&self, variables: &[(&str, &str)], profile: Option<&str>) -> Result<Install, Error> {
        let base = [("HOME", self.dir.to_str().unwrap()), (PACKAGE_VARIABLE, "package")];
        let variables = base.iter().chain(variables).map(|(name, value)| (name.to_string(), value.to_string()));
        Install::find_in(Environment::new(variables, self.dir.clone()), profile)
    }

    fn install(&self) -> Install {
        self.find(&[], None).unwrap()
    }

    fn error(&self) -> String {
        self.find(&[], None).and_then(|install| install.layout(None)).map(drop).unwrap_err().to_string()
    }

    /// The folders of the listed skills, from the home folder.
    fn listed(&self) -> Vec<String> {
        let skills = self.install().layout(None).unwrap().skills;
        skills.iter().map(|skill| skill.folder.strip_prefix(&self.dir).unwrap().display().to_string()).collect()
    }

    #[track_caller]
    fn warns(&self, text: &str) {
        let warnings = self.install().layout(None).unwrap().warnings;
        assert!(warnings.iter().any(|warning| warning.contains(text)), "no {text:?} in {warnings:#?}");
    }
}

#[test]
fn overrides_and_profiles_move_the_state() {
    let home = Home::new("{}");
    home.write(".openclaw-work/openclaw.json", "{}");
    home.write("other/.clawdbot/clawdbot.json", "{}");
    let places = |variables: &[(&str, &str)], profile| {
        let install = home.find(variables, profile).unwrap();
        [&install.config.path, &install.agent(None).unwrap().workspace]
            .map(|path| path.strip_prefix(&home.dir).unwrap().display().to_string())
    };
    let work = [".openclaw-work/openclaw.json", ".openclaw-work/workspace"];
    assert_eq!(places(&[], None), [".openclaw/openclaw.json", WORKSPACE]);
    assert_eq!(places(&[], Some("work")), work);
    assert_eq!(places(&[("OPENCLAW_STATE_DIR", "~/.openclaw")], Some("work")), work);
    assert_eq!(places(&[("OPENCLAW_STATE_DIR", ".openclaw-work")], None), work);
    assert_eq!(places(&[("OPENCLAW_PROFILE", "work")], None), [".openclaw/openclaw.json", work[1]]);
    assert_eq!(places(&[("OPENCLAW_WORKSPACE_DIR", "w")], None)[1], "w");
    assert_eq!(places(&[("OPENCLAW_HOME", "~/other")], None)[0], "other/.clawdbot/clawdbot.json");
    assert!(matches!(home.find(&[], Some("absent")), Err(Error::NotFound(_))));
    assert!(matches!(home.find(&[], Some("../x")), Err(Error::InvalidProfile(_))));
}

#[test]
fn includes_merge_and_variables_expand() {
    let home = Home::new(
        "\u{feff}// note\r\n{ $include: ['a.json5', 'sub/b.json5'], x: { n: 3 }, env: { vars: { C: 'c', B: 'no' } }, }",
    );
    home.write(".openclaw/a.json5", "{ x: { n: 1, list: [1], text: '${A} ${B} ${C} $${A} ${UNSET} ${lower} $' } }");
    home.write(".openclaw/sub/b.json5", "{ x: { $include: '../c.json5' } }");
    home.write(".openclaw/c.json5", "{ n: 2, list: [0x2] }");
    home.write(".openclaw/.env", "A=no\nexport B = b b # note\n");
    let install = home.find(&[("A", "a")], None).unwrap();
    assert_eq!(*install.config.get("x"), json!({"n": 3, "list": [1, 2], "text": "a b b c ${A} ${UNSET} ${lower} $"}));
}

#[test]
fn a_bad_config_names_its_file_and_cause() {
    for (config, cause) in [
        ("{ a: 1 b: 2 }", "not valid JSON5"),
        ("[]", "one object"),
        ("{ $include: 'openclaw.json' }", "circle"),
        ("{ $include: '../outside.json' }", "outside"),
        ("{ $include: 7 }", "takes a path"),
        (&"[".repeat(100_000), "not valid JSON5"),
    ] {
        let error = Home::new(config).error();
        assert!(error.contains("openclaw.json") && error.contains(cause), "{error}");
    }
    assert!(Home::new("{ $include: 'gone.json' }").error().contains("gone.json"));
}

#[test]
fn each_agent_has_its_workspace() {
    let home = Home::new(
        "{ agents: { defaults: { workspace: '~/ws' }, entries: { main: { default: true }, 'Ops Bot': {}, own: { workspace: '~/own' } } } }",
    );
    let workspace = |id| home.install().agent(id).unwrap().workspace;
    assert_eq!(workspace(Some("ops-bot")), home.dir.join("ws/ops-bot"));
    assert_eq!(workspace(Some("agent:own")), home.dir.join("own"));
    assert_eq!(workspace(None), home.dir.join("ws"));
    home.warns("set agents.entries.main.workspace");
    home.write("ws/main/AGENTS.md", "");
    assert_eq!(workspace(None), home.dir.join("ws/main"));
    assert!(home.install().agent(Some("nobody")).unwrap_err().to_string().ends_with("main, ops-bot, own"));
    assert!(Home::new("{ agents: { list: [{ id: 'a' }, { id: 'b' }] } }").error().ends_with("--agent: a, b"));
}

#[test]
fn the_strongest_root_wins_a_name() {
    let home = Home::new("{ skills: { load: { extraDirs: ['~/first', '~/second'] } } }");
    home.write(".openclaw/extensions/p/openclaw.plugin.json", r#"{"id": "p", "skills": ["./skills"]}"#);
    let strongest_first = [
        ".openclaw/workspace/skills",
        ".openclaw/workspace/.agents/skills",
        ".agents/skills",
        ".openclaw/skills",
        ".openclaw/agents/main/agent/workshop-skills",
        "package/custodian-skills",
        "package/skills",
        ".openclaw/extensions/p/skills",
        "second",
        "first",
    ];
    for root in strongest_first.iter().rev() {
        home.skill(&format!("{root}/s"), "same");
        assert_eq!(home.listed(), [format!("{root}/s")]);
    }
    home.warns("first/s is shadowed by");
}

#[test]
fn within_a_root_the_last_folder_in_dictionary_order_wins() {
    let home = Home::new("{}");
    for folder in ["a", "B", "c_", "C-x"] {
        home.skill(&format!(".openclaw/skills/{folder}"), "same");
    }
    assert_eq!(home.listed(), [".openclaw/skills/C-x"]);
}

#[test]
fn the_walk_follows_the_loaders_rules() {
    let home = Home::new("{}");
    for (dir, name) in [
        ("1/2/3/4/5/6", "deep"),
        ("a/2/3/4/5/6/7", "x1"),
        (".dot", "x2"),
        ("node_modules/m", "x3"),
        ("1/2/3/4/5/6/inner", "x4"),
    ] {
        home.skill(&format!("{WORKSPACE}/skills/{dir}"), name);
    }
    home.skill("outside", "linked");
    let skills = home.dir.join(WORKSPACE).join("skills");
    symlink(home.dir.join("outside"), skills.join("out")).unwrap();
    symlink(".", skills.join("loop")).unwrap();
    symlink("self", skills.join("self")).unwrap();
    fs::create_dir_all(skills.join("fifo")).unwrap();
    assert!(std::process::Command::new("mkfifo").arg(skills.join("fifo/SKILL.md")).status().unwrap().success());
    home.write(&format!("{WORKSPACE}/skills/bare/SKILL.md"), "# No header");
    assert_eq!(home.listed(), [format!("{WORKSPACE}/skills/1/2/3/4/5/6")]);
    home.warns("leads out of its skill root");
    home.warns("not a regular file");
    home.warns("no front matter");

    fs::create_dir(home.dir.join(".openclaw/skills")).unwrap();
    symlink(home.dir.join("outside"), home.dir.join(".openclaw/skills/out")).unwrap();
    assert_eq!(home.listed()[1], "outside");
}

#[test]
fn a_doubtful_skill_is_listed_but_cannot_hide_another() {
    let home = Home::new("{}");
    home.write(".openclaw/skills/odd/SKILL.md", "---\ndescription: d\ntags: [a\n---\n");
    assert_eq!(home.listed(), [".openclaw/skills/odd"]);
    home.warns("may skip");
    home.skill("package/skills/odd", "odd");
    assert!(home.error().starts_with("cannot tell"));
}

#[test]
fn config_disables_skills() {
    let home = Home::new(
        "{ skills: { entries: { off: { enabled: false }, key: { enabled: false } }, allowBundled: ['kept'] }, plugins: { deny: ['p'] } }",
    );
    for (dir, name) in [
        (".openclaw/skills/on", "on"),
        (".openclaw/skills/off", "off"),
        ("package/skills/kept", "kept"),
        ("package/skills/other", "other"),
        (".openclaw/extensions/p/skills/s", "s"),
    ] {
        home.skill(dir, name);
    }
    home.write(".openclaw/extensions/p/openclaw.plugin.json", r#"{"id": "p", "skills": ["./skills"]}"#);
    home.write(
        ".openclaw/skills/keyed/SKILL.md",
        "---\ndescription: d\nmetadata: {openclaw: {skillKey: 'key'}}\n---\n",
    );
    assert_eq!(home.listed(), ["package/skills/kept", ".openclaw/skills/on"]);
    home.write(
        ".openclaw/openclaw.json",
        "{ agents: { defaults: { skills: ['on'] }, entries: { main: { skills: ['off'] } } } }",
    );
    assert_eq!(home.listed(), [".openclaw/skills/off"]);
}

#[test]
fn warns_of_bootstrap_files_that_the_model_will_not_see_whole() {
    let home = Home::new("{ agents: { defaults: { bootstrapMaxChars: 5000 } } }");
    assert_eq!(home.install().layout(None).unwrap().warnings, [""; 0]);
    for (name, text) in [("AGENTS.md", "é".repeat(5001)), ("USER.md", "u".repeat(4001)), ("TOOLS.md", String::new())] {
        home.write(&format!("{WORKSPACE}/{name}"), &text);
    }
    symlink("AGENTS.md", home.dir.join(WORKSPACE).join("SOUL.md")).unwrap();
    home.warns("cuts AGENTS.md from 5001 characters to at most 5000");
    home.warns("cuts USER.md from 4001 characters to at most 4000");
    home.warns("refuses SOUL.md, because it is a symbolic link");
    home.warns("no longer puts TOOLS.md");
}

#[test]
fn the_tool_policy_says_which_server_runs_however_random_its_name() {
    let pin = "0123456789abcdef0123456789abcdef01234567";
    let arguments = [
        format!("github:acme/tool#{pin}"),
        format!("acme/tool@sha256:{pin}"),
        "https://tenant-0000011111aaaaaa.example/sse?upstream=db.example".into(),
    ];
    let home = Home::new(&format!("{{ mcp: {{ servers: {{ a: {{ args: {arguments:?} }} }} }} }}"));
    let tools = home.find(&[], None).unwrap().layout(None).unwrap().tools;
    assert_eq!(tools.settings["mcp"]["servers"]["a"]["args"], serde_json::json!(arguments));
}

#[test]
fn the_tool_policy_holds_no_secret() {
    let home = Home::new(
        "{ tools: { profile: 'coding', sessions: { visibility: 'agent' }, web: { search: { apiKey: 'HIDE1' } } },
           mcp: { servers: { auth: {
             command: 'npx', args: ['server@1.2.3', '--api-key', 'HIDE2', '--token=HIDE3', 'postgres://u:HIDE4@db.example/x', 'Authorization: Bearer HIDE5', 'HIDE6aaaaaaaaaaaaaaaaaaaa'],
             env: { DB_PASSWORD: 'HIDE7', NODE_OPTIONS: '--require=./a.js', GITHUB_TOKEN: '${TOKEN}' },
             url: 'https://mcp.example/sse?k=HIDE8', headers: { 'X-Custom': 'HIDE9' } } } } }",
    );
    let tools = home.find(&[("TOKEN", "HIDE0")], None).unwrap().layout(None).unwrap().tools;
    let settings = tools.settings.to_string();
    assert_eq!(tools.profile.as_deref(), Some("coding"));
    assert!(!settings.contains("HIDE"), "{settings}");
    for kept in [
        "npx",
        "server@1.2.3",
        "db.example",
        "--require=./a.js",
        "${TOKEN}",
        "https://mcp.example/sse",
        "X-Custom",
        "\"agent\"",
    ] {
        assert!(settings.contains(kept), "{kept} is not in {settings}");
    }
}

#[test]
fn the_package_is_found_through_a_link_or_a_shim() {
    use std::os::unix::fs::PermissionsExt;

    let home = Home::new("{}");
    home.write("package/openclaw.mjs", "");
    home.write("shim/openclaw", "#!/bin/sh\nexec node \"$basedir/../package/openclaw.mjs\" \"$@\"\n");
    for script in ["package/openclaw.mjs", "shim/openclaw"] {
        fs::set_permissions(home.dir.join(script), fs::Permissions::from_mode(0o755)).unwrap();
    }
    fs::create_dir(home.dir.join("link")).unwrap();
    symlink("../package/openclaw.mjs", home.dir.join("link/openclaw")).unwrap();
    for folder in ["link", "shim"] {
        let path = home.dir.join(folder);
        let install = home.find(&[(PACKAGE_VARIABLE, ""), ("PATH", path.to_str().unwrap())], None).unwrap();
        let build = install.layout(None).unwrap().build.unwrap();
        assert_eq!((build.version.as_str(), build.commit.as_deref()), ("1.2.3", Some("abc")));
        assert_eq!(build.prompt_builder_b64u, Some(Digest::of("function buildAgentSystemPrompt() {}")));
    }
}

#[test]
fn a_bare_folder_has_only_its_own_skills() {
    let home = Home::new("{ skills: { entries: { own: { enabled: false } } } }");
    home.skill(&format!("{WORKSPACE}/skills/own"), "own");
    home.skill(".openclaw/skills/managed", "managed");
    let layout = workspace_layout(&home.dir.join(WORKSPACE)).unwrap();
    assert_eq!(layout.skills.iter().map(|skill| skill.name.as_str()).collect::<Vec<_>>(), ["own"]);
    assert!(layout.build.is_none() && layout.tools.settings.is_null());
    assert!(workspace_layout(&home.dir.join("absent")).is_err());
}
