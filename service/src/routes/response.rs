//! The response types and fields that several routes share.

use axum::body::Bytes;
use axum::http::{HeaderName, HeaderValue, header};
use axum::response::{IntoResponse, Response};
use boxbase_notation::{Naming, Record};
use serde::Serialize;
use utoipa::ToSchema;

use crate::byte_budget::{Buffer, ByteBudget};
use crate::error::{Code, Error};
use crate::middleware::caching::compute_etag_header;

const JSON_CONTENT_TYPE: (HeaderName, HeaderValue) = (
    header::CONTENT_TYPE,
    HeaderValue::from_static("application/json"),
);

/// An item of a list, or the error that replaces it.
#[derive(Serialize, ToSchema)]
#[serde(untagged)]
pub enum OrError<T> {
    Item(T),
    Error(Error),
}

impl<T> From<Result<T, Error>> for OrError<T> {
    fn from(result: Result<T, Error>) -> Self {
        result.map_or_else(Self::Error, Self::Item)
    }
}

/// The field that the parameter `notation` adds to a result.
#[derive(Serialize, ToSchema)]
pub struct OptionalLineNames {
    /// The name of every line, by number. Absent in Boxbase's own notation.
    #[serde(skip_serializing_if = "Option::is_none")]
    line_names: Option<Vec<String>>,
}

impl OptionalLineNames {
    pub fn new(record: &Record) -> Self {
        let naming = record.naming;
        Self {
            line_names: (naming != Naming::Boxbase)
                .then(|| naming.list_line_names(record.game.board())),
        }
    }
}

/// A JSON body that counts against the byte budget until it is sent.
pub struct LargeJson(Buffer);

impl LargeJson {
    pub fn new(value: &impl Serialize, byte_budget: &ByteBudget) -> Result<Self, Error> {
        // Without buffering, reserving the bytes of each token would take longer than writing it.
        let mut writer = std::io::BufWriter::new(byte_budget.create_buffer()?);
        serde_json::to_writer(&mut writer, value)
            .map_err(|_| ByteBudget::create_exhausted_error())?;
        writer
            .into_inner()
            .map(Self)
            .map_err(|_| ByteBudget::create_exhausted_error())
    }
}

impl IntoResponse for LargeJson {
    fn into_response(self) -> Response {
        ([JSON_CONTENT_TYPE], Bytes::from_owner(self.0)).into_response()
    }
}

/// A JSON body that caches may store, because the values of a position never change.
pub struct CacheableJson<T>(pub T);

impl<T: Serialize> IntoResponse for CacheableJson<T> {
    fn into_response(self) -> Response {
        match serde_json::to_vec(&self.0) {
            Ok(json) => ([compute_etag_header(&json), JSON_CONTENT_TYPE], json).into_response(),
            Err(error) => Code::Internal.with_message(error).into_response(),
        }
    }
}
