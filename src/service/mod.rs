//! The attester as a service.
