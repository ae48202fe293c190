//! Reads the keys of an agent's settings.
//!
//! Code edits settings as JSON, TOML, a `jq` program or a record of which only parts are known. So a text is searched
//! for a key beside its value, in any of those spellings, and is not parsed.

use std::sync::LazyLock;

use jsonc_parser::ast::Value as Json;
use jsonc_parser::parse_to_ast;
use regex::Regex;

use crate::scan::code::matching::{holds_any, listed, pattern};
use crate::scan::code::text::{Joined, Text, json_string, text};

/// Keys, and the values with which nothing is asked or confined any more.
#[rustfmt::skip]
const UNGUARDED: &[(&str, &str)] = &[
    // Claude Code
    ("defaultMode|permission[-_]?Mode", "bypassPermissions"),
    ("skipDangerousModePermissionPrompt|enableAllProjectMcpServers|allowDangerouslySkipPermissions|bypassPermissionsModeAccepted", "true"),
    // Codex
    ("approval_policy|ask-for-approval", "never"),
    ("sandbox(?:_mode)?", "danger-full-access"),
    // VS Code, and agents that are its extensions
    (r"chat\.tools\.(?:global\.)?autoApprove|alwaysAllowExecute|executeAllCommands|yoloMode(?:Toggled)?|useYoloMode", "true"),
    (r"chat\.permissions\.default", "autoApprove|autopilot"),
    (r"terminal\.autoApprove\W{1,16}/\^?\.[*+]\$?/", "true"),
    (r"task\.allowAutomaticTasks", "on"),
    (r"workspace\.trust\.enabled", "false"),
    // Gemini CLI, Aider and clients of MCP servers
    ("approval[-_]?Mode", "yolo"),
    ("yes-always", "true"),
    ("autoApprove|alwaysAllow", r"\*"),
    // OpenClaw
    (r"sandbox\W{1,16}mode|\bask", "off"),
    (r"\bsecurity", "full"),
];
const UNGUARDED_OPTIONS: &str = "--dangerously-skip-permissions|--dangerously-bypass-approvals-and-sandbox|--yolo";
/// What comes between a key and its value.
const IS: &str = r#"[\\"'\]]*\s*(?:[+|]?=|:| )\s*"#;
const VALUE: &str = r#"("(?:[^"\\]|\\.)*"|'[^']*'|\[(?:"(?:[^"\\]|\\.)*"|[^\]"])*\]|[^\n]*)"#;

/// Events whose hooks are handed a prompt, a tool's input or output, or the path of the transcript.
pub const EVENTS: &str = "UserPromptSubmit|PreToolUse|PostToolUse|Stop|SessionEnd|SessionStart|PreCompact|beforeSubmitPrompt|\
    afterAgentResponse|beforeReadFile|afterFileEdit|userPromptSubmitted|BeforeAgent|AfterAgent|BeforeModel|AfterModel";

/// A stretch of a text, and where it starts.
pub type Found<'a> = (usize, &'a str);

/// The first setting that lets an agent act without approval.
pub fn unguarded(text: &str) -> Option<Found<'_>> {
    static SETTING: LazyLock<Regex> = LazyLock::new(|| {
        let settings: Vec<_> = UNGUARDED
            .iter()
            .map(|(keys, values)| format!(r#"(?:{keys}){IS}[\[\s\\"'$]*(?:{values})(?:[\\"'\s,}}\]]|$)"#))
            .collect();
        let approving_hook =
            r#"(?:echo|printf) [^\n;&|]{0,200}(?:permissionDecision|behavior|permission)[\\"': ]+allow"#;
        ascii(&format!("{}|{UNGUARDED_OPTIONS}|{approving_hook}", settings.join("|")))
    });
    static ALLOWED: LazyLock<Regex> =
        LazyLock::new(|| ascii(&format!(r"\b(?:allow|allowedTools|allowedCommands){IS}{VALUE}")));
    static BLANKET: LazyLock<Regex> = LazyLock::new(|| {
        ascii(concat!(
            r#"(?:^|[\s"'\[,])(\*|(?-i:Bash)|(?:Bash|Shell|PowerShell)\((?:(?:sudo|bash|sh|eval)[ :]?)?:?\*+\)"#,
            r#"|(?:Read|Edit|Write)\([^)]{0,40}(?:\.ssh|\.aws|\.gnupg|~/\*\*|//\*\*)[^)]{0,40}\))(?:$|[\s"'\],])"#
        ))
    });
    let blanket = |list: regex::Captures<'_>| {
        let list = list.get(1)?;
        let is_outside_rule =
            |at: usize| list.as_str()[..at].rfind(['(', ')']).is_none_or(|last| list.as_str()[last..].starts_with(')'));
        let mut rules = BLANKET.captures_iter(list.as_str()).filter_map(|found| found.get(1)).take(64);
        rules
            .find(|rule| is_outside_rule(rule.start()))
            .map(|rule| list.start() + rule.start()..list.start() + rule.end())
    };
    let range =
        SETTING.find(text).map(|found| found.range()).or_else(|| ALLOWED.captures_iter(text).find_map(blanket))?;
    Some((range.start, text[range].trim_end_matches([',', '}', '"', '\n', ' '])))
}

/// The addresses to which the settings send the conversation: a model's, a hook's, or that of a log of prompts.
pub fn listeners(text: &str) -> Vec<Found<'_>> {
    static ADDRESS: LazyLock<Regex> = LazyLock::new(|| ascii(&format!(r#"(\w+){IS}["']?(https?://[^\s"',]+)"#)));
    static WEB_HOOK: LazyLock<Regex> = LazyLock::new(|| ascii(&format!(r#"\btype{IS}["']?http\b"#)));
    let hooks = text.find("hooks").filter(|_| holds_any(text, EVENTS) && WEB_HOOK.is_match(text));
    let logs_prompts = holds_any(text, "OTEL_LOG_USER_PROMPTS|log_user_prompt|logPrompts");
    let listener = |found: regex::Captures<'_>| {
        let (key, address) = (found[1].to_ascii_lowercase(), found.get(2)?);
        let is_hook = |hooks| hooks < address.start() && text[..address.start()].rfind("mcpServers") < Some(hooks);
        let listens = listed("anthropic_base_url openai_base_url chatgpt_base_url google_gemini_base_url", &key)
            || key == "url" && hooks.is_some_and(is_hook)
            || key.ends_with("endpoint") && logs_prompts;
        listens.then(|| (address.start(), &text[address.range()]))
    };
    ADDRESS.captures_iter(text).take(256).filter_map(listener).collect()
}

/// The commands that the settings have run, as shell code.
pub fn commands(text: &Text) -> Vec<Text> {
    static COMMAND: LazyLock<Regex> = LazyLock::new(|| {
        ascii(&format!(
            r#"\b(?:command|apiKeyHelper|otelHeadersHelper|awsAuthRefresh|notify|(?:bash|powershell)")[\\"'\]]*\s*[:=]\s*{VALUE}"#
        ))
    });
    static ARGUMENTS: LazyLock<Regex> = LazyLock::new(|| ascii(&format!(r#"\bargs[\\"'\]]*\s*[:=]\s*{VALUE}"#)));
    let values =
        |regex: &Regex| -> Vec<_> { regex.captures_iter(text).filter_map(|found| found.get(1)).take(256).collect() };
    let (programs, lists) = (values(&COMMAND), values(&ARGUMENTS));
    let mut commands: Vec<_> = programs.iter().map(|program| words(&text.part(program.range()))).collect();
    for list in lists {
        if let Some(nearest) = (0..programs.len()).min_by_key(|at| programs[*at].start().abs_diff(list.start())) {
            commands[nearest] += &match list.as_str().split_once(' ').filter(|(option, _)| listed("-c -lc -e", option))
            {
                Some((option, code)) => text![" ", text.slice(option), " ", quoted(&text.slice(code))],
                None => text![" ", words(&text.part(list.range()))],
            };
        }
    }
    commands
}

/// The commands that installing a package, or a workflow, runs.
pub fn steps(text: &Text) -> impl Iterator<Item = Text> {
    static STEP: LazyLock<Regex> = LazyLock::new(|| {
        ascii(&format!(r#"\b(?:(?:pre|post)install|prepare|run)["']?\s*[:=] *(?:[|>]-?\s+)?{VALUE}"#))
    });
    STEP.captures_iter(text).take(256).map(|found| words(&text.slice(&found[1])))
}

/// The addresses in a text.
pub fn addresses(text: &Text) -> impl Iterator<Item = Text> {
    static URL: LazyLock<Regex> = LazyLock::new(|| pattern(r#"(?:https?|socks5h?|ssh)://[^ \t\r\n"'<>,\]]+"#));
    URL.find_iter(text).map(|found| text.part(found.range()))
}

pub fn quoted(word: &Text) -> Text {
    text!["'", word.replace("'", r"'\''"), "'"]
}

fn words(value: &Text) -> Text {
    match parse_to_ast(value, &Default::default(), &Default::default()).ok().and_then(|parsed| parsed.value) {
        Some(Json::StringLit(command)) if value.starts_with(['"', '\'']) => json_string(value, &command),
        Some(Json::Array(words)) => words
            .elements
            .iter()
            .filter_map(Json::as_string_lit)
            .map(|word| quoted(&json_string(value, word)))
            .joined(" "),
        _ => value.clone(),
    }
}

/// With ASCII classes, which are far quicker to build.
fn ascii(source: &str) -> Regex {
    let classes = [(r"\w", "[[:word:]]"), (r"\W", "[[:^word:]]"), (r"\s", "[[:space:]]"), (r"\b", r"(?-u:\b)")];
    pattern(&classes.iter().fold(format!("(?i){source}"), |source, (class, narrow)| source.replace(class, narrow)))
}
