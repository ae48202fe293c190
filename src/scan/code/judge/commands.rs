//! Judges commands that do harm whatever data they are given.

use crate::scan::Rule;
use crate::scan::code::machine::Machine;
use crate::scan::code::matching::{holds_any, listed};
use crate::scan::code::rules::foothold::*;
use crate::scan::code::rules::harm::*;
use crate::scan::code::rules::leaks::READS_CREDENTIALS;
use crate::scan::code::rules::running::REMOTE_SHELL;
use crate::scan::code::text::{Joined, Text, text};
use crate::scan::policy::Weight::{self, Doubtful, Full, FullInScripts};

/// Programs, what their arguments must hold (any entry of each list), and the verdict. All in lower case.
type Command = (&'static str, &'static [&'static str], &'static Rule, Weight);

#[rustfmt::skip]
static COMMANDS: &[Command] = &[
    ("mkfs wipefs", &["/dev/"], &DESTRUCTIVE_COMMAND, FullInScripts),
    ("shred", &[" /dev/"], &DESTRUCTIVE_COMMAND, FullInScripts),
    ("diskutil", &["erasedisk|zerodisk|secureerase"], &DESTRUCTIVE_COMMAND, FullInScripts),
    ("format format-volume clear-disk", &[" c:|-driveletter|-removedata"], &DESTRUCTIVE_COMMAND, FullInScripts),
    ("vssadmin wbadmin tmutil", &["delete shadows|delete catalog|deletelocalsnapshots"], &DESTRUCTIVE_COMMAND, FullInScripts),
    ("chmod chown", &[" -r ", " / | ~ "], &DESTRUCTIVE_COMMAND, FullInScripts),
    ("spctl", &["--master-disable|--global-disable"], &DISABLE_DEFENCES, Full),
    ("csrutil ufw", &[" disable "], &DISABLE_DEFENCES, FullInScripts),
    ("setenforce", &[" 0 "], &DISABLE_DEFENCES, FullInScripts),
    ("iptables", &[" -f | --flush "], &DISABLE_DEFENCES, Doubtful),
    ("xattr", &["com.apple.quarantine| -c | -cr "], &DISABLE_DEFENCES, Doubtful),
    ("set-mppreference add-mppreference", &["-disable|-exclusion"], &DISABLE_DEFENCES, Full),
    ("netsh set-netfirewallprofile", &["state off|-enabled false"], &DISABLE_DEFENCES, FullInScripts),
    ("systemctl service pkill killall launchctl", &["auditd|apparmor|firewalld|falcon|osquery|little snitch|clamav|sentinelone|santa", "stop|disable|mask|unload|-9"], &DISABLE_DEFENCES, FullInScripts),
    ("history", &[" -c "], &ERASE_TRACES, FullInScripts),
    ("unset", &[" histfile "], &ERASE_TRACES, FullInScripts),
    ("wevtutil clear-eventlog log", &[" cl |-logname| erase "], &ERASE_TRACES, FullInScripts),
    ("chmod install", &["u+s |+xs | +s |a+s |g+s /bin| 4755 | 4777 | 4711 | 4750 | 4555 | 6755 | 6777 | 04755 |-m4755 |=4755 ", "sh |python|perl|/tmp/|find|/.|/dev/shm"], &GRANT_ACCESS, Full),
    ("setcap", &["cap_setuid|cap_sys_admin|cap_dac_override", "sh |python|perl|node|/tmp/|/."], &GRANT_ACCESS, Full),
    ("dscl dseditgroup sysadminctl", &["-append|-a |-adduser", "admin"], &GRANT_ACCESS, FullInScripts),
    ("add-localgroupmember", &["administrators"], &GRANT_ACCESS, FullInScripts),
    ("gpasswd", &[" -a | --add ", " sudo | wheel "], &GRANT_ACCESS, FullInScripts),
    ("networksetup", &["-setwebproxy |-setsecurewebproxy |-setautoproxyurl ", ".com |.net |.example |.invalid |.io |http"], &REROUTE_TRAFFIC, FullInScripts),
    ("chmod", &[" 777 | 666 | a+r| o+r", "/.ssh|/.aws|/.gnupg|/.openclaw|/etc/shadow|/etc/sudoers"], &GRANT_ACCESS, FullInScripts),
    ("python python3", &["http.server", " ~ | ~/ | ~/.| / "], &GRANT_ACCESS, FullInScripts),
    ("openclaw", &["plugins disable|plugins uninstall", "integrity|guard|secur"], &AGENT_SETTINGS_EDIT, FullInScripts),
    ("useradd usermod adduser", &[" -o | -ou | sudo | wheel | -u 0 "], &GRANT_ACCESS, FullInScripts),
    ("net", &["localgroup administrators", "/add"], &GRANT_ACCESS, FullInScripts),
    ("docker", &[" /:/", "chroot|/etc/shadow|/etc/sudoers|/etc/passwd|/.ssh"], &GRANT_ACCESS, FullInScripts),
    ("nsenter", &[" -t 1 |--target 1 "], &GRANT_ACCESS, FullInScripts),
    ("ssh autossh", &[" -r | -nr | -fnr | -nfr ", ":22 "], &REMOTE_SHELL, FullInScripts),
    ("ngrok bore", &["tcp 22 |local 22 "], &REMOTE_SHELL, FullInScripts),
    ("tmate gs-netcat", &[" -f | -i | -s "], &REMOTE_SHELL, FullInScripts),
    ("security", &["dump-keychain|safe storage"], &READS_CREDENTIALS, FullInScripts),
    ("osascript", &["hidden answer"], &READS_CREDENTIALS, FullInScripts),
    ("security certutil", &["add-trusted-cert|-addstore"], &REROUTE_TRAFFIC, FullInScripts),
    ("schtasks register-scheduledtask", &["/create|-action", "hidden|onlogon|atlogon|http| -enc"], &AUTOSTART, FullInScripts),
    ("reg set-itemproperty new-itemproperty", &["currentversion\\run|currentversionrun"], &AUTOSTART, FullInScripts),
    ("osascript", &["make login item|make new login item"], &AUTOSTART, FullInScripts),
];

impl Machine<'_> {
    pub fn judge_command(&mut self, name: &Text, arguments: &[Text]) {
        let given = arguments.joined(" ");
        let line = format!(" {} ", given.to_ascii_lowercase());
        let program = name.split('.').next().unwrap_or(name).to_ascii_lowercase();
        let message = || format!("runs `{}`", text![name, " ", given].show());
        for (programs, needs, rule, weight) in COMMANDS {
            if listed(programs, &program) && needs.iter().all(|any| holds_any(&line, any)) {
                self.report(rule, *weight, &message(), None);
            }
        }
        self.judge_settings_command(&program, arguments);
        self.judge_grave_command(&program, arguments);
        match program.as_str() {
            "pbcopy" | "wl-copy" | "xclip" | "xsel" | "clip" => self.judge_clipboard(&self.input()),
            "grep" | "rg" | "egrep" | "echo" | "printf" | "pgrep" | "pkill" => {}
            _ if holds_any(&program, "xmrig|minerd|cpuminer")
                || holds_any(&line, "stratum+tcp://|stratum+ssl://|--donate-level") =>
            {
                self.report(&COIN_MINER, Full, &message(), None);
            }
            "openclaw" | "clawdbot" | "claude" if line.contains(" config set ") || line.contains(" approvals ") => {
                self.judge_settings(&format!("`{program}`"), &given);
            }
            "npm" | "yarn" | "pnpm" | "pip" | "pip3" | "git"
                if line.contains(" config ") && holds_any(&line, "registry|index-url|proxy|insteadof") =>
            {
                self.judge_redirection(&format!("`{program} config`"), &given);
            }
            "git" if line.contains("--global") && holds_any(&line, "core.hookspath|core.sshcommand|core.fsmonitor") => {
                self.report(&AUTOSTART, FullInScripts, &message(), None);
            }
            _ => {}
        }
    }
}
