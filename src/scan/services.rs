//! Which credentials belong to which hosts.
