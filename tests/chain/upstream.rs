//! What we write fits the Proof-of-Harness schemas.

use std::fs;

use serde_json::Value;

use crate::support::shared;
use crate::{Parties, attest_own};

#[test]
#[ignore = "needs CLAW_INTEGRITY_SHARED"]
fn outside_data_our_bundles_fit_upstreams_schemas() {
    let files = fs::read_dir(shared("poh/schemas")).unwrap().map(|entry| entry.unwrap().path());
    let json_files = files.filter(|path| path.extension().is_some_and(|extension| extension == "json"));
    let schemas: Vec<_> =
        json_files.map(|path| (serde_json::from_slice::<Value>(&fs::read(&path).unwrap()).unwrap(), path)).collect();
    let by_id = schemas.iter().map(|(schema, _)| (schema["$id"].as_str().unwrap(), schema.clone()));
    let registry = jsonschema::Registry::new().extend(by_id).unwrap().prepare().unwrap();

    let parties = Parties::new();
    for bundle in [parties.bundle(), attest_own(&parties.owner)] {
        for (pointer, name) in [
            ("/envelope", "proof_bundle_envelope"),
            ("/urm", "urm"),
            ("/execution_attestations/0", "execution_attestation_envelope"),
        ] {
            let (schema, _) = schemas.iter().find(|(_, path)| path.ends_with(format!("{name}.v1.json"))).unwrap();
            let validator =
                jsonschema::options().with_registry(&registry).should_validate_formats(true).build(schema).unwrap();
            let mut member = bundle.pointer(pointer).unwrap().clone();
            validator.validate(&member).unwrap();
            member["unknown"] = true.into();
            assert!(!validator.is_valid(&member));
        }
    }
}
