//! Exact counts of the positions below a root, by lines drawn, boxes taken and value.

use boxbase_formats::index::Index;
use boxbase_formats::table;
use boxbase_game::{Position, Value};
use boxbase_solver::{Estimate, statistics};
use serde::Serialize;

use crate::budget::Cost;
use crate::error::Error;
use crate::source::{Source, SourceKind, SourceName};
use crate::tablebase::Tablebase;

/// The time of a solve that counts positions, relative to one that does not.
const COUNTING_TIME_FACTOR: f64 = 1.5;

/// The counts of all positions that can arise from a position and have no box to capture.
#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
pub struct Statistics {
    /// The position that was asked about. It is itself counted if it has no box to capture.
    pub position: Position,
    /// The source of the values.
    pub source: SourceName,
    /// The sum of all counts.
    pub total: u64,
    /// The nonzero counts, sorted by lines drawn, then boxes taken, then value.
    pub counts: Vec<PositionCount>,
}

/// The number of positions that agree in lines drawn, boxes taken and value.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
pub struct PositionCount {
    /// The number of drawn lines on the whole board.
    pub lines_drawn: usize,
    /// The number of completed boxes on the whole board.
    pub boxes_taken: usize,
    /// The net gain of the player to move, from the boxes that are left.
    pub value: Value,
    /// The number of sets of lines. Mirror images count separately, and owners of boxes do not.
    pub count: u64,
}

impl Statistics {
    fn new(position: &Position, source: SourceName, rows: Vec<statistics::PositionCount>) -> Self {
        let convert_row = |row: statistics::PositionCount| PositionCount {
            lines_drawn: row.lines_drawn,
            boxes_taken: row.boxes_taken,
            value: row.value,
            count: row.count,
        };
        Self {
            position: *position,
            source,
            total: rows.iter().map(|row| row.count).sum(),
            counts: rows.into_iter().map(convert_row).collect(),
        }
    }
}

impl Tablebase {
    /// Counts every position that can arise from `position` and has no box to capture, exactly.
    ///
    /// This reads a local table if one has that root and stores every grade, whatever the budget.
    /// Otherwise it runs a solve within the budget. Either uses all threads of the pool.
    ///
    /// ```
    /// let statistics = boxbase_query::Tablebase::default().count_positions(&"1x1".parse()?)?;
    /// assert_eq!(statistics.total, 12);
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    ///
    /// # Errors
    /// If no table serves and the solve is out of reach or fails, or if the work is cancelled.
    pub fn count_positions(&self, position: &Position) -> Result<Statistics, Error> {
        let root = position.peel().quiet;
        let estimate = Estimate::new(&root)
            .map_err(|error| self.solver.convert_error(error, position, None))?;
        let seconds = COUNTING_TIME_FACTOR * estimate.solve_seconds();
        let counting_bytes =
            statistics::estimate_counting_memory(&root, estimate.state_count() as u64);

        if let Some(source) = self.find_table_with_every_grade(&root) {
            let cost = Cost::with_overhead(seconds, counting_bytes);
            if let Some(rows) = self.count_in_table(&source, cost)? {
                return Ok(Statistics::new(position, source.name().clone(), rows));
            }
        }

        let total_bytes = estimate.live_memory().saturating_add(counting_bytes);
        let cost = Cost::with_overhead(seconds, total_bytes);
        self.solver
            .check_budget(position, cost)
            .map_err(|error| self.explain_refusal(error, position))?;
        let memory_cap = self.solver.get_shared_limit(total_bytes) - counting_bytes;
        let rows = self
            .solver
            .run_with_progress(cost, |report| {
                statistics::count_by_solving(&root, memory_cap, report)
            })?
            .map_err(|error| self.solver.convert_error(error, position, Some(seconds)))?;
        Ok(Statistics::new(position, SourceName::Solved, rows))
    }

    fn find_table_with_every_grade(&self, root: &Position) -> Option<Source> {
        self.tables.refresh_directories();
        self.find_source(&[SourceKind::Directory], root, |source| {
            let index = source.index();
            !source.has_failed()
                && !index.stored_grades.contains(&false)
                && Index::find_image_below(&index.root, root) == Some(index.root)
        })
    }

    /// Returns `None` if the table turns out to be damaged, which is then recorded as its failure.
    fn count_in_table(
        &self,
        source: &Source,
        cost: Cost,
    ) -> Result<Option<Vec<statistics::PositionCount>>, Error> {
        let Some(table) = source.table() else {
            return Ok(None);
        };
        let result = self
            .solver
            .run_with_progress(cost, |report| statistics::count_in_table(table, report))?;
        if let Err(boxbase_solver::Error::External(cause)) = &result
            && let Some(cause) = cause.downcast_ref::<table::Error>()
        {
            source.record_error(&cause.clone().into());
            return Ok(None);
        }
        result.map_err(|error| self.solver.convert_error(error, &source.index().root, None))
    }
}
