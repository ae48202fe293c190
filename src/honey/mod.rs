//! Planted credentials, and the search for them in captured traffic.
