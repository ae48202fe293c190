//! The attester as a service, and its client.
//!
//! A job passes from [`routes`] through [`intake`] into the [`store`], still sealed. A [`worker`]
//! opens it again, answers it, and stores the bundle.

pub mod api;
pub mod client;
mod desk;
mod intake;
pub mod retry;
mod routes;
mod server;
mod store;
pub mod submission;
mod task_request;
mod traffic;
mod worker;

pub use desk::{Desk, Settings};
pub use server::Server;
pub use store::{Capacity, Store};
pub use task_request::TaskRequest;
