//! What the tasks of a sink have in common.

use std::sync::Arc;

use tokio::sync::Semaphore;

use super::authority::Authority;
use super::config::Config;
use super::recorder::Recorder;
use super::{dns, model};

pub(super) struct Shared {
    pub config: Config,
    pub authority: Authority,
    pub names: dns::Names,
    pub recorder: Recorder,
    pub progress: model::Progress,
    pub connections: Arc<Semaphore>,
    pub buffered_requests: Semaphore,
}
