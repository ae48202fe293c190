//! `-o` never costs the user a file.

use std::fs;
use std::os::unix::fs::{PermissionsExt as _, symlink};

use crate::owner;
use crate::support::{Run, User, cases};

fn run(user: &User, line: &str) -> Run {
    user.run(line.split(' '))
}

#[test]
fn an_input_a_skills_file_and_the_key_are_left_alone() {
    let user = owner();
    let pack = format!("pack --workspace agent --recipient {}", user.did());
    user.write("a.zip", cases::zip([("SKILL.md", "Hello.")]));
    user.write(".env", "A=1\n");
    user.write("tools.json", "[]");
    user.write("list.txt", "bad.example\n");
    user.write("notes.txt", "Mine.\n");
    user.write("agent/MEMORY.md", "Remember.\n");
    user.write("other-key.json", fs::read(user.path("state/key.json")).unwrap());
    symlink(user.path("agent/SOUL.md"), user.path("alias.json")).unwrap();
    run(&user, "manifest --workspace agent --salt -o manifest.json").exits(0);
    run(&user, &format!("{pack} -o job.json")).exits(0);
    run(&user, &format!("trust add me {}", user.did())).exits(0);
    user.write("shipped/SKILL.md", "Hello.\n");
    symlink(user.path("notes.txt"), user.path("shipped/report.json")).unwrap();

    for (command, file) in [
        ("scan a.zip -o", "a.zip"),
        ("scan a.zip --bundle", "./a.zip"),
        ("scan agent/skills --format json -o", "agent/skills/units/SKILL.md"),
        ("scan agent/skills/units/SKILL.md -o", "agent/skills/units/scripts/convert.sh"),
        ("scan agent/skills --intel list.txt -o", "list.txt"),
        ("scan shipped --format json -o", "shipped/report.json"),
        ("manifest --workspace agent -o", "state/key.json"),
        ("manifest --workspace agent -o", "state/trust.json"),
        ("manifest --workspace agent -o", "other-key.json"),
        ("manifest --workspace agent -o", "alias.json"),
        ("manifest --workspace agent --tools tools.json -o", "tools.json"),
        ("prove manifest.json tools -o", "manifest.json"),
        (&format!("{pack} --env-file .env -o"), ".env"),
        (&format!("{pack} -o"), "agent/MEMORY.md"),
        ("attest job.json --sandbox never -o", "job.json"),
        ("attest job.json --sandbox never --urm-out", "job.json"),
        ("attest --workspace agent --sandbox never -o", "agent/AGENTS.md"),
        ("submit job.json --to http://127.0.0.1:1 -o", "job.json"),
    ] {
        let before = fs::read(user.path(file)).unwrap();
        run(&user, &format!("{command} {file}")).exits(2).says(&format!("will not write {file}"));
        assert_eq!(fs::read(user.path(file)).unwrap(), before, "{command} {file}");
    }
    let redirected = fs::File::open(user.path("a.zip")).unwrap();
    let status = user.command().args(["scan", "-", "-o", "a.zip"]).stdin(redirected).output().unwrap().status;
    assert_eq!(status.code(), Some(2));
    run(&user, "attest job.json --sandbox never").exits(0);
}

#[test]
fn a_scan_of_the_whole_install_leaves_its_settings_and_the_agents_files_alone() {
    let user = User::new();
    user.write("skills/a/SKILL.md", "Hello.\n");
    for (file, content) in [(".openclaw/openclaw.json", "{}"), (".openclaw/workspace/AGENTS.md", "Mine.\n")] {
        let file = user.write(file, content);
        run(&user, &format!("scan -o {}", file.display())).exits(2).says("will not write");
        assert_eq!(fs::read_to_string(file).unwrap(), content);
    }
}

#[test]
fn a_scan_replaces_its_own_earlier_report_in_the_folder_that_it_reads() {
    for flags in ["-o", "--format json -o", "--format sarif -o", "--format html -o", "--bundle"] {
        let user = owner();
        for _ in 0..2 {
            let run = run(&user, &format!("scan agent/skills {flags} agent/skills/report"));
            assert_ne!(run.code, 2, "{flags}: {}", run.stderr);
        }
    }
}

#[test]
fn a_replaced_file_keeps_its_mode_and_a_private_one_becomes_private() {
    let user = owner();
    for (flags, before, after) in [("", 0o600, 0o600), ("", 0o664, 0o664), (" --salt", 0o644, 0o600)] {
        let path = user.write("out.json", "old");
        fs::set_permissions(&path, fs::Permissions::from_mode(before)).unwrap();
        run(&user, &format!("manifest --workspace agent -o out.json{flags}")).exits(0);
        assert_eq!(user.read_json("out.json")["agent_id"], "agent:main");
        assert_eq!(path.metadata().unwrap().permissions().mode() & 0o777, after);
    }
}
