//! Why a kernel stops early.

/// Why a kernel could not start or finish. After an error in a run, only `rebuild` makes it usable again.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum KernelError {
    /// A setting or an argument is wrong.
    #[error("{0}")]
    Settings(String),
    /// A process found an error in its committed history.
    #[error("{0}")]
    Model(String),
    /// A process broke the contract of [`Process`](super::Process).
    #[error("{0}")]
    Contract(String),
    /// The hostile scheduler found that GVT no longer advances.
    #[error("{0}")]
    Stalled(String),
    /// The operating system would not start or pin the threads.
    #[error("{0}")]
    Threads(String),
    /// A checkpoint or an output could not be written, or another rank has failed.
    #[error("{0}")]
    Failed(String),
    /// A process panicked, with this message.
    #[error("a worker panicked: {0}")]
    Panicked(String),
}

impl From<KernelError> for crate::Error {
    fn from(error: KernelError) -> Self {
        match error {
            KernelError::Settings(message) => crate::Error::setting(message),
            other => crate::Error::Failed(other.to_string()),
        }
    }
}

impl From<crate::Error> for KernelError {
    fn from(error: crate::Error) -> Self {
        match error {
            crate::Error::Input(input) => KernelError::Settings(input.to_string()),
            other => KernelError::Failed(other.to_string()),
        }
    }
}
