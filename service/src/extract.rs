//! Extractors for the query string and the body, with the service's own limits and errors.

use std::time::Duration;

use axum::body::HttpBody;
use axum::extract::{FromRequest, FromRequestParts, Request};
use axum::http::request::Parts;
use boxbase_game::{Board, Line};
use boxbase_notation::{self as notation, Format, Naming, Record};
use futures_util::TryStreamExt;
use serde::Deserialize;
use serde::de::DeserializeOwned;
use utoipa::IntoParams;

use crate::byte_budget::Buffer;
use crate::error::{Code, Error};
use crate::routes::AppState;

/// The query string, deserialised as `T`.
pub struct Parameters<T>(pub T);

impl<T: DeserializeOwned, S: Sync> FromRequestParts<S> for Parameters<T> {
    type Rejection = Error;

    async fn from_request_parts(parts: &mut Parts, _: &S) -> Result<Self, Error> {
        let pairs = form_urlencoded::parse(parts.uri.query().unwrap_or_default().as_bytes());
        serde_path_to_error::deserialize(serde_urlencoded::Deserializer::new(pairs))
            .map(Self)
            .map_err(|error| {
                let cause = error.inner().to_string();
                Code::BadRequest.with_message(match error.path().iter().next() {
                    Some(name) => format!("`{name}`: {cause}"),
                    None => cause.replace(" field ", " parameter "),
                })
            })
    }
}

/// A duration that a parameter gives as a number of seconds.
#[derive(Clone, Copy, Deserialize)]
#[serde(try_from = "String")]
pub struct Seconds(pub Duration);

impl TryFrom<String> for Seconds {
    type Error = String;

    fn try_from(text: String) -> Result<Self, String> {
        match text.parse::<f64>() {
            Ok(seconds) if seconds >= 0.0 && seconds.is_finite() => Ok(Self(
                Duration::try_from_secs_f64(seconds).unwrap_or(Duration::MAX),
            )),
            _ => Err(format!(
                "expected a number of seconds, zero or more, found \"{text:.40}\""
            )),
        }
    }
}

#[derive(Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
pub struct PositionParameter {
    /// The position: `4x4`, `2x3/0,3,9,10`, `1x1:1110`, `3x3@-2` with a penalty, or text in any other notation.
    #[param(example = "2x3/0,3,9,10")]
    p: String,
}

/// How to read a position or a game.
#[derive(Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
pub struct ReadOptions {
    /// Stops the game after this move, or this turn where its notation counts turns. 0 is the start.
    #[param(nullable = false)]
    at: Option<usize>,
    /// Comma-separated lines to play after that.
    #[param(nullable = false)]
    then: Option<String>,
    /// The notation of the text. By default it is recognised by content.
    #[param(inline, nullable = false)]
    format: Option<Format>,
    /// Rows and columns of boxes, such as `2x3`, for moves or digits that do not give them.
    #[param(inline, nullable = false)]
    board: Option<Board>,
    /// The notation of the response's `line_names`. By default it is that of the text.
    #[param(inline, nullable = false)]
    notation: Option<Naming>,
}

impl ReadOptions {
    pub fn read_record(&self, text: &str) -> Result<Record, Error> {
        self.apply(notation::read_with_board(text, self.format, self.board)?)
    }

    pub fn read_records(&self, text: &str) -> impl Iterator<Item = Result<Record, Error>> {
        notation::read_all(text, self.format, self.board).map(|record| self.apply(record?))
    }

    /// Applies `at`, `then` and `notation` to a parsed record.
    fn apply(&self, mut record: Record) -> Result<Record, Error> {
        if let Some(number) = self.at {
            record = record.truncate_after(number)?;
        }
        for word in self
            .then
            .iter()
            .flat_map(|lines| lines.split([',', ' ']))
            .filter(|word| !word.is_empty())
        {
            let create_error = |_| {
                Code::BadRequest.with_message(format_args!(
                    "`then` takes line numbers, not \"{word:.40}\""
                ))
            };
            record
                .game
                .play(Line(word.parse().map_err(create_error)?))?;
            record.ending = None;
        }
        Ok(Record {
            naming: self.notation.unwrap_or(record.naming),
            ..record
        })
    }
}

/// The game that [`PositionParameter`] and [`ReadOptions`] describe.
pub struct RequestedGame(pub Record);

impl<S: Sync> FromRequestParts<S> for RequestedGame {
    type Rejection = Error;

    async fn from_request_parts(parts: &mut Parts, state: &S) -> Result<Self, Error> {
        let Parameters(PositionParameter { p: text }) =
            Parameters::from_request_parts(parts, state).await?;
        let Parameters::<ReadOptions>(options) =
            Parameters::from_request_parts(parts, state).await?;
        Ok(Self(options.read_record(&text)?))
    }
}

/// Reads the request body, whatever its content type.
impl FromRequest<AppState> for Buffer {
    type Rejection = Error;

    async fn from_request(request: Request, state: &AppState) -> Result<Self, Error> {
        let max_bytes = state.engine.limits.body_bytes;
        let timeout = state.engine.limits.client_time;
        let check_length = |length: u64| {
            if length <= max_bytes as u64 {
                return Ok(());
            }
            Err(Code::TooLarge
                .with_message(format_args!("a request body has at most {max_bytes} bytes")))
        };
        check_length(request.body().size_hint().lower())?;
        let mut chunks = request.into_body().into_data_stream();
        let mut body = state.engine.byte_budget.create_buffer()?;
        let reading = async {
            while let Some(chunk) = chunks
                .try_next()
                .await
                .map_err(|error| Code::BadRequest.with_message(error))?
            {
                check_length((body.as_ref().len() + chunk.len()) as u64)?;
                body.append(&chunk)?;
            }
            Ok(body)
        };
        tokio::time::timeout(timeout, reading).await.map_err(|_| {
            Code::TooSlow.with_message(format_args!(
                "the request body did not arrive within {timeout:?}"
            ))
        })?
    }
}
