//! The life of the server: its workers, its connections and its stop.

use std::pin::pin;
use std::sync::Arc;
use std::time::Duration;

use anyhow::{Context as _, Result, bail};
use axum::Router;
use hyper::server::conn::http1;
use hyper_util::rt::{TokioIo, TokioTimer};
use hyper_util::service::TowerToHyperService;
use tokio::io::AsyncWriteExt as _;
use tokio::net::{TcpListener, TcpStream};
use tokio::runtime::Runtime;
use tokio::signal::unix::{Signal, SignalKind, signal};
use tokio::sync::Semaphore;
use tokio::task::{JoinSet, spawn_blocking};
use tokio::time::{sleep, timeout};
use tokio_io_timeout::TimeoutWriter;

use super::api::{Status, word};
use super::shared::Shared;
use super::{routes, worker};

/// Connections over the limit that are told so. Any more wait in the system's backlog.
const TURNED_AWAY: usize = 32;
const MAX_HEAD_BYTES: usize = 16 << 10;
const MAX_BUFFER_BYTES: usize = 128 << 10;
const MAX_CONNECTION_TIME: Duration = Duration::from_mins(30);
/// How long a client has to read an early answer, or to fetch the last bundles before a stop.
const LINGER: Duration = Duration::from_secs(2);
const SWEEP_PERIOD: Duration = Duration::from_mins(10);
/// After a failed `accept`, which mostly means that the process is out of file descriptors.
const ACCEPT_PAUSE: Duration = Duration::from_millis(100);
/// Threads for the store and for opening jobs, besides the workers.
const HELPER_THREADS: usize = 4;

/// A server that is ready: from here on, `SIGINT` and `SIGTERM` stop it gracefully.
pub struct Server {
    shared: Arc<Shared>,
    listener: TcpListener,
    stop_signals: StopSignals,
    runtime: Runtime,
}

struct StopSignals([Signal; 2]);

impl Server {
    pub fn new(shared: Shared, listener: std::net::TcpListener) -> Result<Self> {
        for (id, status) in shared.store().recover().context("cannot recover the jobs that were running")? {
            shared.log(format_args!("job {id} {} after a restart", word(status)));
        }
        shared.sweep().context("cannot drop old results")?;

        let runtime =
            tokio::runtime::Builder::new_current_thread().max_blocking_threads(HELPER_THREADS).enable_all().build()?;
        listener.set_nonblocking(true)?;
        let (listener, stop_signals) = {
            let _inside = runtime.enter();
            (TcpListener::from_std(listener)?, [signal(SignalKind::interrupt())?, signal(SignalKind::terminate())?])
        };
        Ok(Self { shared: Arc::new(shared), listener, stop_signals: StopSignals(stop_signals), runtime })
    }

    /// Serves until a signal, and then until the running jobs are stored.
    pub fn run(self) -> Result<()> {
        let Self { shared, listener, mut stop_signals, runtime } = self;
        let ended = runtime.block_on(async {
            tokio::spawn(accept(listener, Arc::clone(&shared)));
            tokio::spawn(sweep(Arc::clone(&shared)));
            let mut workers = JoinSet::new();
            for shared in std::iter::repeat_n(Arc::clone(&shared), shared.settings.workers) {
                let (alive, gone) = tokio::sync::oneshot::channel::<()>();
                // Plain threads, since a sandbox starts a runtime of its own.
                std::thread::Builder::new().spawn(move || (worker::work(&shared), alive))?;
                workers.spawn(gone);
            }

            stop_signals.next().await;
            shared.stop();
            let running = shared.store().count(Status::Running)?;
            shared.log(format_args!("stopping; jobs to finish first: {running}"));
            tokio::select! {
                _ = workers.join_all() => {}
                () = stop_signals.next() => bail!("stopped at once, on a second signal"),
            }
            if running > 0 {
                sleep(LINGER).await;
            }
            shared.log(format_args!("stopped"));
            Ok(())
        });
        runtime.shutdown_timeout(LINGER);
        ended
    }
}

impl StopSignals {
    async fn next(&mut self) {
        let [interrupt, terminate] = &mut self.0;
        tokio::select! {
            _ = interrupt.recv() => {}
            _ = terminate.recv() => {}
        }
    }
}

async fn accept(listener: TcpListener, shared: Arc<Shared>) {
    let (api, busy) = (routes::api(&shared), routes::busy());
    let open = Arc::new(Semaphore::new(shared.settings.connections + TURNED_AWAY));
    let served = Arc::new(Semaphore::new(shared.settings.connections));
    while let Ok(place) = Arc::clone(&open).acquire_owned().await {
        let Ok((mut stream, _)) = listener.accept().await else {
            sleep(ACCEPT_PAUSE).await;
            continue;
        };
        let seat = Arc::clone(&served).try_acquire_owned().ok();
        let routes = if seat.is_some() { api.clone() } else { busy.clone() };
        let patience = shared.settings.patience;
        tokio::spawn(async move {
            answer(&mut stream, routes, patience).await;
            drop(seat);
            close(stream).await;
            drop(place);
        });
    }
}

/// One request to a connection, so that nobody keeps a place. A client's own faults are not logged.
async fn answer(stream: &mut TcpStream, routes: Router, patience: Duration) {
    let _ = stream.set_nodelay(true);
    let mut stream = TimeoutWriter::new(stream);
    stream.set_timeout(Some(patience));
    let stream = pin!(stream);
    let connection = http1::Builder::new()
        .keep_alive(false)
        .timer(TokioTimer::new())
        .header_read_timeout(patience)
        .max_header_size(MAX_HEAD_BYTES)
        .max_buf_size(MAX_BUFFER_BYTES)
        .serve_connection(TokioIo::new(stream), TowerToHyperService::new(routes));
    let _ = timeout(MAX_CONNECTION_TIME, connection).await;
}

/// Closing with a body unread would reset the connection, and the client would lose its 413.
async fn close(mut stream: TcpStream) {
    let _ = stream.shutdown().await;
    let _ = timeout(LINGER, tokio::io::copy(&mut stream, &mut tokio::io::sink())).await;
}

async fn sweep(shared: Arc<Shared>) {
    loop {
        sleep(SWEEP_PERIOD.min(shared.settings.retention.unsigned_abs())).await;
        let shared = Arc::clone(&shared);
        let _ = spawn_blocking(move || shared.sweep().map_err(|error| shared.problem(error))).await;
    }
}
