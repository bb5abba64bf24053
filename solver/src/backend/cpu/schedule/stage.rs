//! The stages of a panel, and the splitting of a stage into jobs.

use std::ops::Range;

/// The minimum number of tiles that a job reads, unless its stage has fewer. Such a job takes tens
/// of microseconds.
pub const MIN_JOB_TILES: usize = 128;

/// The jobs of a stage are independent of each other, and need the whole previous stage.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum PanelStage {
    /// Reads the sources that the panel's reservation adds to the cache. Its items are strips.
    Fetch,
    /// Loads the moves, and determines which pass applies each part of each crossing.
    Prepare,
    /// Gathers the rows of the crossings whose sources stay on disk. Its items are gathered strips.
    Gather,
    /// Its items are the block's groups of rows.
    ColumnPass,
    /// Its items are the block's groups of columns, each of which gives one strip.
    RowPass,
    /// Runs all stages from `Prepare` to `RowPass` in one job, for a small panel.
    Combined,
}

impl PanelStage {
    /// The following stage, or `None` if this one finishes the panel's strips.
    pub fn next(self) -> Option<Self> {
        match self {
            Self::Fetch => Some(Self::Prepare),
            Self::Prepare => Some(Self::Gather),
            Self::Gather => Some(Self::ColumnPass),
            Self::ColumnPass => Some(Self::RowPass),
            Self::RowPass | Self::Combined => None,
        }
    }
}

/// Splits `items`, each of which reads `tiles_per_item` tiles, into one range for each job.
/// `choose_length` gets the number of remaining items, and returns how many the next job takes.
pub fn split_into_jobs(
    mut items: Range<usize>,
    tiles_per_item: usize,
    choose_length: impl Fn(usize) -> usize,
) -> Vec<Range<usize>> {
    let min_length = MIN_JOB_TILES.div_ceil(tiles_per_item);
    let mut jobs = Vec::new();
    while !items.is_empty() {
        let length = choose_length(items.len()).max(min_length).min(items.len());
        jobs.push(items.start..items.start + length);
        items.start += length;
    }
    jobs
}
