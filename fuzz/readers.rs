//! Feeds libFuzzer's inputs to the reader that `FUZZ_TARGET` names. `scripts/fuzz` runs it.

#![no_main]

use std::sync::LazyLock;
use std::{env, fs};

use claw_integrity::fuzzing::{TARGETS, Target};

static TARGET: LazyLock<Target> = LazyLock::new(|| {
    let (wanted, names) = (env::var("FUZZ_TARGET").unwrap_or_default(), TARGETS.map(|target| target.name));
    let found = TARGETS.into_iter().find(|target| target.name == wanted);
    found.unwrap_or_else(|| panic!("set FUZZ_TARGET to one of {names:?}"))
});

fn write_seeds() {
    let folder = format!("{}/corpus/{}", env!("CARGO_MANIFEST_DIR"), TARGET.name);
    fs::create_dir_all(&folder).expect("the corpus folder is made");
    for (index, seed) in (TARGET.seeds)().iter().enumerate() {
        fs::write(format!("{folder}/seed-{index}"), seed).expect("the seed is written");
    }
}

libfuzzer_sys::fuzz_target!(init: write_seeds(), |bytes: &[u8]| (TARGET.read)(bytes));
