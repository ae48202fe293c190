//! Feeds libFuzzer's inputs to the reader that `FUZZ_TARGET` names. `scripts/fuzz` builds and runs it.

#![no_main]

use std::sync::LazyLock;
use std::{env, fs, panic, process, slice};

use claw_integrity::fuzzing::{TARGETS, Target};

static TARGET: LazyLock<Target> = LazyLock::new(|| {
    let (wanted, names) = (env::var("FUZZ_TARGET").unwrap_or_default(), TARGETS.map(|target| target.name));
    let found = TARGETS.into_iter().find(|target| target.name == wanted);
    found.unwrap_or_else(|| panic!("set FUZZ_TARGET to one of {names:?}"))
});

#[unsafe(export_name = "LLVMFuzzerInitialize")]
extern "C" fn start() -> i32 {
    // The scanner and the sink survive a panic, but it is a finding all the same.
    let report = panic::take_hook();
    panic::set_hook(Box::new(move |panic| {
        report(panic);
        process::abort();
    }));
    for (index, seed) in (TARGET.seeds)().iter().enumerate() {
        fs::write(format!("fuzz/corpus/{}/seed-{index}", TARGET.name), seed).expect("the seed is written");
    }
    0
}

#[unsafe(export_name = "LLVMFuzzerTestOneInput")]
unsafe extern "C" fn read(data: *const u8, length: usize) -> i32 {
    // SAFETY: libFuzzer passes a buffer of this length, which is never null.
    (TARGET.read)(unsafe { slice::from_raw_parts(data, length) });
    0
}
