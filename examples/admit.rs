//! Admits an agent only if a known attester found exactly these files safe.
//!
//! `cargo run --example admit -- WORKSPACE BUNDLE OWNER_DID ATTESTER_DID`

#![allow(clippy::print_stdout)]

use claw_integrity::{Policy, Requirement};

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let arguments: Vec<String> = std::env::args().skip(1).collect();
    let [workspace, bundle, owner, attester] = &arguments[..] else {
        return Err("usage: admit WORKSPACE BUNDLE OWNER_DID ATTESTER_DID".into());
    };

    let policy = Policy::new(owner.parse()?, attester.parse()?).workspace(workspace).require(Requirement::Safe);
    let attested = claw_integrity::verify(&std::fs::read(bundle)?, &policy)?;
    println!("admitted {}", attested.root.ok_or("the bundle is about no agent")?);
    Ok(())
}
