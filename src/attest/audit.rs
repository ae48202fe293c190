//! A reviewer's signature on a skill and its declaration.
