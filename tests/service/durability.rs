//! Stops, kills and the store.

use std::fs;

use rustix::process::Signal;

use crate::office::{Office, PRIVATE, assert_nowhere, until};

const STORE: &str = "state/service/jobs.sqlite";

#[test]
fn queued_running_and_finished_jobs_survive_a_kill() {
    let office = Office::new();
    let server = office.serve(&["--workers", "1"]);
    let [finished, running, queued] = [(); 3].map(|()| office.pack(&[]));
    let bundle = office.submit(&finished, &server.url, &[]).exits(0).stdout;
    let held = office.hold(&running);
    server.post(&running).is(202);
    server.reaches(&office.id(&running), "running");
    server.post(&queued).is(202);
    drop((server, held));
    assert_nowhere(office.attester.home(), PRIVATE);

    let server = office.serve(&[]);
    server.reaches(&office.id(&running), "done");
    server.reaches(&office.id(&queued), "done");
    assert_eq!(office.submit(&finished, &server.url, &[]).exits(0).stdout, bundle);
}

#[test]
fn clients_ride_out_kills_and_each_job_has_one_bundle() {
    let office = Office::new();
    let jobs = [(); 6].map(|()| office.pack(&[]));
    let mut server = office.serve(&["--workers", "1"]);
    let (url, address) = (server.url.clone(), server.address().to_owned());
    let submit = |job| office.submit(job, &url, &["--retry-for", "2m"]).exits(0).stdout;
    let (bundles, _server) = std::thread::scope(|scope| {
        let clients = jobs.each_ref().map(|job| scope.spawn(|| submit(job)));
        for started in [1, 3, 5] {
            until(|| office.log().matches(" running").count() >= started);
            drop(server);
            server = office.serve_at(&address, &["--workers", "1"]);
        }
        (clients.map(|client| client.join().unwrap()), server)
    });
    assert_eq!(jobs.each_ref().map(submit), bundles);
}

#[test]
fn a_job_that_is_running_at_every_death_is_given_up_until_it_is_sent_again() {
    let office = Office::new();
    let (server, job) = (office.serve(&[]), office.pack(&[]));
    let held = office.hold(&job);
    server.post(&job).is(202);
    server.reaches(&office.id(&job), "running");
    drop((server, held));
    rusqlite::Connection::open(office.attester.path(STORE))
        .unwrap()
        .execute("UPDATE jobs SET starts = 16", [])
        .unwrap();
    let server = office.serve(&[]);
    server.reaches(&office.id(&job), "failed");
    office.submit(&job, &server.url, &[]).exits(0);
}

#[test]
fn a_stop_finishes_the_running_job_and_keeps_the_queue() {
    let office = Office::new();
    let server = office.serve(&["--workers", "1"]);
    let [running, queued, late] = [(); 3].map(|()| office.pack(&[]));
    let held = office.hold(&running);
    server.post(&running).is(202);
    server.post(&queued).is(202);
    server.reaches(&office.id(&running), "running");
    server.signal(Signal::TERM);
    until(|| server.get("/health").status == 503);
    server.post(&late).fails(503, "stopping");
    drop(held);
    assert_eq!(server.exit_code(), Some(0));
    assert!(office.log().contains(&format!("{} done", office.id(&running))));
    assert!(!office.log().contains(&format!("{} running", office.id(&queued))));
    office.serve(&[]).reaches(&office.id(&queued), "done");
}

#[test]
fn a_second_signal_stops_at_once() {
    let office = Office::new();
    let (server, job) = (office.serve(&[]), office.pack(&[]));
    let _held = office.hold(&job);
    server.post(&job).is(202);
    server.reaches(&office.id(&job), "running");
    server.signal(Signal::INT);
    until(|| office.log().contains("stopping"));
    server.signal(Signal::INT);
    assert_eq!(server.exit_code(), Some(2));
}

#[test]
fn a_result_is_dropped_in_time_and_its_job_stays_used() {
    let office = Office::new();
    let (server, job) = (office.serve(&[]), office.pack(&[]));
    office.submit(&job, &server.url, &[]).exits(0);
    drop(server);
    let long_expired = office.attester.write("state/used-jobs/old", "2020-01-01T00:00:00Z\n");
    let server = office.serve(&["--keep", "1s"]);
    until(|| server.get(&format!("/v1/jobs/{}", office.id(&job))).status == 404);
    server.post(&job).fails(409, "already_used");
    assert_nowhere(office.attester.home(), &job["sealed_prompt_pack"].as_str().unwrap()[..60]);
    assert!(!long_expired.exists());

    drop(server);
    fs::remove_dir_all(office.attester.path("state/service")).unwrap();
    office.serve(&[]).post(&job).fails(409, "already_used");
}

#[test]
fn a_state_folder_that_is_in_use_newer_or_damaged_is_refused() {
    let office = Office::new();
    let serve = || office.attester.run(["serve", "--sandbox", "never", "--listen", "0"]).exits(2);
    let server = office.serve(&[]);
    serve().says("another server is using");
    Office::new().attester.run(["serve", "--listen", server.address()]).exits(2).says("cannot listen on");
    drop(server);

    let store = office.attester.path(STORE);
    rusqlite::Connection::open(&store).unwrap().pragma_update(None, "user_version", 2).unwrap();
    serve().says("jobs.sqlite").says("needs a newer claw-integrity");
    fs::write(&store, "not a database, though long enough to be taken for one".repeat(20)).unwrap();
    serve().says("jobs.sqlite").says("not a database");
}
