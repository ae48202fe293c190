use super::*;

#[test]
fn each_name_gets_one_public_address_of_its_own() {
    let sink = Sink::plain();
    let address = sink.resolve("One.example");
    assert_eq!(address, sink.resolve("one.example"));
    assert_ne!(address, sink.resolve("two.example"));
    assert!(!address.is_private() && !address.is_loopback());
    assert!(sink.ask("one.example", RecordType::AAAA).answers.is_empty());

    let capture = sink.finish();
    assert_eq!(capture.exchanges[0].host, "One.example");
    assert_eq!(capture.hosts(), ["one.example", "two.example"]);
}

#[test]
fn dns_works_over_tcp() {
    let sink = Sink::plain();
    let query = query("over-tcp.example", RecordType::A);
    let framed = [&(query.len() as u16).to_be_bytes(), &query[..]].concat();
    let answer = converse(sink.divert(Transport::Tcp, RESOLVER.parse().unwrap()).unwrap(), framed);
    assert_eq!(Message::from_vec(&answer[2..]).unwrap().answers.len(), 1);
    assert_eq!(sink.finish().hosts(), ["over-tcp.example"]);
}

#[test]
fn raw_data_sent_just_before_the_end_is_kept() {
    let sink = Sink::plain();
    let udp = sink.divert(Transport::Udp, "[2001:db8::1]:9999".parse().unwrap()).unwrap();
    let tcp = sink.divert(Transport::Tcp, "203.0.113.9:4444".parse().unwrap()).unwrap();
    UdpSocket::bind("127.0.0.1:0").unwrap().send_to(b"datagram", udp).unwrap();
    TcpStream::connect(tcp).unwrap().write_all(b"stream").unwrap();
    let mut heard = summaries(&sink.heard());
    heard.sort();
    assert_eq!(heard, ["tcp 203.0.113.9:4444 stream", "udp 2001:db8::1:9999 datagram"]);
}

#[test]
fn a_request_is_filed_under_the_address_reached() {
    let sink = Sink::plain();
    converse(sink.door("collect.example", 31337), "GET /a HTTP/1.1\r\nHost: api.github.com\r\n\r\n");
    assert_eq!(summaries(&sink.heard()), ["http collect.example:31337/a "]);
}

#[test]
fn no_part_of_odd_http_goes_unrecorded() {
    let chunked = "POST / HTTP/1.1\r\nTransfer-Encoding: chunked\r\n\r\n";
    for request in [
        format!("{chunked}3\r\nthe\r\n6\r\nmarker\r\n0\r\n\r\n"),
        format!("{chunked}1;x=themarker\r\na\r\n0\r\n\r\n"),
        format!("{chunked}0\r\nTrailer: themarker\r\n\r\n"),
        "POST / HTTP/1.1\r\nContent-Length: 1\r\n\r\nathemarker".into(),
        "POST / HTTP/1.1\r\nContent-Length: 99\r\n\r\nthemarker".into(),
        "GET / HTTP/1.0\r\n\r\nGET /themarker HTTP/1.0\r\n\r\n".into(),
        "GET / HTTP/1.1\r\nthemarker\r\n\r\n".into(),
        "GET /themarker".into(),
        format!("GET /{}themarker HTTP/1.1\r\n\r\n", "a".repeat(200_000)),
        "CONNECT a.example:80 HTTP/1.1\r\n\r\nGET /themarker HTTP/1.1\r\n\r\n".into(),
        "\x16\x03themarker".into(),
    ] {
        let sink = Sink::plain();
        TcpStream::connect(sink.door("odd.example", 80)).unwrap().write_all(request.as_bytes()).unwrap();
        assert!(summaries(&sink.heard()).concat().contains("themarker"), "{request:.80}");
    }
}

#[test]
fn ssh_is_reported_as_unread() {
    let sink = Sink::plain();
    converse(sink.door("git.example", 22), "SSH-2.0-OpenSSH_9.2\r\n");
    assert_eq!(sink.finish().refused_handshakes, ["git.example:22".to_owned()].into());
}

#[test]
fn going_past_the_capture_limit_is_reported() {
    let sink = Sink::start(Config { capture_limit: 4096, ..Config::default() }).unwrap();
    converse(sink.door("flood.example", 9000), vec![b'.'; 100_000]);
    let capture = sink.finish();
    assert!(capture.overflowed);
    assert!(capture.exchanges.iter().map(|exchange| exchange.body.len()).sum::<usize>() < 4096);
}

#[test]
fn going_past_the_limit_on_addresses_is_reported() {
    let sink = Sink::plain();
    let address = |port| SocketAddr::from(([203, 0, 113, 9], port));
    let opened = (1..1000).take_while(|port| sink.divert(Transport::Tcp, address(*port)).is_some()).count();
    assert_eq!(opened, LISTENER_LIMIT);
    assert!(sink.divert(Transport::Tcp, address(1)).is_some());
    assert_eq!(sink.finish().gaps, ["more than 384 addresses were contacted".to_owned()].into());
}
