//! Keeps asking a service through restarts and full queues, and tells the user how it is going.

use std::time::{Duration, Instant};

use anyhow::anyhow;
use indicatif::{ProgressBar, ProgressStyle};

use crate::canonical::text::printable;
use crate::cli::output;
use crate::service::client::Setback;

const FIRST_PAUSE: Duration = Duration::from_millis(50);
const LONGEST_PAUSE: Duration = Duration::from_secs(2);

pub struct Persistence {
    deadline: Instant,
    /// How long an outage may last.
    patience: Duration,
    /// Hidden unless stderr is a terminal.
    spinner: ProgressBar,
    said: String,
}

impl Persistence {
    pub fn new(time: Duration, patience: Duration) -> Self {
        let style = ProgressStyle::with_template("{spinner} {wide_msg} {elapsed}").expect("the template is valid");
        let spinner = ProgressBar::new_spinner().with_style(style);
        if !spinner.is_hidden() {
            spinner.enable_steady_tick(Duration::from_millis(120));
        }
        Self { deadline: Instant::now() + time, patience, spinner, said: String::new() }
    }

    /// Off a terminal, each new state is one line.
    pub fn say(&mut self, state: String) {
        if self.spinner.is_hidden() && state != self.said {
            output::note(&state);
        }
        self.spinner.set_message(printable(&state).into_owned());
        self.said = state;
    }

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
            self.say(format!("Trying again: {reason}"));
            // Spread out, so that clients do not all come back together.
            let spread = 1.0 + f64::from(getrandom::u32().unwrap_or(0)) / f64::from(u32::MAX) / 2.0;
            let left = self.deadline.saturating_duration_since(Instant::now());
            std::thread::sleep(pause.max(at_least.min(left)).mul_f64(spread).min(left));
            pause = (pause * 2).min(LONGEST_PAUSE);
        }
        Err(Setback::Fatal(anyhow!("no bundle within --timeout. The same command picks the job up again")))
    }
}

impl Drop for Persistence {
    fn drop(&mut self) {
        self.spinner.finish_and_clear();
    }
}
