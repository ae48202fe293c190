//! A real gateway on loopback. Its turns cost a fraction of `openclaw agent --local`.

use std::fs::File;
use std::net::TcpListener;
use std::os::unix::process::CommandExt as _;
use std::process::{Child, Stdio};
use std::time::{Duration, Instant};

use rustix::process::{Pid, Signal, kill_process_group};
use serde_json::json;

use crate::support::openclaw::OpenClaw;

const TOKEN: &str = "a-token-for-this-test-alone";
const PATIENCE: Duration = Duration::from_secs(300);

pub struct Gateway {
    process: Child,
    url: String,
    client: ureq::Agent,
}

impl Gateway {
    /// A free port, and the config that puts a gateway on it.
    pub fn settings() -> (u16, String) {
        let port =
            TcpListener::bind("127.0.0.1:0").and_then(|listener| listener.local_addr()).expect("a free port").port();
        let gateway = json!({
            "mode": "local", "bind": "loopback", "port": port, "auth": {"mode": "token", "token": TOKEN},
            "controlUi": {"enabled": false}, "http": {"endpoints": {"chatCompletions": {"enabled": true}}},
        });
        (port, format!("gateway: {gateway}, discovery: {{ mdns: {{ mode: 'off' }} }}, cron: {{ enabled: false }},"))
    }

    pub fn start(openclaw: &OpenClaw, port: u16) -> Self {
        let log = File::create(openclaw.user.path("gateway.log")).expect("a log file");
        let mut command = openclaw.command();
        command.args(["gateway", "run"]).stdin(Stdio::null()).stdout(log.try_clone().expect("a handle")).stderr(log);
        // The launcher starts the gateway as its child, so the whole group must be killed.
        command.process_group(0);
        // An idle gateway fetches a plugin feed. This sends that to the scripted model, which refuses it.
        command.env("OPENCLAW_PROXY_URL", format!("http://127.0.0.1:{}", openclaw.model.port));
        let client =
            ureq::Agent::config_builder().proxy(None).http_status_as_error(false).timeout_global(Some(PATIENCE));
        let mut gateway = Self {
            process: command.spawn().expect("the gateway starts"),
            url: format!("http://127.0.0.1:{port}"),
            client: client.build().into(),
        };
        let started = Instant::now();
        while !gateway
            .client
            .get(format!("{}/readyz", gateway.url))
            .call()
            .is_ok_and(|response| response.status() == 200)
        {
            let is_running = matches!(gateway.process.try_wait(), Ok(None));
            assert!(is_running && started.elapsed() < PATIENCE, "{}", crate::read(&openclaw.user, "gateway.log"));
            std::thread::sleep(Duration::from_millis(200));
        }
        gateway
    }

    /// Runs a turn, and returns the answer or the error.
    pub fn turn(&self, session: &str) -> String {
        let body = json!({"model": "openclaw", "messages": [{"role": "user", "content": "Go on."}]});
        let request = self
            .client
            .post(format!("{}/v1/chat/completions", self.url))
            .header("authorization", format!("Bearer {TOKEN}"))
            .header("x-openclaw-session-key", session)
            .content_type("application/json");
        request.send(body.to_string()).expect("the gateway answers").body_mut().read_to_string().expect("text")
    }
}

impl Drop for Gateway {
    fn drop(&mut self) {
        kill_process_group(Pid::from_child(&self.process), Signal::KILL).ok();
        self.process.wait().ok();
    }
}
