//! What can go wrong. An error carries its location as data, so that callers can put names to it.

/// Any failure of the core.
#[derive(Debug, thiserror::Error)]
pub enum Error {
    /// One response cannot be used.
    #[error("{problem}")]
    Response {
        person: usize,
        item: usize,
        problem: Problem,
    },
    /// The input as a whole cannot be used.
    #[error("{0}")]
    Input(String),
    /// The caller asked for the work to stop, or a builder of the caller's own failed.
    #[error("{0}")]
    Caller(Box<dyn std::error::Error + Send + Sync>),
    /// Another thread has failed, and holds the error that matters.
    #[error("stopped")]
    Stopped,
}

/// Why a response cannot be used.
#[derive(Debug, thiserror::Error)]
pub enum Problem {
    #[error("is infinite or too large to be a response")]
    TooLarge,
    #[error("lies outside the scale {0} to {1}")]
    OutsideScale(f64, f64),
    #[error("is not one of the item's options")]
    UnknownOption,
    #[error("is a usual code for no answer, and far from the responses that built the key")]
    LikeACode,
}

pub type Result<T> = std::result::Result<T, Error>;
