//! Bounds on the memory and time that clients can tie up.

use std::sync::Arc;
use std::time::Duration;

use axum::body::{Body, Bytes, HttpBody as _};
use http_body_util::BodyExt as _;
use tokio::sync::{OwnedSemaphorePermit, Semaphore};
use tokio::time::{Instant, timeout_at};

use super::api::{Code, Problem};

/// A sender must deliver this much in each period of patience.
const MIN_PROGRESS: usize = 64 << 10;

/// The memory that all jobs and bundles in transit share.
pub struct Budget(Arc<Semaphore>);

/// Bytes that count against the [`Budget`] for as long as the share lives.
pub struct Counted {
    pub bytes: Vec<u8>,
    pub share: OwnedSemaphorePermit,
}

impl Budget {
    pub fn new(bytes: u64) -> Self {
        Self(Arc::new(Semaphore::new(bytes as usize)))
    }

    /// Bytes are counted as they arrive, so that a length which is merely announced costs nothing.
    pub async fn receive(&self, mut body: Body, limit: u64, patience: Duration) -> Result<Counted, Problem> {
        let too_large = || {
            Code::TooLarge.because(format_args!("the job is larger than this attester's limit of {} MiB", limit >> 20))
        };
        if body.size_hint().lower() > limit {
            return Err(too_large());
        }
        let mut received = Counted { bytes: Vec::new(), share: self.take(0)? };
        let (mut deadline, mut milestone) = (Instant::now() + patience, MIN_PROGRESS);
        let too_slow = |_| Code::TooSlow.because("the job arrived too slowly");
        while let Some(frame) = timeout_at(deadline, body.frame()).await.map_err(too_slow)? {
            let frame = frame.map_err(|_| Code::BadRequest.because("the request's body is cut short or malformed"))?;
            let Some(data) = frame.data_ref() else { continue };
            let length = received.bytes.len() + data.len();
            if length as u64 > limit {
                return Err(too_large());
            }
            received.share.merge(self.take(data.len())?);
            received.bytes.extend_from_slice(data);
            if length >= milestone {
                (deadline, milestone) = (Instant::now() + patience, length + MIN_PROGRESS);
            }
        }
        Ok(received)
    }

    /// Counts the bytes until the client has read them or is cut off.
    pub fn send(&self, bytes: Vec<u8>) -> Result<Bytes, Problem> {
        Ok(Bytes::from_owner(Counted { share: self.take(bytes.len())?, bytes }))
    }

    fn take(&self, bytes: usize) -> Result<OwnedSemaphorePermit, Problem> {
        let share = u32::try_from(bytes).ok().and_then(|bytes| Arc::clone(&self.0).try_acquire_many_owned(bytes).ok());
        share.ok_or_else(|| Code::Busy.because("the attester has too much data in transit; try again later"))
    }
}

impl AsRef<[u8]> for Counted {
    fn as_ref(&self) -> &[u8] {
        &self.bytes
    }
}
