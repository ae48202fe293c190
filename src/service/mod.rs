//! The attester as a service, and its client.
//!
//! A job passes from [`routes`] through [`intake`] into the [`store`], still sealed. A [`worker`]
//! opens it again, answers it, and stores the bundle.

pub mod api;
pub mod client;
mod desk;
mod intake;
mod routes;
mod server;
mod store;
mod traffic;
mod worker;

pub use desk::{Desk, Settings};
pub use server::Server;
pub use store::{Capacity, Store};
