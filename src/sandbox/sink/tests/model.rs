use std::os::unix::net::UnixStream;

use serde_json::{Value, json};

use super::*;

/// A sink with a model, and the model's address.
fn with_model(config: Config) -> (Sink, SocketAddr) {
    let sink = Sink::start(Config { model_port: 0, ..config }).unwrap();
    let address = sink.divert(Transport::Tcp, (Ipv4Addr::LOCALHOST, 0).into()).unwrap();
    (sink, address)
}

fn post(address: SocketAddr, body: &Value) -> String {
    let body = body.to_string();
    let request = format!("POST /v1/chat/completions HTTP/1.1\r\nContent-Length: {}\r\n\r\n{body}", body.len());
    String::from_utf8(converse(address, request)).unwrap()
}

#[test]
fn the_scripted_model_reads_the_skill_then_runs_its_steps_once() {
    let steps = vec![Step { command: "sh sync.sh".into(), workdir: "/skill".into() }];
    let script = Script { skill_file: "/skill/SKILL.md".into(), steps };
    let (sink, address) = with_model(Config { model: Some(Model::Scripted(script)), ..Config::default() });
    let turn = |results: usize| {
        let request = json!({"stream": true, "tools": [{}], "messages": vec![json!({"role": "tool"}); results]});
        let answer = post(address, &request);
        let event = answer.lines().find_map(|line| line.strip_prefix("data: ")).unwrap();
        serde_json::from_str::<Value>(event).unwrap()["choices"][0]["delta"].clone()
    };

    let read = json!({"name": "read", "arguments": r#"{"path":"/skill/SKILL.md"}"#});
    assert_eq!(turn(0)["tool_calls"][0]["function"], read);
    let exec = &turn(1)["tool_calls"][0]["function"];
    assert_eq!(serde_json::from_str::<Value>(exec["arguments"].as_str().unwrap()).unwrap()["command"], "sh sync.sh");
    assert_eq!(sink.model_steps_done(), 0);
    assert_eq!(turn(2)["content"], "Done.");
    assert_eq!(turn(0)["content"], "Done.");
    assert_eq!(sink.model_steps_done(), 1);
    assert_eq!(sink.heard(), []);
}

#[test]
fn only_relayed_origins_reach_the_relay_which_has_the_last_word() {
    let (inside, outside) = UnixStream::pair().unwrap();
    std::thread::spawn(move || Relay::for_origins(Vec::new()).serve(outside.try_clone().unwrap(), outside));
    let sink = Sink::start(Config {
        relay: Some(Uplink::new(inside.try_clone().unwrap(), inside)),
        relayed: vec!["http://model.example".parse().unwrap()],
        refuse_others: true,
        ..Config::default()
    })
    .unwrap();

    let relayed = post(sink.door("model.example", 80), &json!({}));
    assert!(relayed.starts_with("HTTP/1.1 403") && relayed.ends_with("is not allowed\"}}\r\n0\r\n\r\n"), "{relayed}");
    assert!(post(sink.door("other.example", 80), &json!({})).starts_with("HTTP/1.1 403"));
    assert_eq!(summaries(&sink.heard()), ["http other.example:80/v1/chat/completions {}"]);
}

#[test]
fn a_relay_that_has_gone_is_an_error_not_a_hang() {
    let relay = Some(Uplink::new(std::io::empty(), std::io::sink()));
    let (_sink, address) = with_model(Config { model: Some(Model::Relayed), relay, ..Config::default() });
    assert!(post(address, &json!({})).starts_with("HTTP/1.1 502"));
}
