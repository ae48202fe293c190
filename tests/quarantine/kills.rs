//! Real kills at each step of a move, within one file system and across two.

use std::os::unix::fs::MetadataExt as _;
use std::process::Command;

use tempfile::TempDir;

use super::*;

/// The calls that commit or delete something. Each step of a move ends in an `fsync`.
const STEPS: &[&str] = &["fsync", "?unlink,?unlinkat"];

fn other_file_system(user: &User) -> TempDir {
    let folder = TempDir::new_in("/dev/shm").unwrap();
    assert_ne!(folder.path().metadata().unwrap().dev(), user.home().metadata().unwrap().dev());
    folder
}

/// Runs the command, killed as it enters its `count`th such call. False if it ended before that.
fn killed_at(user: &User, calls: &str, count: usize, arguments: &[&str]) -> bool {
    let plain = user.command();
    let output = Command::new("strace")
        .args(["-fo", "/dev/null", "-e", &format!("trace={calls}")])
        .args(["-e", &format!("inject={calls}:signal=KILL:when={count}"), support::BINARY])
        .args(arguments)
        .env_clear()
        .envs(plain.get_envs().filter_map(|(name, value)| Some((name, value?))))
        .output()
        .expect("strace is installed");
    output.status.code().is_none()
}

/// Kills a move at each step, and requires that the skill can always be had back with nothing left over.
fn survives_kills(user: &User, root: &Path, is_restore: bool) {
    let skill = root.join("sync");
    write_skill(&skill, "sync");
    let (before, skill_before) = (contents(root), contents(&skill));
    user.did();
    let scan = ["scan", "--quarantine=suspicious", skill.to_str().unwrap()];
    let restore = ["quarantine", "restore", "sync"];

    for calls in STEPS {
        for count in 1.. {
            if is_restore {
                user.run(scan).exits(1);
            }
            let was_killed = killed_at(user, calls, count, if is_restore { &restore } else { &scan });
            assert!(!skill.exists() || contents(&skill) == skill_before, "the agent sees part of the skill");

            assert_eq!(listed(user).len(), usize::from(!skill.exists()), "{calls} {count}");
            if !skill.exists() {
                user.run(restore).exits(0);
            }
            assert_eq!(contents(root), before, "{calls} {count}");
            assert!(contents(&user.path(".openclaw/quarantine")).len() <= 1, "{calls} {count}");
            if !was_killed {
                assert!(count > 1 || *calls != "fsync", "nothing was killed");
                break;
            }
        }
    }
}

#[test]
#[ignore = "needs strace"]
fn a_kill_loses_nothing_within_one_file_system() {
    for is_restore in [false, true] {
        let user = User::new();
        survives_kills(&user, &user.path("skills"), is_restore);
    }
}

#[test]
#[ignore = "needs strace"]
fn a_kill_loses_nothing_on_the_way_from_another_file_system() {
    let user = User::new();
    survives_kills(&user, other_file_system(&user).path(), false);
}

#[test]
#[ignore = "needs strace"]
fn a_kill_loses_nothing_on_the_way_back_to_another_file_system() {
    let user = User::new();
    survives_kills(&user, other_file_system(&user).path(), true);
}

#[test]
fn a_skill_that_cannot_be_copied_still_leaves_the_agents_reach() {
    let user = User::new();
    let root = other_file_system(&user);
    let skill = root.path().join("sync");
    write_skill(&skill, "sync");
    assert!(Command::new("mkfifo").arg(skill.join("pipe")).status().unwrap().success());
    let before = contents(root.path());

    quarantine(&user, &skill).exits(1).says("special file").says("/.quarantined-");
    assert!(!skill.exists());
    user.run(["quarantine", "restore", "sync"]).exits(0);
    assert_eq!(contents(root.path()), before);
}
