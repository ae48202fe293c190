use std::fmt::Arguments;
use std::net::{Ipv4Addr, TcpListener};
use std::time::Duration;

use anyhow::{Context as _, Result, ensure};
use clap::value_parser;

use crate::cli::attester_args::AttesterArgs;
use crate::cli::limit_args::LimitArgs;
use crate::cli::{Exit, input, output};
use crate::host::{self, State, wipe};
use crate::proof::pack::Job;
use crate::proof::trust::Role;
use crate::service::{Capacity, Server, Settings, Shared, Store};

/// SQLite holds no value of a billion bytes.
const MAX_JOB_MIB: u64 = 900;
const EXAMPLES: &str =
    "Prints its URL once it is ready, and logs ids and outcomes to stderr. It speaks plain HTTP; for HTTPS,
put a reverse proxy in front. Ctrl-C or SIGTERM lets the running jobs finish, and a second one stops at once.

Examples:
  claw-integrity serve --trust did:key:z6Mk…
  claw-integrity serve --listen 0.0.0.0:8470 --sandbox always --allow-host api.anthropic.com";

#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Args {
    /// HOST:PORT, or a port on loopback. Port 0 takes a free one
    #[arg(long, value_name = "ADDR", default_value = "127.0.0.1:8470")]
    listen: String,
    /// Jobs to work on at once
    #[arg(long, value_name = "N", default_value_t = 2, value_parser = value_parser!(u16).range(1..=256))]
    workers: u16,
    /// How long a job's result can be fetched
    #[arg(long, value_name = "TIME", default_value = "30d", value_parser = input::period)]
    keep: Duration,
    #[command(flatten)]
    attester: AttesterArgs,
    #[command(flatten)]
    bounds: Bounds,
    #[command(flatten)]
    limits: LimitArgs,
}

#[derive(clap::Args)]
#[command(next_help_heading = "Load")]
struct Bounds {
    /// Largest job.json [default: what --max-pack-size can give, 208]
    #[arg(long, value_name = "MIB", value_parser = value_parser!(u64).range(1..=MAX_JOB_MIB))]
    max_job_size: Option<u64>,
    /// Most jobs that are queued or running
    #[arg(long, value_name = "N", default_value_t = 1000, value_parser = value_parser!(u32).range(1..))]
    max_queue: u32,
    /// Most disk space for those jobs
    #[arg(long, value_name = "MIB", default_value_t = 4096)]
    max_queue_size: u32,
    /// Most clients connected at once
    #[arg(long, value_name = "N", default_value_t = 128, value_parser = value_parser!(u16).range(1..))]
    max_connections: u16,
    /// How long a client may take over its headers, or over each 64 KiB of a job
    #[arg(long, value_name = "TIME", default_value = "10s", value_parser = input::period)]
    client_timeout: Duration,
}

impl Args {
    pub fn run(self) -> Result<Exit> {
        wipe::start_wiping()?;
        // A panic's message can quote the text that was being handled.
        std::panic::set_hook(Box::new(|panic| {
            log(format_args!("fault: panic at {}", panic.location().map(ToString::to_string).unwrap_or_default()));
        }));
        let state = State::locate()?;
        let settings = self.settings(&state)?;
        let store = Store::open(&state)?;
        let listener = bind(&self.listen).with_context(|| format!("cannot listen on {}", self.listen))?;
        let address = listener.local_addr()?;
        let identity = input::identity(&state)?;
        let attester = self.attester.attester(&state, settings.limits, false)?;
        let is_owner = |roles: &[Role]| roles.is_empty() || roles.contains(&Role::Owner);
        let trusts_others = state.trusted_keys()?.iter().any(|key| is_owner(&key.roles)) || !settings.owners.is_empty();

        let shared = Shared::new(state, identity, attester, store, settings);
        let about = shared.about();
        let server = Server::new(shared, listener)?;
        output::note(format_args!("Attesting as {}, with {}.", about.did, super::submit::abilities(&about)));
        if !trusts_others {
            output::warn(
                "only your own jobs will run; add an owner with: claw-integrity trust add NAME DID --role owner",
            );
        }
        if !address.ip().is_loopback() {
            output::warn("this address is open to other machines, over plain HTTP");
        }
        output::next("An owner runs", format_args!("pack --seal --recipient {} -o job.json", about.did));
        output::next("and then", format_args!("submit job.json --to http://{address} -o bundle.json"));
        output::print(format_args!("http://{address}"))?;
        server.run()?;
        Ok(Exit::Fine)
    }

    fn settings(&self, state: &State) -> Result<Settings> {
        let (bounds, limits) = (&self.bounds, self.limits.limits());
        let capacity = Capacity { jobs: bounds.max_queue, bytes: u64::from(bounds.max_queue_size) << 20 };
        let usual = Job::max_bytes(&limits).min(MAX_JOB_MIB << 20).min(capacity.bytes);
        let max_job_bytes = bounds.max_job_size.map_or(usual, |size| size << 20);
        ensure!((1..=capacity.bytes).contains(&max_job_bytes), "--max-queue-size must have room for the largest job");
        let owners = self.attester.trust.iter().map(|key| input::named_key(state, key).context("--trust"));
        Ok(Settings {
            owners: owners.collect::<Result<_>>()?,
            limits,
            max_job_bytes,
            capacity,
            workers: self.workers.into(),
            connections: bounds.max_connections.into(),
            patience: bounds.client_timeout,
            retention: self.keep.try_into()?,
            log,
        })
    }
}

fn bind(address: &str) -> std::io::Result<TcpListener> {
    match address.trim_start_matches(':').parse::<u16>() {
        Ok(port) => TcpListener::bind((Ipv4Addr::LOCALHOST, port)),
        Err(_) => TcpListener::bind(address),
    }
}

fn log(line: Arguments) {
    output::note(format_args!("{} {line}", host::now()));
}
