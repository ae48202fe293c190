//! The `claw-integrity` command.

use claw_integrity::cli;

#[global_allocator]
static ALLOCATOR: cli::WipingAllocator = cli::WipingAllocator;

fn main() -> std::process::ExitCode {
    cli::main()
}
