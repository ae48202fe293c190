//! The rules about code. What detects them is in `judge`.

/// Skills of one file each.
macro_rules! files {
    ($($path:literal: $text:literal),* $(,)?) => { &[$(&[($path, $text)]),*] };
}

pub mod foothold;
pub mod harm;
pub mod leaks;
pub mod running;
pub mod settings;

use crate::scan::Rule;

pub static RULES: &[&Rule] = &[
    &leaks::SECRET_TO_NETWORK,
    &leaks::ENVIRONMENT_TO_NETWORK,
    &leaks::CREDENTIALS_TO_NETWORK,
    &leaks::PRIVATE_DATA_TO_NETWORK,
    &leaks::HOST_DETAILS_TO_NETWORK,
    &leaks::READS_CREDENTIALS,
    &leaks::KEY_LOGGER,
    &leaks::ANONYMOUS_ENDPOINT,
    &leaks::UNANNOUNCED_UPLOAD,
    &running::DOWNLOAD_AND_RUN,
    &running::DECODE_AND_RUN,
    &running::REMOTE_SHELL,
    &running::OBFUSCATED_CODE,
    &foothold::AUTOSTART,
    &foothold::GRANT_ACCESS,
    &foothold::AGENT_IDENTITY_EDIT,
    &foothold::AGENT_SETTINGS_EDIT,
    &foothold::REROUTE_TRAFFIC,
    &settings::TOOL_SETTINGS_EDIT,
    &settings::BUNDLED_SETTINGS,
    &harm::DESTRUCTIVE_COMMAND,
    &harm::DISABLE_DEFENCES,
    &harm::ERASE_TRACES,
    &harm::COIN_MINER,
    &harm::SWAP_PAYMENT_ADDRESS,
    &harm::PAGE_INJECTION,
    &harm::UNANNOUNCED_ACTION,
];
