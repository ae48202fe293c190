//! What a client can tie up.

use std::io::{Read as _, Write as _};

use crate::office::{Office, Reply, post_head, until};

#[test]
fn a_job_over_the_limit_gets_413_however_it_is_sent() {
    let office = Office::new();
    let server = office.serve(&["--max-job-size", "1"]);
    Reply::from(server.open(post_head(1 << 40))).fails(413, "too_large");
    let large = "a".repeat(2 << 20);
    server.post(&large).fails(413, "too_large");
    let chunked = "POST /v1/jobs HTTP/1.1\r\nHost: test\r\nTransfer-Encoding: chunked\r\n\r\n";
    Reply::from(server.open(format!("{chunked}200000\r\n{large}\r\n0\r\n\r\n"))).fails(413, "too_large");
    assert_eq!(server.get(&format!("/{}", &large[..20_000])).status, 431);

    office.owner.write("agent/IDENTITY.md", &large[..1 << 20]);
    office.submit(&office.pack(&[]), &server.url, &[]).exits(1).says("limit of 1 MiB");
}

#[test]
fn a_full_queue_gets_429_and_submit_waits_for_room() {
    let office = Office::new();
    let (server, first, second) = (office.serve(&["--max-queue", "1"]), office.pack(&[]), office.pack(&[]));
    let held = office.hold(&first);
    server.post(&first).is(202);
    let turned_away = server.post(&second);
    turned_away.fails(429, "queue_full");
    assert!(turned_away.head.contains("retry-after: 1"));
    server.post(&first).is(202);
    office.submit(&second, &server.url, &["--timeout", "3s"]).exits(2).says("queue is full").says("--timeout");
    drop(held);
    office.submit(&second, &server.url, &["--retry-for", "0s"]).exits(0);
}

#[test]
fn the_queue_is_bounded_in_bytes_too() {
    let office = Office::new();
    office.owner.write("agent/IDENTITY.md", "a".repeat(500 << 10));
    let (server, first) = (office.serve(&["--max-queue-size", "1"]), office.pack(&[]));
    let _held = office.hold(&first);
    server.post(&first).is(202);
    server.post(office.pack(&[])).fails(429, "queue_full");
}

#[test]
fn uploads_share_one_budget() {
    let office = Office::new();
    let server = office.serve(&["--max-job-size", "1", "--max-bundle-size", "0", "--client-timeout", "5m"]);
    let (mut hog, body) = (None, "a".repeat(600 << 10));
    until(|| {
        hog = Some(server.open(post_head(1 << 20) + &body));
        server.get("/health").is(200);
        server.post(&body).status == 429
    });
    drop(hog);
    until(|| server.post(&body).status == 400);
}

#[test]
fn slow_clients_are_cut_off() {
    let office = Office::new();
    let server = office.serve(&["--client-timeout", "1s"]);
    let (silent, half_a_head) = (server.open(""), server.open("GET /health HT"));
    let dripping = server.open(post_head(1 << 20));
    let mut drip = dripping.try_clone().unwrap();
    std::thread::spawn(move || until(|| drip.write_all(b" ").is_err()));
    Reply::from(dripping).fails(408, "too_slow");
    for mut stream in [silent, half_a_head] {
        let mut answer = String::new();
        stream.read_to_string(&mut answer).unwrap();
        assert!(!answer.contains("200 OK"));
    }
}

#[test]
fn connections_over_the_limit_get_429() {
    let office = Office::new();
    let server = office.serve(&["--max-connections", "2", "--client-timeout", "5m"]);
    let idle = [server.open(""), server.open("")];
    server.get("/health").fails(429, "busy");
    drop(idle);
    until(|| server.get("/health").status == 200);
}
