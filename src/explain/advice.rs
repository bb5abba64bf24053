//! Formats the message for a part of an analysis that is out of reach.

use boxbase_theory::{Limit, OutOfReach};

/// No larger budget is suggested for work that would take more seconds than this.
const MAX_SUGGESTED_SECONDS: f64 = 3600.0;

/// Formats `cause`, followed by the option that may bring the result within reach.
pub fn format_with_advice(cause: &OutOfReach) -> String {
    match (cause.limit, cause.cost) {
        (Limit::Size, _) => cause.to_string(),
        (Limit::Memory, _) => format!("{cause}. Try a larger `--memory`"),
        (Limit::Time, None) => format!("{cause}. Try a larger `--budget`"),
        (Limit::Time, Some(cost)) if cost.seconds > MAX_SUGGESTED_SECONDS => cause.to_string(),
        (Limit::Time, Some(cost)) if cost.memory > cause.budget.memory => {
            format!(
                "{cause}. Try `--budget {}` with a larger `--memory`",
                cost.seconds.ceil()
            )
        }
        (Limit::Time, Some(cost)) => format!("{cause}. Try `--budget {}`", cost.seconds.ceil()),
    }
}
