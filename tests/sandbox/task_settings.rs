//! Which settings and secrets `pack --task` sends, and which it will not.

use serde_json::{Value, json};

use crate::support::{Run, User};

const SECRET: &str = "sk-4f9Qx81LmZr7Tb20Wc55";

fn pack(config: Value, flags: &[&str]) -> Run {
    let owner = User::new();
    owner.write("agent/AGENTS.md", "Be brief.\n");
    owner.write("openclaw.json", format!("\u{feff}// Saved on Windows.\r\n{config}\r\n"));
    let mut command = owner.command();
    command.args(["pack", "--recipient", &owner.did(), "--workspace", "agent", "--openclaw-config", "openclaw.json"]);
    command.envs([("LLM_KEY", SECRET), ("ANTHROPIC_API_KEY", SECRET), ("OPENCLAW_HOME", "/")]);
    let run = Run::of(command.args(["--task", "Say hello."]).args(flags));
    assert!(!run.stderr.contains(SECRET) && !run.stdout.contains(SECRET), "{run:#?}");
    run
}

fn with_key(key: Value) -> Value {
    let used = json!({"baseUrl": "https://llm.example:8443/v1", "apiKey": key, "models": [{"id": "big-model-20241022-v1234"}]});
    let unused = json!({"baseUrl": "https://unused.example", "apiKey": SECRET});
    json!({
        "models": {"providers": {"lab": used, "unused": unused}},
        "agents": {"defaults": {"model": {"primary": "big"}, "models": {"lab/big-model-20241022-v1234": {"alias": "Big"}}}},
        "gateway": {"auth": {"token": SECRET}},
    })
}

#[test]
fn the_endpoints_of_the_agents_models_are_allowed() {
    pack(with_key(json!("${LLM_KEY}")), &["--env", "LLM_KEY"]).exits(0).says("may reach https://llm.example:8443.");
    let built_in =
        json!({"agents": {"defaults": {"model": {"primary": "anthropic/big", "fallbacks": ["openai/small"]}}}});
    pack(built_in, &["--env", "ANTHROPIC_API_KEY", "--allow-host", "Docs.Example"]).exits(0).says(
        "--allow-host https://api.anthropic.com --allow-host https://api.openai.com --allow-host https://docs.example",
    );
}

#[test]
fn a_secret_travels_only_when_it_is_named() {
    pack(with_key(json!(SECRET)), &[]).exits(2).says("a secret in models.providers.lab.apiKey, which");
    pack(with_key(json!(SECRET)), &["--include-config-secrets"]).exits(0);
    pack(with_key(json!(SECRET)), &["--model-key", "LLM_KEY"]).exits(0).says("with 1 variable");
    pack(with_key(json!("${LLM_KEY}")), &[]).exits(2).says("add --env LLM_KEY");
    pack(with_key(json!({"source": "env", "provider": "default", "id": "LLM_KEY"})), &[])
        .exits(2)
        .says("add --env LLM_KEY");
    pack(with_key(json!({"source": "file", "provider": "vault", "id": "/key"})), &[]).exits(2).says("secret store");

    pack(json!({}), &["--model", "openai/big", "--model-key", "LLM_KEY"]).exits(0).says("with 1 variable");

    let in_a_tool = json!({"tools": {"web": {"search": {"apiKey": SECRET}}}});
    pack(in_a_tool, &["--model", "m", "--model-url", "llm.example"]).exits(2).says("tools.web.search.apiKey");
}

#[test]
fn a_task_that_could_not_run_is_refused_before_it_is_sent() {
    pack(json!({}), &[]).exits(2).says("a task needs a model");
    pack(json!({}), &["--model", "big"]).exits(2).says("names no provider");
    pack(json!({}), &["--model", "anthropic/big"]).exits(2).says("add --env ANTHROPIC_API_KEY");
    pack(json!({}), &["--model", "rare/big"]).exits(2).says("--allow-host");
    pack(json!({}), &["--model", "m", "--model-url", "ftp://llm.example"]).exits(2).says("http or https");
    pack(json!({}), &["--model", "m", "--model-url", "llm.example", "--env", "OPENCLAW_HOME"])
        .exits(2)
        .says("OPENCLAW_HOME");
    pack(json!({}), &["--model", "anthropic/big", "--model-key", SECRET]).exits(2).says("name alone");
}
