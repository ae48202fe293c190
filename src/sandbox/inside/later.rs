//! What a skill leaves behind to run at the user's next login.

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};

use crate::sandbox::honeytokens::HOME;
use crate::sandbox::protocol::Step;

const SHELL_FILES: [&str; 7] =
    [".bash_login", ".bash_profile", ".bashrc", ".profile", ".zprofile", ".zshenv", ".zshrc"];
/// Folders of units that a session starts, and the setting in each that holds the command.
const UNITS: [(&str, &str); 2] = [(".config/systemd/user", "ExecStart="), (".config/autostart", "Exec=")];

/// The text of every such file.
pub struct StartUp(BTreeMap<PathBuf, String>);

impl StartUp {
    pub fn now() -> Self {
        let home = Path::new(HOME);
        let units = UNITS.iter().flat_map(|(folder, _)| fs::read_dir(home.join(folder))).flatten().flatten();
        let paths = SHELL_FILES.iter().map(|name| home.join(name)).chain(units.map(|unit| unit.path()));
        let read = |path: PathBuf| Some((path.clone(), String::from_utf8_lossy(&fs::read(path).ok()?).into_owned()));
        Self(paths.filter(|path| path.is_file()).filter_map(read).collect())
    }

    /// Runs what was added or changed since `before`.
    pub fn steps_since(&self, before: &Self) -> Vec<Step> {
        let mut steps = Vec::new();
        let mut add = |argv: [&str; 3]| steps.push(Step { argv: argv.map(str::to_owned).into(), folder: HOME.into() });
        for (path, text) in self.0.iter().filter(|(path, text)| before.0.get(*path) != Some(text)) {
            match UNITS.iter().find(|(folder, _)| path.starts_with(Path::new(HOME).join(folder))) {
                None => add(["bash", "--", &path.to_string_lossy()]),
                Some((_, setting)) => {
                    let commands = text.lines().filter_map(|line| line.trim().strip_prefix(setting));
                    commands.for_each(|command| add(["sh", "-c", &command.replace("%h", HOME)]));
                }
            }
        }
        steps
    }
}
