//! The result type for a part of an analysis that may be out of reach.

pub use boxbase_query::Limit;
use serde::Serialize;

/// The reason that a search or a solve gives no value.
pub type OutOfReach = boxbase_query::OutOfReach<()>;

/// A part of a result that needs a search or a solve. The other parts remain valid if it is out of reach.
#[derive(Debug, Clone, PartialEq, Serialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
#[serde(untagged)]
pub enum Searched<T> {
    /// The part, which is exact.
    Found(T),
    /// The reason that the part is missing.
    OutOfReach(OutOfReach),
}

impl<T> Searched<T> {
    /// The part, if it was within reach.
    pub fn found(&self) -> Option<&T> {
        self.as_result().ok()
    }

    /// The part, or the reason that it is missing.
    ///
    /// # Errors
    /// If it was out of reach.
    pub fn as_result(&self) -> Result<&T, &OutOfReach> {
        match self {
            Self::Found(found) => Ok(found),
            Self::OutOfReach(cause) => Err(cause),
        }
    }

    pub(crate) fn map<U>(self, convert: impl FnOnce(T) -> U) -> Searched<U> {
        match self {
            Self::Found(found) => Searched::Found(convert(found)),
            Self::OutOfReach(cause) => Searched::OutOfReach(cause),
        }
    }

    /// Converts the tablebase's out-of-reach error to [`Self::OutOfReach`], and returns its other errors.
    pub(crate) fn from_query_result(
        result: Result<T, boxbase_query::Error>,
    ) -> Result<Self, boxbase_query::Error> {
        match result {
            Err(boxbase_query::Error::OutOfReach(cause)) => {
                Ok(Self::OutOfReach(cause.without_position()))
            }
            other => other.map(Self::Found),
        }
    }
}

impl<T> From<Result<T, OutOfReach>> for Searched<T> {
    fn from(result: Result<T, OutOfReach>) -> Self {
        result.map_or_else(Self::OutOfReach, Self::Found)
    }
}
