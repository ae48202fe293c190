//! Leaving no container behind.
//!
//! A running container removes itself when its stdin closes. One that was created and never
//! started does not, so Ctrl-C waits for the start, and the next run sweeps up after a kill.

use std::collections::HashMap;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering};
use std::sync::{Arc, LazyLock, Mutex, PoisonError};
use std::time::Duration;

use bollard::Docker;
use bollard::errors::Error;
use bollard::query_parameters::{
    ListContainersOptionsBuilder, RemoveContainerOptionsBuilder, WaitContainerOptionsBuilder,
};
use futures_util::StreamExt as _;
use rustix::process::{self, Pid};
use signal_hook::consts::{SIGINT, SIGTERM};

const OWNER_LABEL: &str = "claw-integrity.owner";
/// A container whose owner is on another machine is swept up at this age.
const ABANDONED_SECONDS: i64 = 24 * 60 * 60;
const REMOVAL_TIME: Duration = Duration::from_secs(20);

static INTERRUPTS: LazyLock<Interrupts> = LazyLock::new(|| {
    let interrupts =
        Interrupts { holders: Mutex::new(0), free: Arc::new(AtomicBool::new(true)), pending: Arc::default() };
    for signal in [SIGINT, SIGTERM] {
        // If this fails, the signal keeps its usual effect.
        if signal_hook::flag::register_conditional_default(signal, Arc::clone(&interrupts.free)).is_ok() {
            let _ = signal_hook::flag::register_usize(signal, Arc::clone(&interrupts.pending), signal as usize);
        }
    }
    interrupts
});

struct Interrupts {
    holders: Mutex<usize>,
    free: Arc<AtomicBool>,
    pending: Arc<AtomicUsize>,
}

/// While one of these lives, `SIGINT` and `SIGTERM` wait.
pub struct Held(());

pub fn hold_interrupts() -> Held {
    let mut holders = INTERRUPTS.holders.lock().unwrap_or_else(PoisonError::into_inner);
    *holders += 1;
    INTERRUPTS.free.store(false, Ordering::SeqCst);
    Held(())
}

impl Drop for Held {
    fn drop(&mut self) {
        let mut holders = INTERRUPTS.holders.lock().unwrap_or_else(PoisonError::into_inner);
        *holders -= 1;
        if *holders == 0 {
            INTERRUPTS.free.store(true, Ordering::SeqCst);
            if let signal @ 1.. = INTERRUPTS.pending.load(Ordering::SeqCst) {
                let _ = signal_hook::low_level::emulate_default_handler(signal as i32);
            }
        }
    }
}

pub fn owner_label() -> (String, String) {
    (OWNER_LABEL.to_owned(), format!("{}:{}", machine(), std::process::id()))
}

/// Removes the containers of runs that are dead.
pub async fn sweep(engine: &Docker) {
    let ours = ListContainersOptionsBuilder::new().all(true).filters(&HashMap::from([("label", vec![OWNER_LABEL])]));
    let now = jiff::Timestamp::now().as_second();
    for container in engine.list_containers(Some(ours.build())).await.unwrap_or_default() {
        let owner = container.labels.as_ref().and_then(|labels| labels.get(OWNER_LABEL));
        let is_old = container.created.is_some_and(|created| now - created > ABANDONED_SECONDS);
        if let Some(id) = container.id.as_ref().filter(|_| is_old || owner.is_some_and(|owner| is_dead(owner))) {
            remove(engine, id).await;
        }
    }
}

/// Returns once the container is gone, whether we or the engine got to it first.
pub async fn remove(engine: &Docker, id: &str) {
    let forced = RemoveContainerOptionsBuilder::new().force(true).v(true).build();
    if let Err(Error::DockerResponseServerError { status_code: 409, .. }) =
        engine.remove_container(id, Some(forced)).await
    {
        let removed = WaitContainerOptionsBuilder::new().condition("removed").build();
        let _ = tokio::time::timeout(REMOVAL_TIME, engine.wait_container(id, Some(removed)).next()).await;
    }
}

fn is_dead(owner: &str) -> bool {
    let pid = owner.rsplit_once(':').filter(|(machine_name, _)| *machine_name == machine());
    let pid = pid.and_then(|(_, pid)| Pid::from_raw(pid.parse::<u32>().ok()?.try_into().ok()?));
    pid.is_some_and(|pid| process::test_kill_process(pid) == Err(rustix::io::Errno::SRCH))
}

fn machine() -> String {
    rustix::system::uname().nodename().to_string_lossy().into_owned()
}
