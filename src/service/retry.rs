//! Keeps asking a service through restarts and full queues.

use std::time::{Duration, Instant};

use anyhow::anyhow;

use super::client::Setback;

const FIRST_PAUSE: Duration = Duration::from_millis(50);
const LONGEST_PAUSE: Duration = Duration::from_secs(2);

pub struct Retry<'a> {
    pub deadline: Instant,
    /// How long an outage may last.
    pub patience: Duration,
    /// Hears how it is going.
    pub say: &'a mut dyn FnMut(String),
}

impl Retry<'_> {
    /// Repeats a request for as long as its setbacks may pass.
    pub fn ask<T>(&mut self, request: impl Fn() -> Result<T, Setback>) -> Result<T, Setback> {
        let (mut pause, mut down_since) = (FIRST_PAUSE, None);
        while Instant::now() < self.deadline {
            let (reason, at_least) = match request() {
                Err(Setback::Busy(reason, wait)) => {
                    down_since = None;
                    (reason, wait)
                }
                Err(Setback::Outage(reason))
                    if down_since.get_or_insert_with(Instant::now).elapsed() < self.patience =>
                {
                    (reason, Duration::ZERO)
                }
                answer => return answer,
            };
            (self.say)(format!("Trying again: {reason}"));
            // Spread out, so that clients do not all come back together.
            let spread = 1.0 + f64::from(getrandom::u32().unwrap_or(0)) / f64::from(u32::MAX) / 2.0;
            let left = self.deadline.saturating_duration_since(Instant::now());
            std::thread::sleep(pause.max(at_least.min(left)).mul_f64(spread).min(left));
            pause = (pause * 2).min(LONGEST_PAUSE);
        }
        Err(Setback::Fatal(anyhow!("no bundle within --timeout. The same command picks the job up again")))
    }
}
