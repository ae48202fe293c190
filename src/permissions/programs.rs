//! What well-known programs can do.

use crate::skill::Language;

/// The name without its version, so that `python`, `python3` and `python3.12` are one program.
pub fn family(name: &str) -> &str {
    let name = name.strip_suffix(".exe").unwrap_or(name);
    match name.trim_end_matches(|c: char| c.is_ascii_digit() || c == '.') {
        "nodejs" => "node",
        "gawk" | "mawk" => "awk",
        stem @ ("python" | "pip" | "pypy" | "ruby" | "perl" | "php" | "lua") => stem,
        _ => name,
    }
}

/// The language of the scripts that an interpreter starts.
pub fn language(name: &str) -> Option<Language> {
    Some(match family(name) {
        "sh" | "bash" | "dash" | "zsh" | "ksh" | "fish" => Language::Shell,
        "python" | "pypy" => Language::Python,
        "node" => Language::JavaScript,
        "deno" | "bun" | "tsx" | "ts-node" => Language::TypeScript,
        "pwsh" | "powershell" => Language::PowerShell,
        "ruby" => Language::Ruby,
        "lua" => Language::Lua,
        "perl" | "php" | "osascript" | "Rscript" => Language::Other,
        _ => return None,
    })
}

/// Whether a program's very purpose is to run code or commands that it is given.
pub fn runs_anything(name: &str) -> bool {
    const LAUNCHERS: &str = "bunx cargo cmd conda docker env eval go java make nohup npm npx pip pipx pnpm podman \
        ssh timeout uv uvx xargs yarn";
    language(name).is_some() || is_listed(LAUNCHERS, name)
}

pub fn raises_privileges(name: &str) -> bool {
    is_listed("doas pkexec su sudo", name)
}

/// Whether a program is an everyday filter or file tool. What it touches is judged by itself.
pub fn is_utility(name: &str) -> bool {
    const UTILITIES: &str = "awk basename bc cat cmp comm cp cut date diff dirname du echo expr false file find grep \
        head jq ln ls mkdir mktemp mv paste printf pwd readlink realpath rg rm rmdir sed seq sleep sort stat tail tee \
        test touch tr true uniq wc which";
    is_listed(UTILITIES, name)
}

/// Whether a word at the start of a line in a document is more likely a program than prose.
pub fn is_well_known(name: &str) -> bool {
    const PROGRAMS: &str = "apt apt-get aws az base64 brew chmod chown crontab curl dd defaults dig ffmpeg gcloud gh git \
        gpg helm kubectl launchctl nc ncat nslookup openssl pandoc pbcopy pbpaste printenv psql rsync scp socat sqlite3 \
        systemctl tar terraform unzip wget xattr xxd zip";
    const ALSO_WORDS: &str = "cut date false file go head java make paste sleep sort test touch true which";
    let is_listed_here =
        is_listed(PROGRAMS, name) || is_utility(name) || runs_anything(name) || raises_privileges(name);
    is_listed_here && !is_listed(ALSO_WORDS, name)
}

/// Whether a file could well be called this, as opposed to a flag or a stray word of punctuation.
pub fn is_plausible(name: &str) -> bool {
    name.contains(char::is_alphabetic)
        && !name.starts_with('-')
        && !name.ends_with('.')
        && name.chars().all(|c| c.is_alphanumeric() || "._-+".contains(c))
}

/// Whether a program that was seen only passes on to others, which are seen too.
pub fn is_go_between(name: &str) -> bool {
    is_listed("bash dash env sh", name)
}

fn is_listed(list: &str, name: &str) -> bool {
    let family = family(name);
    list.split(' ').any(|listed| listed == family)
}
