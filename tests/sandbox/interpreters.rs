//! Bubblewrap runs the interpreter that is on the user's `PATH`, and shows nothing that lies around it.
//!
//! Each layout is built around a small program that finds its library only by that layout's paths.

use std::fs::{self, Permissions};
use std::os::unix::fs::{PermissionsExt as _, symlink};
use std::path::{Path, PathBuf};
use std::process::Command;

use serde_json::Value;

use crate::lab::{self, Lab, found, listed};
use crate::support::Run;

/// Answers any option with success, and gives a script to the shell.
const PROGRAM: &str = r#"#include <stdlib.h>
#include <unistd.h>
const char *edition(void);
int main(int count, char **words) {
  if (count < 2 || words[1][0] == '-') return 0;
  setenv("EDITION", edition(), 1);
  return execl("/bin/sh", "sh", words[1], NULL);
}"#;

fn install(lab: &Lab, program: &str, library_folder: &str) -> PathBuf {
    let library =
        lab.user.write(&format!("{library_folder}/edition.c"), r#"const char *edition(void) { return "own"; }"#);
    let source = lab.user.write(&format!("{program}.c"), PROGRAM);
    let (folder, program) = (lab.user.path(library_folder), lab.user.path(program));
    Run::of(Command::new("cc").args(["-shared", "-fPIC", "-o"]).arg(folder.join("libedition.so")).arg(library))
        .exits(0);
    let search = [format!("-L{}", folder.display()), format!("-Wl,-rpath,{}", folder.display()), "-ledition".into()];
    Run::of(Command::new("cc").arg("-o").arg(&program).arg(source).args(search)).exits(0);
    program
}

fn write_command(lab: &Lab, path: &str, script: &str) {
    let path = lab.user.write(path, format!("#!/bin/sh\n{script}\n"));
    fs::set_permissions(path, Permissions::from_mode(0o755)).expect("the mode is set");
}

fn link(lab: &Lab, path: &str, target: impl AsRef<Path>) {
    let path = lab.user.path(path);
    fs::create_dir_all(path.parent().expect("a folder")).and_then(|()| symlink(target, path)).expect("a link");
}

fn scan_with(lab: &Lab, first_on_path: &Path, file: &str, script: &str) -> Value {
    let mut scan = lab.scan_command(&lab.write_skill(file, script), &[]);
    lab::skills(scan.env("PATH", format!("{}:/usr/bin:/bin", first_on_path.display()))).remove(0)
}

/// The user's interpreter runs `file`, and can read `needed` and none of `private`.
#[track_caller]
fn assert_lent(lab: &Lab, on_path: &str, file: &str, needed: &[&str], private: &[&str]) {
    let mut script = ": >/tmp/found-$EDITION\n".to_owned();
    for path in needed {
        script += &format!("cat {} || : >/tmp/found-a-gap\n", lab.user.write(path, "x").display());
    }
    for (index, path) in private.iter().chain(&[".ssh/id_ed25519"]).enumerate() {
        script += &format!("test -e {} && : >/tmp/found-private-{index}\n", lab.user.write(path, "x").display());
    }
    let skill = scan_with(lab, &lab.user.path(on_path), file, &script);
    assert_eq!(found(&skill), ["own"], "{skill:#}");
    assert_eq!(skill["sandbox"]["status"], "completed");
    let home = lab.user.home().to_string_lossy().into_owned();
    assert!(!listed(&skill, "files_read").iter().any(|path| path.starts_with(&home)), "{skill:#}");
}

#[test]
#[ignore = "needs bubblewrap"]
fn nvm() {
    let (lab, prefix) = (Lab::bubblewrap(), ".nvm/versions/node/v24.0.0");
    install(&lab, &format!("{prefix}/bin/node"), &format!("{prefix}/lib"));
    let private = [&*format!("{prefix}/etc/npmrc"), &format!("{prefix}/lib/node_modules/private/index.js")];
    assert_lent(&lab, &format!("{prefix}/bin"), "run.ts", &[], &private);
}

#[test]
#[ignore = "needs bubblewrap"]
fn pyenv() {
    let (lab, prefix) = (Lab::bubblewrap(), ".pyenv/versions/3.13.0");
    let python = install(&lab, &format!("{prefix}/bin/python3.13"), &format!("{prefix}/lib"));
    // A shim chooses by the current folder, which must not be the scan's.
    write_command(&lab, ".pyenv/shims/python3", &format!("test -e .python-version || echo {}", python.display()));
    lab.user.write(".python-version", "other");
    let private = [&*format!("{prefix}/pip.conf"), &format!("{prefix}/lib/python3.13/site-packages/private.py")];
    assert_lent(&lab, ".pyenv/shims", "run.py", &[&format!("{prefix}/lib/python3.13/os.py")], &private);
}

#[test]
#[ignore = "needs bubblewrap"]
fn linuxbrew() {
    let lab = Lab::bubblewrap();
    lab.user.write(".linuxbrew/Cellar/yaml/1/README", "");
    link(&lab, ".linuxbrew/opt/yaml", "../Cellar/yaml/1");
    install(&lab, ".linuxbrew/Cellar/ruby/3/bin/ruby", ".linuxbrew/opt/yaml/lib");
    link(&lab, ".linuxbrew/bin/ruby", "../Cellar/ruby/3/bin/ruby");
    let private = [".linuxbrew/etc/my.cnf", ".linuxbrew/var/postgres/data"];
    assert_lent(&lab, ".linuxbrew/bin", "run.rb", &[".linuxbrew/Cellar/ruby/3/lib/ruby/3/set.rb"], &private);
}

#[test]
#[ignore = "needs bubblewrap"]
fn nix() {
    let lab = Lab::bubblewrap();
    let [node, library, data, settings] = ["a", "b", "c", "d"].map(|it| format!("nix/store/{}-name", it.repeat(32)));
    link(&lab, ".nix-profile/bin/node", install(&lab, &format!("{node}/bin/node"), &format!("{library}/lib")));
    let closure = [&node, &library, &data].map(|package| lab.user.path(package).display().to_string());
    write_command(&lab, ".nix-profile/bin/nix-store", &format!("printf '%s\\n' {}", closure.join(" ")));
    assert_lent(&lab, ".nix-profile/bin", "run.js", &[&format!("{data}/share/icu")], &[&format!("{settings}/netrc")]);
}

#[test]
#[ignore = "needs bubblewrap"]
fn a_program_straight_in_the_home_brings_none_of_it() {
    let lab = Lab::bubblewrap();
    install(&lab, "bin/pwsh", "lib");
    lab.user.write("bin/pwsh.dll", "");
    assert_lent(&lab, "bin", "run.ps1", &[], &["bin/deploy.sh", "lib/notes.txt"]);
}

#[test]
#[ignore = "needs bubblewrap"]
fn one_that_cannot_start_inside_or_lies_in_the_current_folder_is_not_used() {
    let lab = Lab::bubblewrap();
    let script = "open('/tmp/found-system', 'w')";
    install(&lab, "here/python3", "here");
    assert_eq!(found(&scan_with(&lab, "here".as_ref(), "run.py", script)), ["system"]);
    fs::remove_file(lab.user.path("here/libedition.so")).expect("the library is removed");
    assert_eq!(found(&scan_with(&lab, &lab.user.path("here"), "run.py", script)), ["system"]);
}
