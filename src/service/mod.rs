//! The attester, local and over HTTP, and its client.
//!
//! The way in is [`attester::Attester`] for one job, [`Server`] for many, and [`submission`] for their owner.
//! It may use the network and the database in the state folder.
//!
//! A job passes from [`routes`] through [`intake`] into the [`store`], still sealed. A [`worker`]
//! opens it again, answers it, and stores the bundle.

pub mod api;
pub mod attester;
pub mod client;
mod intake;
pub mod retry;
mod routes;
mod server;
mod shared;
mod store;
pub mod submission;
mod task_request;
mod traffic;
mod worker;

pub use server::Server;
pub use shared::{Settings, Shared};
pub use store::{Capacity, Store};
pub use task_request::TaskRequest;
