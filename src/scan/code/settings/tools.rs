//! Whose settings a file holds, going by its path.

use crate::scan::code::matching::{holds_any, listed};

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Tool {
    /// An agent or an editor.
    Agent,
    Git,
    GitHook,
    Packages,
    /// A project's `package.json` or workflow.
    Steps,
    Ssh,
    Shell,
    /// A file in a folder of programs.
    Program,
}

const AGENT_FOLDERS: &str = ".claude/|.codex/|.cursor/|.gemini/|.openclaw/|.vscode/|.vscode-server/|.windsurf/|.codeium/|.continue/|\
    .roo/|.kiro/|.qwen/|.copilot/|opencode/|zed/|code/user/|cursor/user/|vscodium/user/|insiders/user/|claude-code/|claudecode/|.github/hooks/";
const AGENT_FILES: &str = ".claude.json .mcp.json mcp.json mcp_config.json mcp_settings.json cline_mcp_settings.json hooks.json \
    claude_desktop_config.json openclaw.json clawdbot.json exec-approvals.json opencode.json opencode.jsonc .aider.conf.yml \
    settings.local.json managed-settings.json";
const PACKAGE_FILES: &str = ".npmrc npmrc .yarnrc .yarnrc.yml bunfig.toml .bunfig.toml pip.conf pip.ini uv.toml .pypirc .gemrc \
    .condarc nuget.config init.gradle .wgetrc .curlrc";
const PACKAGE_PATHS: &str = ".cargo/config|.m2/settings.xml|.bundle/config|/go/env|docker/daemon.json|pypoetry/config.toml|composer/config.json";
const GIT_HOOKS: &str =
    "pre-commit post-commit commit-msg prepare-commit-msg pre-push post-merge post-checkout post-rewrite pre-rebase";
const SHELL_FILES: &str = ".bashrc .zshrc .zshenv .zprofile .bash_profile .profile .bash_aliases .aliases config.fish profile.ps1 \
    microsoft.powershell_profile.ps1";

/// `path` is in lower case.
pub fn tool_at(path: &str) -> Option<Tool> {
    let name = path.rsplit('/').next().unwrap_or(path);
    let is_data = [".json", ".jsonc", ".toml", ".yaml", ".yml"].iter().any(|ending| name.ends_with(ending));
    Some(match () {
        () if listed(AGENT_FILES, name) || name.ends_with(".code-workspace") => Tool::Agent,
        () if is_data
            && holds_any(path, AGENT_FOLDERS)
            && !holds_any(path, "/workspace/|skills/|/extensions/|/cache/|/logs/") =>
        {
            Tool::Agent
        }
        () if listed(".gitconfig gitconfig", name) || path.ends_with("git/config") => Tool::Git,
        () if listed(GIT_HOOKS, name) => Tool::GitHook,
        () if listed(PACKAGE_FILES, name) || holds_any(path, PACKAGE_PATHS) => Tool::Packages,
        () if name == "package.json" || path.contains(".github/workflows/") => Tool::Steps,
        () if path.ends_with(".ssh/config") => Tool::Ssh,
        () if listed(SHELL_FILES, name) || holds_any(path, "/etc/profile|/fish/functions/|/fish/conf.d/") => {
            Tool::Shell
        }
        () if holds_any(path, "/bin/|/shims/") && path.starts_with(['~', '/']) => Tool::Program,
        () => return None,
    })
}
