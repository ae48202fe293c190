//! The one pipeline behind `scan`, `attest` and `gate`: static rules, permissions, sandbox.
