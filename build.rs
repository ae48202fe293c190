//! Lists the crate's source for embedding. The Docker sandbox needs a Linux copy of this very
//! program, and where the running one is not that, it is compiled in the image.

use std::error::Error;
use std::fmt::Write as _;
use std::path::{Path, PathBuf};
use std::{env, fs, io};

/// Everything that `cargo build` reads.
const SOURCE: [&str; 7] = ["Cargo.lock", "Cargo.toml", "build.rs", "docker", "plugin", "schemas", "src"];

#[allow(clippy::print_stdout)]
fn main() -> Result<(), Box<dyn Error>> {
    let mut files = Vec::new();
    for top in SOURCE.iter().map(Path::new) {
        println!("cargo::rerun-if-changed={}", top.display());
        collect(top, &mut files)?;
    }
    files.sort();

    let mut list = String::new();
    for file in files {
        writeln!(list, r#"({file:?}, include_bytes!(concat!(env!("CARGO_MANIFEST_DIR"), "/", {file:?}))),"#)?;
    }
    Ok(fs::write(Path::new(&env::var("OUT_DIR")?).join("source.rs"), format!("&[\n{list}]\n"))?)
}

fn collect(path: &Path, files: &mut Vec<PathBuf>) -> io::Result<()> {
    if path.file_name().is_some_and(|name| name == "node_modules" || name.as_encoded_bytes().starts_with(b".")) {
        return Ok(());
    }
    if !path.is_dir() {
        files.push(path.to_owned());
        return Ok(());
    }
    fs::read_dir(path)?.try_for_each(|child| collect(&child?.path(), files))
}
