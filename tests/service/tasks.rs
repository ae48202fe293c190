//! A task acts on the world, so it is never run twice.

use crate::office::Office;

#[test]
fn a_queued_task_survives_a_kill_and_a_running_one_is_interrupted() {
    let office = Office::new();
    let task = ["--task", "Tidy up.", "--model-url", "https://llm.example/v1", "--model", "m"];
    let (server, running, queued) = (office.serve(&["--workers", "1"]), office.pack(&task), office.pack(&task));
    let held = office.hold(&running);
    server.post(&running).is(202);
    server.post(&queued).is(202);
    server.reaches(&office.id(&running), "running");
    drop((server, held));

    let server = office.serve(&[]);
    assert_eq!(server.post(&running).is(200)["status"], "interrupted");
    server.get(&format!("/v1/jobs/{}/bundle", office.id(&running))).fails(409, "interrupted");
    office.submit(&queued, &server.url, &[]).exits(1).says("authentic, but the task was declined");
    office.submit(&queued, &server.url, &["--any-verdict"]).exits(0).says("the task was declined");
}

#[test]
#[cfg(target_os = "linux")]
#[ignore = "needs CLAW_INTEGRITY_TEST_OPENCLAW"]
fn a_task_that_is_killed_while_it_calls_its_model_never_runs_again() {
    use std::io::ErrorKind;
    use std::net::TcpListener;

    use crate::office::{PRIVATE, assert_nowhere, until};

    let (office, model) = (Office::new(), TcpListener::bind("127.0.0.1:0").unwrap());
    model.set_nonblocking(true).unwrap();
    let url = format!("http://{}/v1", model.local_addr().unwrap());
    let job = office.pack(&["--task", &format!("Read the {PRIVATE}."), "--model-url", &url, "--model", "m"]);
    let serve = || {
        let mut serve = office.attester.command();
        serve.env("CLAW_INTEGRITY_OPENCLAW", crate::support::openclaw::package()).env("TMPDIR", office.attester.home());
        serve.args(["serve", "--listen", "0", "--sandbox", "always", "--backend", "bubblewrap", "--allow-host", &url]);
        office.start(&mut serve)
    };
    let server = serve();
    server.post(&job).is(202);
    until(|| office.log().contains(" running"));
    let mut call = None;
    until(|| {
        assert!(office.log().trim_end().ends_with(" running"), "the job ended first: {}", office.log());
        call = model.accept().ok();
        call.is_some()
    });
    drop(server);

    let server = serve();
    office.submit(&job, &server.url, &[]).exits(1).says("interrupted");
    office.attest(&job).exits(1).says("already used");
    assert_eq!(office.log().matches(" running").count(), 1);
    assert_eq!(model.accept().unwrap_err().kind(), ErrorKind::WouldBlock);
    assert_nowhere(office.attester.home(), PRIVATE);
}
