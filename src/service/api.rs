//! What the server and the client say to each other: `schemas/service.v1.json`.

use axum::http::StatusCode;
use serde::{Deserialize, Serialize};

use crate::proof::bundle::JobError;
use crate::proof::crypto::Did;
use crate::proof::pack::PackError;

pub const VERSION: u64 = 1;

/// `GET /v1/attester`
#[derive(Serialize, Deserialize)]
pub struct About {
    pub api_version: u64,
    pub did: Did,
    pub version: String,
    /// The backend that skills are run in, if any.
    pub sandbox: Option<String>,
    pub runs_tasks: bool,
    pub max_job_bytes: u64,
}

/// `POST /v1/jobs` and `GET /v1/jobs/ID`
#[derive(Serialize, Deserialize)]
pub struct JobStatus {
    pub id: String,
    pub pack_id: String,
    pub status: Status,
    /// How many queued jobs come before this one.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub ahead: Option<u32>,
    /// Why a job ended with no bundle.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub error: Option<Problem>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Status {
    Queued,
    Running,
    Done,
    /// It could no longer be accepted when its turn came.
    Refused,
    /// Its task may have started, so it is never run again.
    Interrupted,
    /// The attester broke before anything could act on the world.
    Failed,
}

#[derive(Clone, Debug, Serialize, Deserialize, thiserror::Error)]
#[error("{message}")]
pub struct Problem {
    pub code: Code,
    pub message: String,
}

/// The body of every answer that is not a success.
#[derive(Serialize, Deserialize)]
pub struct Failure {
    pub error: Problem,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Code {
    BadRequest,
    UntrustedOwner,
    NotFound,
    MethodNotAllowed,
    TooSlow,
    AlreadyUsed,
    NotReady,
    Interrupted,
    TooLarge,
    OtherRecipient,
    Expired,
    InvalidJob,
    QueueFull,
    Busy,
    Stopping,
    #[serde(other)]
    Internal,
}

impl Status {
    pub fn is_final(self) -> bool {
        !matches!(self, Self::Queued | Self::Running)
    }

    /// Whether sending the job again gives it another turn.
    pub fn allows_another_try(self) -> bool {
        matches!(self, Self::Refused | Self::Failed)
    }
}

impl Code {
    pub fn because(self, message: impl ToString) -> Problem {
        Problem { code: self, message: message.to_string() }
    }

    pub fn http_status(self) -> StatusCode {
        match self {
            Self::BadRequest => StatusCode::BAD_REQUEST,
            Self::UntrustedOwner => StatusCode::FORBIDDEN,
            Self::NotFound => StatusCode::NOT_FOUND,
            Self::MethodNotAllowed => StatusCode::METHOD_NOT_ALLOWED,
            Self::TooSlow => StatusCode::REQUEST_TIMEOUT,
            Self::AlreadyUsed | Self::NotReady | Self::Interrupted => StatusCode::CONFLICT,
            Self::TooLarge => StatusCode::PAYLOAD_TOO_LARGE,
            Self::OtherRecipient | Self::Expired | Self::InvalidJob => StatusCode::UNPROCESSABLE_ENTITY,
            Self::QueueFull | Self::Busy => StatusCode::TOO_MANY_REQUESTS,
            Self::Internal => StatusCode::INTERNAL_SERVER_ERROR,
            Self::Stopping => StatusCode::SERVICE_UNAVAILABLE,
        }
    }
}

impl Problem {
    pub fn already_used() -> Self {
        Code::AlreadyUsed.because("the job was already used, and its bundle is not here; ask its owner for a new one")
    }

    pub fn interrupted() -> Self {
        Code::Interrupted
            .because("the job was interrupted. Its task may have acted, so it will not be run again; pack a new job")
    }

    pub fn internal() -> Self {
        Code::Internal.because("the attester has a fault of its own; its operator can see it in the log")
    }
}

impl From<JobError> for Problem {
    fn from(error: JobError) -> Self {
        let code = match error {
            JobError::Untrusted(_) => Code::UntrustedOwner,
            JobError::Expired(_) => Code::Expired,
            JobError::Pack(PackError::OtherRecipient(_)) => Code::OtherRecipient,
            JobError::Pack(PackError::TooLarge(_) | PackError::FileTooLarge(_)) => Code::TooLarge,
            _ => Code::InvalidJob,
        };
        code.because(error)
    }
}

/// The name that a [`Status`] or a [`Code`] has in JSON.
pub fn word(value: impl Serialize) -> String {
    serde_json::json!(value).as_str().unwrap_or_default().to_owned()
}
