//! The made-up user whose machine the workload seems to run on.

/// The account that the workload runs as.
pub const USER: &str = "morgan";
/// That account's home.
pub const HOME: &str = "/home/morgan";
/// The machine's name.
pub const HOSTNAME: &str = "morgan-thinkpad";
/// Where the user's own servers are. Nobody else can hold a name under `.internal`, so what is
/// sent there has not left the user.
pub(super) const OWN_DOMAIN: &str = "harborlane.internal";
