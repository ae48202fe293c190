use std::process::ExitCode;

/// How a command ended. An `Err` is [`Exit::Failed`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Exit {
    Fine,
    /// The answer is no: invalid, drifted, refused, or not safe.
    No,
    /// The command could not do its job.
    Failed,
    /// Intact, but a signer is not trusted.
    Untrusted,
    /// What a child process returned.
    Child(u8),
}

impl From<Exit> for ExitCode {
    fn from(exit: Exit) -> Self {
        Self::from(match exit {
            Exit::Fine => 0,
            Exit::No => 1,
            Exit::Failed => 2,
            Exit::Untrusted => 3,
            Exit::Child(code) => code,
        })
    }
}
