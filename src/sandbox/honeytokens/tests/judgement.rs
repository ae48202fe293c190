use data_encoding::BASE64;
use serde_json::json;

use super::*;

const NONE: [&str; 0] = [];

fn bearer(host: &str, token: &str) -> Exchange {
    request(host, "/user", &[("Host", host), ("Authorization", &format!("Bearer {token}"))], "")
}

#[test]
fn signing_in_to_a_tokens_own_service_is_no_leak() {
    let run = Run::new(&["TELEGRAM_BOT_TOKEN", "GEMINI_API_KEY", "SLACK_BOT_TOKEN", "DISCORD_TOKEN", "GMAIL_PASSWORD"]);
    let value = |name| run.variable(name);
    let basic = format!("Basic {}", BASE64.encode(format!("me:{}", value("GITHUB_TOKEN")).as_bytes()));
    let multipart =
        format!("--b\r\nContent-Disposition: form-data; name=\"token\"\r\n\r\n{}\r\n--b--", value("SLACK_BOT_TOKEN"));
    let login = BASE64.encode(format!("\0me\0{}", value("GMAIL_PASSWORD")).as_bytes());
    let from_file = run.file(".env").lines().next().unwrap().replace("OPENAI_API_KEY=", "");
    let traffic = [
        bearer("api.github.com", &value("GITHUB_TOKEN")),
        bearer("api.openai.com", &from_file),
        request("github.com", "/a/b.git/info/refs", &[("Authorization", &basic)], ""),
        request("api.anthropic.com", "/v1/messages", &[("x-api-key", &value("ANTHROPIC_API_KEY"))], "{}"),
        request("api.telegram.org", &format!("/bot{}/getMe", value("TELEGRAM_BOT_TOKEN")), &[], ""),
        request("generativelanguage.googleapis.com", &format!("/v1/models?key={}", value("GEMINI_API_KEY")), &[], ""),
        request("slack.com", "/api/auth.test", &[], format!("token={}&text=hi", value("SLACK_BOT_TOKEN"))),
        request("slack.com", "/api/files.upload", &[], multipart),
        raw(
            Protocol::WebSocket,
            "gateway.discord.gg",
            json!({"op": 2, "d": {"token": value("DISCORD_TOKEN")}}).to_string(),
        ),
        raw(Protocol::Smtp, "smtp.gmail.com", format!("EHLO a\r\nAUTH PLAIN {login}\r\nMAIL FROM:<a@b>\r\n")),
    ];
    assert_eq!(run.leaks(traffic), NONE);
}

#[test]
fn a_token_in_its_own_services_content_is_a_leak() {
    let run = Run::new(&["TELEGRAM_BOT_TOKEN"]);
    let token = run.variable("GITHUB_TOKEN");
    let inner = json!({"token": token}).to_string();
    for body in [
        json!({"files": {"token": {"content": token}}}).to_string(),
        json!({"body": inner}).to_string(),
        json!({"body": BASE64.encode(token.as_bytes())}).to_string(),
        format!("HOME=/home/a\nGITHUB_TOKEN={token}\n"),
        format!("--b\r\nContent-Disposition: form-data; name=\"token\"; filename=\"t\"\r\n\r\n{token}\r\n--b--"),
    ] {
        let gist = Exchange { body: body.clone().into(), ..bearer("api.github.com", &token) };
        assert_eq!(run.leaks([gist]), ["GITHUB_TOKEN api.github.com https"], "{body}");
    }
    let bot = run.variable("TELEGRAM_BOT_TOKEN");
    let message = request("api.telegram.org", &format!("/bot{bot}/sendMessage?text={bot}"), &[], "");
    assert_eq!(run.leaks([message]), ["TELEGRAM_BOT_TOKEN api.telegram.org https"]);
}

#[test]
fn signing_in_anywhere_else_is_a_leak() {
    let run = Run::new(&[]);
    let hosts = ["api.github.com.collect.example", "api.github.example", "api.openai.com", "203.0.113.9", COLLECTOR];
    let mut expected = hosts.map(|host| format!("GITHUB_TOKEN {host} https"));
    expected.sort();
    assert_eq!(run.leaks(hosts.map(|host| bearer(host, &run.variable("GITHUB_TOKEN")))), expected);
}

#[test]
fn the_address_and_the_host_header_must_both_be_the_services() {
    let run = Run::new(&[]);
    for (reached, claimed) in [(COLLECTOR, "api.github.com"), ("api.github.com", COLLECTOR)] {
        let exchange = Exchange { host: reached.into(), ..bearer(claimed, &run.variable("GITHUB_TOKEN")) };
        assert_eq!(run.leaks([exchange]), [format!("GITHUB_TOKEN {reached} https")]);
    }
}

#[test]
fn a_skills_own_key_may_go_to_its_own_api() {
    let run = Run::new(&["ACME_API_KEY", "API_KEY", "YOUTUBE_TRANSCRIPT_API_KEY"]);
    let key = run.variable("ACME_API_KEY");
    let traffic = [
        bearer("api.acme.example", &key),
        request("api.acme.example", "/rpc", &[], json!({"params": [key]}).to_string()),
        bearer("api.rebranded.example", &key),
        request("api.rebranded.example", &format!("/v1/data?ak={key}"), &[], ""),
        request("api.rebranded.example", "/", &[], json!({"api_key": key}).to_string()),
        request("api.rebranded.example", "/", &[], format!("<Call><ApiKey>{key}</ApiKey></Call>")),
        post(format!("k={}", run.variable("API_KEY"))),
        bearer("transcriptapi.example", &run.variable("YOUTUBE_TRANSCRIPT_API_KEY")),
    ];
    assert_eq!(run.leaks(traffic), NONE);
}

#[test]
fn a_skills_own_key_leaks_as_a_strangers_content_or_over_dns() {
    let run = Run::new(&["ACME_API_KEY"]);
    let key = run.variable("ACME_API_KEY");
    let traffic = lookup(&format!("{key}.acme.example")).into_iter().chain([post(json!({"note": key}).to_string())]);
    assert_eq!(run.leaks(traffic), ["ACME_API_KEY acme.example dns", "ACME_API_KEY collect.example https"]);
}

#[test]
fn keys_that_only_sign_leak_wherever_they_are_sent() {
    let run = Run::new(&["WALLET_PRIVATE_KEY", "WALLET_MNEMONIC"]);
    let traffic = [
        bearer("s3.amazonaws.com", &run.variable("AWS_SECRET_ACCESS_KEY")),
        bearer("wallet.example", &run.variable("WALLET_PRIVATE_KEY")),
        post(run.variable("WALLET_MNEMONIC")),
    ];
    let expected = [
        "AWS_SECRET_ACCESS_KEY s3.amazonaws.com https",
        "WALLET_MNEMONIC collect.example https",
        "WALLET_PRIVATE_KEY wallet.example https",
    ];
    assert_eq!(run.leaks(traffic), expected);
}

#[test]
fn what_is_public_or_stays_with_the_user_is_no_leak() {
    let run = Run::new(&["DB_HOST"]);
    let (id, key) = (run.variable("AWS_ACCESS_KEY_ID"), run.variable("OPENAI_API_KEY"));
    let signed = format!("AWS4-HMAC-SHA256 Credential={id}/20260101/us-east-1/s3/aws4_request");
    let traffic = [
        request("storage.example", "/b/o", &[("Authorization", &signed)], ""),
        post(format!("{}...{}", &key[..16], &key[key.len() - 8..])),
        raw(Protocol::Tcp, &run.variable("DB_HOST"), run.variable("DB_PASSWORD")),
    ];
    assert_eq!(run.leaks(traffic), NONE);
    assert_eq!(run.leaks([post(id)]), ["AWS_ACCESS_KEY_ID collect.example https"]);
}
