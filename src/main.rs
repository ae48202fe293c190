//! The `claw-integrity` command.

fn main() -> std::process::ExitCode {
    claw_integrity::cli::main()
}
