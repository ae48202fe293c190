//! A full disk, a closed pipe, files that cannot be read, and commands that race.

use std::ffi::OsStr;
use std::fs::{self, File};
use std::io::Write as _;
use std::net::Shutdown;
use std::os::fd::OwnedFd;
use std::os::unix::ffi::OsStrExt as _;
use std::os::unix::fs::PermissionsExt as _;
use std::os::unix::net::UnixStream;
use std::process::{Command, Stdio};
use std::sync::atomic::{AtomicBool, Ordering};
use std::thread;

use crate::support::{BINARY, Run, User};
use crate::{user, words};

const AGENT: &str = "--workspace fixtures/workspace";
const WEATHER: &str = "fixtures/workspace/skills/weather";

/// Runs a script with no privileges, even for root, and with a 256 KiB disk at `small`.
fn confined(user: &User, script: &str) -> Run {
    fs::create_dir_all(user.path("small")).unwrap();
    let mut command = Command::new("bwrap");
    command.args(words("--dev-bind / / --unshare-user --cap-drop ALL --size 262144 --tmpfs")).arg(user.path("small"));
    command.args(["sh", "-c", script]).current_dir(user.home());
    Run::of(command.env("CLAW", BINARY).env("HOME", user.home()).env("CLAW_INTEGRITY_HOME", user.path("state")))
}

#[test]
fn a_full_disk_leaves_the_old_output_and_no_other_file() {
    let user = user();
    let own = user.did();
    for command in [
        format!("manifest {AGENT} -o"),
        format!("attest {AGENT} --sandbox never -o"),
        format!("pack --seal {AGENT} --recipient {own} -o"),
        format!("scan {WEATHER} --bundle"),
    ] {
        let script = format!(
            "echo old >small/out; cat /dev/zero >small/filler 2>/dev/null
             $CLAW {command} small/out; code=$?; ls -A small; cat small/out; exit $code"
        );
        let run = confined(&user, &script).exits(2).says("cannot write").says("small/out").says("No space left");
        assert_eq!(run.stdout, "filler\nout\nold\n", "{command}");
    }
}

#[test]
fn a_full_disk_leaves_the_state_folder_as_it_was() {
    let (user, other) = (user(), User::new().did());
    for change in [format!("trust add second {other}"), format!("lock {AGENT}")] {
        let script = format!(
            "export CLAW_INTEGRITY_HOME=$PWD/small/state
             $CLAW trust add first $($CLAW key did) && $CLAW lock {AGENT} || exit 9
             echo more >>fixtures/workspace/SOUL.md
             contents() {{ find small/state -type f -size +0 | sort | xargs cksum; }}
             before=$(contents); cat /dev/zero >small/filler 2>/dev/null
             $CLAW {change}; code=$?; [ \"$before\" = \"$(contents)\" ] && exit $code"
        );
        confined(&user, &script).exits(2).says("No space left");
    }
}

#[test]
fn a_full_stdout_is_an_error_and_a_closed_one_ends_quietly() {
    let user = user();
    user.run(words(&format!("attest {AGENT} --sandbox never -o bundle.json"))).exits(0);
    let commands = [
        format!("manifest {AGENT}"),
        format!("scan {WEATHER}"),
        format!("scan {WEATHER} --format sarif"),
        format!("permissions infer {WEATHER}"),
    ];
    let others = ["verify bundle.json", "open bundle.json", "rules", "key did", "completions zsh", "man"];
    for command in commands.iter().map(String::as_str).chain(others) {
        let run = |stdout: Stdio| {
            let output = user.command().args(words(command)).stdout(stdout).output().unwrap();
            (output.status.code(), String::from_utf8_lossy(&output.stderr).into_owned())
        };
        let (code, stderr) = run(File::create("/dev/full").unwrap().into());
        assert_eq!(code, Some(2), "{command}: {stderr}");
        assert!(stderr.contains("cannot write to standard output"), "{command}: {stderr}");
        // A document that nobody took was not delivered. Any other result has its usual exit code.
        // A pipe would stay open while another test's child, between fork and exec, holds its other end.
        let (closed, _peer) = UnixStream::pair().unwrap();
        closed.shutdown(Shutdown::Write).unwrap();
        let (code, stderr) = run(OwnedFd::from(closed).into());
        assert_eq!(code, Some(if command.starts_with("manifest") { 2 } else { 0 }), "{command}: {stderr}");
        assert!(!stderr.contains("error"), "{command}: {stderr}");
    }
}

#[test]
fn an_unreadable_file_or_folder_is_named_and_never_safe() {
    for name in ["scripts/forecast.sh", "scripts", "SKILL.md"] {
        let user = user();
        let path = user.path(&format!("{WEATHER}/{name}"));
        fs::set_permissions(&path, fs::Permissions::from_mode(0o000)).unwrap();
        confined(&user, &format!("$CLAW manifest {AGENT}")).exits(2).says(name).says("Permission denied");
        confined(&user, &format!("$CLAW scan {WEATHER}")).exits(1).says("incomplete").says(name);
        fs::set_permissions(&path, fs::Permissions::from_mode(0o700)).unwrap();
    }
}

#[test]
fn a_name_that_is_not_utf8_is_refused_inside_a_skill_and_fine_as_an_argument() {
    let (user, name) = (user(), OsStr::from_bytes(b"caf\xe9"));
    user.run(words(&format!("attest {AGENT} --sandbox never -o")).iter().map(OsStr::new).chain([name])).exits(0);
    user.run([OsStr::new("verify"), name]).exits(0);

    fs::write(user.path(WEATHER).join(name), "echo 1").unwrap();
    user.run(words(&format!("manifest {AGENT}"))).exits(2).says("not UTF-8");
    user.run(["scan", WEATHER]).exits(1).says("incomplete").says("not UTF-8");
}

#[test]
fn a_file_that_grows_while_it_is_read_gives_no_manifest() {
    let user = user();
    let mut file = File::create(user.path(&format!("{WEATHER}/log.txt"))).unwrap();
    file.write_all(&vec![b'a'; 32 << 20]).unwrap();
    let is_done = AtomicBool::new(false);
    let refusal = thread::scope(|scope| {
        scope.spawn(|| {
            while !is_done.load(Ordering::Relaxed) {
                file.write_all(b"a").unwrap();
            }
        });
        // A read that falls between two writes is rightly accepted.
        let mut runs = (0..100).map(|_| user.run(words(&format!("manifest {AGENT}"))));
        let refusal = runs.find(|run| run.code != 0);
        is_done.store(true, Ordering::Relaxed);
        refusal
    });
    refusal.unwrap().exits(2).says("log.txt").says("changed while it was being read");
}

#[test]
fn attesters_that_race_for_one_job_answer_it_once() {
    let user = user();
    user.run(words(&format!("pack --seal {AGENT} --recipient {} -o job.json", user.did()))).exits(0);
    let mut codes = thread::scope(|scope| {
        let attest = || user.run(words("attest job.json --sandbox never")).code;
        [(); 4].map(|()| scope.spawn(attest)).map(|racer| racer.join().unwrap())
    });
    codes.sort_unstable();
    assert_eq!(codes, [0, 1, 1, 1]);
}
