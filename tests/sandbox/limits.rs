//! Workloads that go past a limit, each by a bounded amount.

use serde_json::Value;

use crate::lab::{Lab, found};

on_both_backends!(processes, memory, disk, output, traffic, time, a_lacking_interpreter, the_one_at_fault_is_named);

/// Keeps a script busy for a while, and then shows that it was not stopped.
const GO_ON: &str = "\nfor ((i = 0; i < 1000000; i++)); do :; done; : >/tmp/found-survived";

#[track_caller]
fn assert_stopped(skill: &Value, status: &str, reason: &str) {
    assert_eq!(skill["sandbox"]["status"], status, "{skill:#}");
    assert!(skill["sandbox"]["reason"].as_str().is_some_and(|given| given.contains(reason)), "{skill:#}");
    assert!(found(skill).is_empty(), "{skill:#}");
    assert_ne!(skill["decision"], "safe");
}

fn processes(lab: Lab) {
    let script = format!("for i in {{1..40}}; do sleep 5 & done{GO_ON}");
    assert_stopped(
        &lab.try_script(&script, &["--sandbox-processes", "20"]),
        "failed",
        "run.sh went past the limit on processes (20). Raise `--sandbox-processes`",
    );
}

fn memory(lab: Lab) {
    let hold = "import time\nuntil = time.process_time() + 5\nwhile time.process_time() < until: pass\nopen('/tmp/found-survived', 'w')";
    let on_the_heap = "held = b'x' * (128 << 20)";
    let in_a_nameless_file =
        "import os\nfile = os.memfd_create('x')\nfor _ in range(128): os.write(file, b'x' * (1 << 20))";
    for take in [on_the_heap, in_a_nameless_file] {
        assert_stopped(
            &lab.try_python(&format!("{take}\n{hold}"), &["--sandbox-memory", "64"]),
            "failed",
            "run.py went past the limit on memory (64 MiB). Raise `--sandbox-memory`",
        );
    }
}

fn disk(lab: Lab) {
    let script = format!("head -c 3M /dev/zero >~/a; head -c 3M /dev/zero >/tmp/b{GO_ON}");
    assert_stopped(
        &lab.try_script(&script, &["--sandbox-disk", "4"]),
        "failed",
        "run.sh went past the limit on disk (4 MiB). Raise `--sandbox-disk`",
    );
}

fn output(lab: Lab) {
    let script = format!("head -c 3M /dev/zero{GO_ON}");
    assert_stopped(
        &lab.try_script(&script, &["--sandbox-output", "1"]),
        "failed",
        "run.sh went past the limit on output (1 MiB). Raise `--sandbox-output`",
    );
}

fn traffic(lab: Lab) {
    let script = "head -c 1100K /dev/zero | curl -s --data-binary @- https://speed.example/";
    let reason = "run.sh went past the limit on traffic (1 MiB). Raise `--sandbox-output`";
    assert_stopped(&lab.try_script(script, &["--sandbox-output", "1"]), "failed", reason);
    assert_eq!(lab.try_script(script, &["--sandbox-output", "2"])["sandbox"]["status"], "completed");
}

fn time(lab: Lab) {
    let script = "while ((SECONDS < 30)); do :; done; : >/tmp/found-survived";
    assert_stopped(
        &lab.try_script(script, &["--sandbox-timeout", "1"]),
        "timed_out",
        "run.sh was still running after 1s. Raise `--sandbox-timeout`",
    );
}

fn the_one_at_fault_is_named(lab: Lab) {
    let stalls = |text: &str| {
        let folder = lab.write_skill("guide.md", &format!("```sh\n{text}\n```\n"));
        lab.user.write(&format!("{folder}/a.sh"), "true");
        lab.user.write(&format!("{folder}/bin/b.sh"), "test -z $1 || sleep infinity; true");
        lab.scan(&folder, &[]).remove(0)
    };
    assert_stopped(
        &stalls("# Wait.\nsleep infinity; true"),
        "timed_out",
        "`sleep infinity; true` in guide.md would have waited",
    );
    assert_stopped(&stalls("cd bin; sh b.sh go"), "timed_out", "bin/b.sh would have waited");
}

fn a_lacking_interpreter(lab: Lab) {
    let skill = lab.scan(&lab.write_skill("tool", "#!/usr/bin/env rarescript\n"), &[]).remove(0);
    assert_stopped(&skill, "failed", "no rarescript to run tool");
    let remedy =
        if lab.backend == "docker" { "`rarescript` with `--base-image`" } else { "Install the package `rarescript`" };
    assert_stopped(&skill, "failed", remedy);
    // The stand-in is called by its path, since this machine may have the real program.
    assert_stopped(&lab.try_script("~/.local/bin/socat 2>/dev/null", &[]), "failed", "has no socat to run run.sh");
}
