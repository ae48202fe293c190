//! Pinning an agent, and explaining how it has drifted.
