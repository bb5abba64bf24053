//! The error for a solve or a search that exceeds its budget.

use std::fmt::{self, Display};

use boxbase_formats::table;
use boxbase_game::Position;
use serde::{Serialize, Serializer};

use crate::budget::{Budget, Cost, MACHINE_MEMORY};
use crate::error::Unreadable;
use crate::units;

/// No larger budget is suggested for a solve that would take more seconds than this.
const MAX_SUGGESTED_SECONDS: f64 = 3600.0;

/// The limit that puts a result out of reach.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
#[serde(rename_all = "lowercase")]
pub enum Limit {
    /// The budget's seconds.
    Time,
    /// The budget's memory, or the machine's.
    Memory,
    /// The problem is too large for any budget.
    Size,
}

/// A result that no table has and the budget does not allow computing.
///
/// `OutOfReach<()>` is the same error for work that is not about one position, such as the search
/// of a graph.
#[derive(Debug, Clone, PartialEq)]
pub struct OutOfReach<P = Position> {
    /// The position that was asked about.
    pub position: P,
    /// The limit that is exceeded.
    pub limit: Limit,
    /// The estimated cost. `None` if it cannot be estimated.
    pub cost: Option<Cost>,
    /// The budget that applied.
    pub budget: Budget,
    /// The tables and locations that cannot be read. One of them might have had the answer.
    pub unreadable: Vec<Unreadable>,
    /// The part of the message that follows `out of reach: `.
    reason: String,
}

impl OutOfReach<()> {
    /// An error whose cost is unknown. `reason` completes the message `out of reach: `.
    pub fn new(limit: Limit, reason: impl Display, budget: Budget) -> Self {
        Self {
            position: (),
            limit,
            cost: None,
            budget,
            unreadable: Vec::new(),
            reason: reason.to_string(),
        }
    }

    /// The error for work whose estimated `cost` exceeds `budget`, or else the machine's memory.
    pub fn from_cost(cost: Cost, budget: Budget) -> Self {
        let limit = if cost.seconds > budget.seconds {
            Limit::Time
        } else {
            Limit::Memory
        };
        let exceeded = if budget.allows(cost) {
            let available = units::memory(*MACHINE_MEMORY);
            format!("but this machine has only {available} available")
        } else {
            format!(
                "past the budget of {} and {}",
                units::duration(budget.seconds),
                units::memory(budget.memory)
            )
        };
        let reason = format!(
            "it would take about {} and {} of memory, {exceeded}",
            units::duration(cost.seconds),
            units::memory(cost.memory),
        );
        Self {
            cost: Some(cost),
            ..Self::new(limit, reason, budget)
        }
    }
}

impl<P> OutOfReach<P> {
    /// The same error about `position`.
    pub fn with_position<Q>(self, position: Q) -> OutOfReach<Q> {
        OutOfReach {
            position,
            limit: self.limit,
            cost: self.cost,
            budget: self.budget,
            unreadable: self.unreadable,
            reason: self.reason,
        }
    }

    /// The same error, for a result that already names its position.
    pub fn without_position(self) -> OutOfReach<()> {
        self.with_position(())
    }

    /// The cost, if this machine could meet it within [`MAX_SUGGESTED_SECONDS`].
    fn feasible_cost(&self) -> Option<Cost> {
        let max_budget = Budget {
            seconds: MAX_SUGGESTED_SECONDS,
            memory: *MACHINE_MEMORY,
        };
        self.cost.filter(|&cost| max_budget.allows(cost))
    }

    /// The budget in seconds that would suffice, if time is short and this machine could do the work
    /// within an hour.
    pub fn seconds_needed(&self) -> Option<u32> {
        let cost = self.feasible_cost()?;
        (cost.seconds > self.budget.seconds).then(|| cost.seconds.ceil() as u32)
    }

    /// The budget in bytes that would suffice with a margin of an eighth, if memory is short and this
    /// machine could do the work within an hour.
    pub fn memory_needed(&self) -> Option<u64> {
        let cost = self.feasible_cost()?;
        (cost.memory > self.budget.memory).then(|| cost.memory + cost.memory / 8)
    }

    fn write_reason(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(&self.reason)?;
        for failure in &self.unreadable {
            let name = failure.public_name();
            write!(formatter, ". Not used: {name}: {}", failure.fault)?;
        }
        Ok(())
    }
}

impl Unreadable {
    /// Whether this is the failure of one table, and not of a directory or a manifest.
    pub fn is_table(&self) -> bool {
        let extension = self.path.extension();
        extension.is_some_and(|extension| extension.eq_ignore_ascii_case(table::EXTENSION))
    }

    /// The file name of a table, or a fixed text for a location, whose name a server must not reveal.
    pub fn public_name(&self) -> String {
        if self.is_table() {
            self.name()
        } else {
            "a location of tables".to_owned()
        }
    }
}

impl Display for OutOfReach {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let position = self.position.short_text();
        write!(formatter, "{position} is out of reach: ")?;
        if self.cost.is_some() {
            formatter.write_str("solving ")?;
        }
        self.write_reason(formatter)
    }
}

impl Display for OutOfReach<()> {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str("out of reach: ")?;
        self.write_reason(formatter)
    }
}

impl<P: fmt::Debug> std::error::Error for OutOfReach<P> where Self: Display {}

/// Why a search or a solve gives no value.
#[derive(Serialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
struct PartOutOfReach {
    /// The cause, for a person.
    error: String,
    /// Always `out_of_reach`.
    code: &'static str,
    /// The limit that is exceeded.
    limit: Limit,
    /// The estimated cost. Null if it cannot be estimated.
    cost: Option<Cost>,
    /// The budget that applied.
    budget: Budget,
}

impl<P> From<&OutOfReach<P>> for PartOutOfReach
where
    OutOfReach<P>: Display,
{
    fn from(cause: &OutOfReach<P>) -> Self {
        Self {
            error: cause.to_string(),
            code: "out_of_reach",
            limit: cause.limit,
            cost: cause.cost,
            budget: cause.budget,
        }
    }
}

impl Serialize for OutOfReach<()> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        PartOutOfReach::from(self).serialize(serializer)
    }
}

impl Serialize for OutOfReach {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        #[derive(Serialize)]
        struct Fields {
            position: Position,
            #[serde(flatten)]
            cause: PartOutOfReach,
        }
        let fields = Fields {
            position: self.position,
            cause: self.into(),
        };
        fields.serialize(serializer)
    }
}

#[cfg(feature = "openapi")]
mod schema {
    use std::borrow::Cow;

    use utoipa::openapi::{RefOr, Schema};
    use utoipa::{PartialSchema, ToSchema};

    use super::{OutOfReach, PartOutOfReach};

    impl PartialSchema for OutOfReach<()> {
        fn schema() -> RefOr<Schema> {
            PartOutOfReach::schema()
        }
    }

    impl ToSchema for OutOfReach<()> {
        fn name() -> Cow<'static, str> {
            PartOutOfReach::name()
        }

        fn schemas(schemas: &mut Vec<(String, RefOr<Schema>)>) {
            PartOutOfReach::schemas(schemas);
        }
    }
}
