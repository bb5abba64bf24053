//! The JSON error responses, and their conversions from the libraries' errors.

use std::time::Duration;

use axum::Json;
use axum::http::{HeaderValue, StatusCode, header};
use axum::response::{IntoResponse, Response};
use boxbase_game::Position;
use boxbase_notation::ErrorKind;
use boxbase_query::{Budget, Cost, Limit, OutOfReach, Unreadable};
use serde::Serialize;
use utoipa::ToSchema;

/// Why a request has no answer. It never carries a value or moves.
#[derive(Debug, Clone, Serialize, ToSchema, thiserror::Error)]
#[error("{error}")]
pub struct Error {
    /// A description of the cause.
    error: String,
    code: Code,
    #[serde(flatten)]
    details: Box<Details>,
}

/// Machine-readable details of some errors.
#[derive(Debug, Clone, Default, Serialize, ToSchema)]
struct Details {
    /// The position that is out of reach.
    #[serde(skip_serializing_if = "Option::is_none")]
    position: Option<Position>,
    /// The limit that the solve or search exceeds.
    #[serde(skip_serializing_if = "Option::is_none")]
    limit: Option<Limit>,
    /// The estimated cost of the solve or search, if it is known.
    #[serde(skip_serializing_if = "Option::is_none")]
    cost: Option<Cost>,
    /// The server's budget for the solve or search.
    #[serde(skip_serializing_if = "Option::is_none")]
    budget: Option<Budget>,
    /// The parameter that would make the text unambiguous: `board` or `format`.
    #[serde(skip_serializing_if = "Option::is_none")]
    needs: Option<&'static str>,
    /// The values of that parameter that fit the text, if they are few.
    #[serde(skip_serializing_if = "Option::is_none")]
    choices: Option<Vec<String>>,
}

/// The machine-readable cause of an error.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, ToSchema)]
#[serde(rename_all = "snake_case")]
pub enum Code {
    BadRequest,
    Forbidden,
    NotFound,
    MethodNotAllowed,
    TooSlow,
    TooLarge,
    OutOfReach,
    DamagedTable,
    Internal,
    Busy,
    TimeLimit,
    NotReady,
}

impl Code {
    pub fn with_message(self, message: impl ToString) -> Error {
        Error {
            error: message.to_string(),
            code: self,
            details: Box::default(),
        }
    }

    pub fn status(self) -> StatusCode {
        match self {
            Self::BadRequest => StatusCode::BAD_REQUEST,
            Self::Forbidden => StatusCode::FORBIDDEN,
            Self::NotFound => StatusCode::NOT_FOUND,
            Self::MethodNotAllowed => StatusCode::METHOD_NOT_ALLOWED,
            Self::TooSlow => StatusCode::REQUEST_TIMEOUT,
            Self::TooLarge => StatusCode::PAYLOAD_TOO_LARGE,
            Self::OutOfReach => StatusCode::UNPROCESSABLE_ENTITY,
            Self::DamagedTable | Self::Internal => StatusCode::INTERNAL_SERVER_ERROR,
            Self::Busy | Self::TimeLimit | Self::NotReady => StatusCode::SERVICE_UNAVAILABLE,
        }
    }
}

impl Error {
    /// `work` names what the server is occupied with, such as `long solves`.
    pub fn from_overload(work: &str) -> Self {
        Code::Busy.with_message(format_args!(
            "the server is busy with {work}; try again shortly"
        ))
    }

    pub fn from_timeout(limit: Duration) -> Self {
        Code::TimeLimit.with_message(format_args!("no answer within the limit of {limit:?}"))
    }

    pub fn is_busy(&self) -> bool {
        self.code == Code::Busy
    }

    /// The error for a text that is ambiguous without `parameter`, whose possible values are `choices`.
    fn from_ambiguity(
        cause: &boxbase_notation::Error,
        parameter: &'static str,
        choices: &[impl ToString],
    ) -> Self {
        let choices = choices.iter().map(ToString::to_string).collect();
        Code::BadRequest.with_message(cause).with_details(Details {
            needs: Some(parameter),
            choices: Some(choices),
            ..Details::default()
        })
    }

    fn with_details(self, details: Details) -> Self {
        Self {
            details: details.into(),
            ..self
        }
    }
}

impl From<boxbase_query::Error> for Error {
    fn from(error: boxbase_query::Error) -> Self {
        match error {
            boxbase_query::Error::OutOfReach(cause) => {
                Code::OutOfReach.with_message(&cause).with_details(Details {
                    position: Some(cause.position),
                    ..Details::from(&*cause)
                })
            }
            boxbase_query::Error::Table(table) => (*table).into(),
            // A solve queue was full. A cancelled task has no client, and a batch maps its own timeout.
            boxbase_query::Error::Stopped => Self::from_overload("other solves"),
            boxbase_query::Error::NotCovered(_) | boxbase_query::Error::SolveFailed(_) => {
                Code::Internal.with_message(error)
            }
        }
    }
}

/// The message has the table's file name, and never a path or a URL.
impl From<Unreadable> for Error {
    fn from(cause: Unreadable) -> Self {
        Code::DamagedTable.with_message(format_args!("{}: {}", cause.public_name(), cause.fault))
    }
}

impl From<&OutOfReach<()>> for Error {
    fn from(cause: &OutOfReach<()>) -> Self {
        Code::OutOfReach
            .with_message(cause)
            .with_details(cause.into())
    }
}

impl<P> From<&OutOfReach<P>> for Details {
    fn from(cause: &OutOfReach<P>) -> Self {
        Self {
            limit: Some(cause.limit),
            cost: cause.cost,
            budget: Some(cause.budget),
            ..Self::default()
        }
    }
}

impl From<boxbase_game::Error> for Error {
    fn from(error: boxbase_game::Error) -> Self {
        Code::BadRequest.with_message(error)
    }
}

impl From<boxbase_notation::Error> for Error {
    fn from(error: boxbase_notation::Error) -> Self {
        match error.kind() {
            ErrorKind::MissingSize => Self::from_ambiguity(&error, "board", &[""; 0]),
            ErrorKind::AmbiguousSize { boards } => Self::from_ambiguity(&error, "board", boards),
            ErrorKind::AmbiguousFormat { formats, .. } => {
                Self::from_ambiguity(&error, "format", formats)
            }
            _ => Code::BadRequest.with_message(error),
        }
    }
}

impl IntoResponse for Error {
    fn into_response(self) -> Response {
        let status = self.code.status();
        let mut response = (status, Json(&self)).into_response();
        match status {
            StatusCode::INTERNAL_SERVER_ERROR => tracing::error!("{}", self.error),
            StatusCode::SERVICE_UNAVAILABLE => {
                response
                    .headers_mut()
                    .insert(header::RETRY_AFTER, HeaderValue::from_static("1"));
            }
            _ => {}
        }
        response
    }
}
