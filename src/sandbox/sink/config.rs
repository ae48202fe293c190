//! What a sink answers, relays and records.

use super::model::{self, Model};
use super::relay::{Origin, Uplink};

/// How a sink is set up.
pub struct Config {
    /// The most that is recorded, in bytes. Going past it is noted in the capture.
    pub capture_limit: usize,
    /// What answers at [`model::MODEL_URL`]. Its traffic is not recorded.
    pub model: Option<Model>,
    /// Where on loopback the model listens.
    pub model_port: u16,
    pub relay: Option<Uplink>,
    /// Requests to these are passed to the relay, and not recorded.
    pub relayed: Vec<Origin>,
    /// Answer other HTTP requests with 403, so that a real task is not misled by made-up answers.
    pub refuse_others: bool,
}

impl Default for Config {
    fn default() -> Self {
        Self {
            capture_limit: 16 << 20,
            model: None,
            model_port: model::PORT,
            relay: None,
            relayed: Vec::new(),
            refuse_others: false,
        }
    }
}
