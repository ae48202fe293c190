//! A second opinion from the user's own model: does a skill do what its description does not lead one to expect?
//!
//! The way in is [`Judge`]. It is given a skill's texts and no findings, and all that it can do is add findings.

mod answer;
mod cache;
mod client;
mod endpoint;
mod prompt;
mod protocol;
mod review;

pub use self::cache::AnswerCache;
pub use self::endpoint::Endpoint;
pub use self::prompt::Budget;
pub use self::protocol::Api;
pub use self::review::Judge;
