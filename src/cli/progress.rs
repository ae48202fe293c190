//! Progress on a terminal, for work that takes long enough to need it.

use std::io::IsTerminal as _;
use std::sync::mpsc::{self, RecvTimeoutError, Sender};
use std::time::Duration;

use indicatif::{ProgressBar, ProgressDrawTarget, ProgressStyle};

use super::output;
use crate::skill::text::printable;

const PATIENCE: Duration = Duration::from_millis(300);

pub struct Progress {
    bar: ProgressBar,
    /// Dropping it ends the thread that draws.
    _running: Sender<()>,
}

impl Progress {
    pub fn start(total: usize) -> Self {
        let style =
            ProgressStyle::with_template("Scanning {bar:30} {pos}/{len} ({elapsed})").expect("the template is valid");
        let bar = ProgressBar::with_draw_target(Some(total as u64), ProgressDrawTarget::hidden()).with_style(style);
        let (running, ended) = mpsc::channel();
        if std::io::stderr().is_terminal() {
            let bar = bar.clone();
            std::thread::spawn(move || {
                while ended.recv_timeout(PATIENCE) == Err(RecvTimeoutError::Timeout) {
                    if bar.is_hidden() {
                        bar.set_draw_target(ProgressDrawTarget::stderr());
                    }
                    bar.tick();
                }
            });
        }
        Self { bar, _running: running }
    }

    pub fn advance(&self) {
        self.bar.inc(1);
    }
}

impl Drop for Progress {
    fn drop(&mut self) {
        self.bar.finish_and_clear();
    }
}

pub struct Spinner {
    /// Hidden unless stderr is a terminal.
    bar: ProgressBar,
    said: String,
}

impl Spinner {
    pub fn start() -> Self {
        let style = ProgressStyle::with_template("{spinner} {wide_msg} {elapsed}").expect("the template is valid");
        let bar = ProgressBar::new_spinner().with_style(style);
        if !bar.is_hidden() {
            bar.enable_steady_tick(Duration::from_millis(120));
        }
        Self { bar, said: String::new() }
    }

    /// Off a terminal, each new state is one line.
    pub fn say(&mut self, state: String) {
        if self.bar.is_hidden() && state != self.said {
            output::note(&state);
        }
        self.bar.set_message(printable(&state).into_owned());
        self.said = state;
    }
}

impl Drop for Spinner {
    fn drop(&mut self) {
        self.bar.finish_and_clear();
    }
}
