//! Splits the missing strips of a build into tasks, and orders them.

use std::collections::BTreeMap;
use std::ops::Range;

use boxbase_formats::index::{Block, Layout};
use boxbase_solver::plan::Plan;

use crate::work::PendingGrade;

/// The minimum target size of a task, in tiles. Such a task takes tens of milliseconds.
const MIN_TASK_TILES: u64 = 2_000;
/// The target number of tasks per worker in a large grade.
const TASKS_PER_WORKER: u64 = 4;

/// A range of strips for one [`Worker`](crate::Worker). Its ID is the number of its first strip.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Task {
    /// The strips to compute, all in one wave.
    pub strips: Range<usize>,
    /// The IDs of the tasks that must finish first, in this grade or the previous one.
    pub dependencies: Vec<usize>,
    /// The number of tiles in `strips`.
    pub tile_count: u64,
}

/// The tasks of one grade.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct GradeTasks {
    /// The grade of all the tasks.
    pub grade: usize,
    /// The tasks in order of priority. Each comes after its dependencies.
    pub tasks: Vec<Task>,
}

/// Lists the tasks of each pending grade, sized to keep `worker_count` workers busy.
pub fn list_tasks(
    plan: &Plan,
    pending_grades: Vec<PendingGrade>,
    worker_count: usize,
) -> Vec<GradeTasks> {
    let layout = plan.layout();
    let mut all_ranges = Vec::new();
    let mut grades = Vec::new();
    for pending in pending_grades {
        let grade_tiles = layout.count_tiles(layout.get_strips_of_grade(pending.grade));
        let target_tiles = grade_tiles / worker_count.max(1) as u64 / TASKS_PER_WORKER;
        let ranges = split_strips(
            layout,
            pending.missing_strips,
            target_tiles.max(MIN_TASK_TILES),
        );
        all_ranges.extend_from_slice(&ranges);

        let mut tasks = BTreeMap::new();
        for strips in ranges {
            let source_blocks = plan.list_source_blocks(strips.clone());
            let task = Task {
                dependencies: find_tasks_of_blocks(layout, &source_blocks, &all_ranges),
                tile_count: layout.count_tiles(strips.clone()),
                strips,
            };
            tasks.insert(task.strips.start, task);
        }
        grades.push(GradeTasks {
            grade: pending.grade,
            tasks: sort_by_priority(tasks),
        });
    }
    grades
}

/// Splits large blocks and merges small blocks of a wave, into ranges of about `target_tiles` tiles.
fn split_strips(
    layout: &Layout,
    missing_strips: Vec<Range<usize>>,
    target_tiles: u64,
) -> Vec<Range<usize>> {
    // A block with loops depends on much of its own grade, and would delay a block without them.
    let get_merge_key = |block: &Block| {
        let has_loops = [block.column_layer, block.row_layer]
            .iter()
            .any(|&layer| layout.get_layer(layer).loop_count > 0);
        (block.wave, target_tiles > MIN_TASK_TILES && has_loops)
    };
    let blocks = missing_strips
        .into_iter()
        .flat_map(|strips| layout.iter_blocks_in(strips));

    let mut ranges: Vec<Range<usize>> = Vec::new();
    let mut last_key = None;
    let mut remaining_capacity = 0;
    for (block, strips) in blocks {
        // Each chunk of a block reads most of the block's sources, so chunks may be twice the target.
        let chunk_count = layout.count_tiles(strips.clone()) / (2 * target_tiles) + 1;
        let chunk_length = strips.len().div_ceil(chunk_count as usize);
        let key = get_merge_key(block);
        for start in strips.clone().step_by(chunk_length) {
            let chunk = start..strips.end.min(start + chunk_length);
            let tile_count = layout.count_tiles(chunk.clone());
            let can_merge = last_key == Some(key) && tile_count <= remaining_capacity;
            last_key = Some(key);
            match ranges.last_mut() {
                Some(last) if can_merge && last.end == chunk.start => {
                    last.end = chunk.end;
                    remaining_capacity -= tile_count;
                }
                _ => {
                    ranges.push(chunk);
                    remaining_capacity = target_tiles.saturating_sub(tile_count);
                }
            }
        }
    }
    ranges
}

/// Returns the IDs of the `task_ranges` that overlap any of `blocks`. Both are in ascending order.
fn find_tasks_of_blocks(
    layout: &Layout,
    blocks: &[usize],
    task_ranges: &[Range<usize>],
) -> Vec<usize> {
    let mut task_ids = Vec::new();
    for &block in blocks {
        let strips = &layout.blocks()[block].strips;
        let first = task_ranges.partition_point(|range| range.end <= strips.start);
        let end = task_ranges.partition_point(|range| range.start < strips.end);
        task_ids.extend(task_ranges[first..end].iter().map(|range| range.start));
    }
    task_ids.dedup();
    task_ids
}

/// Orders the tasks of a grade to minimise the workers' caches.
///
/// The last blocks have the most cut edges and read the most of the previous grade. They run as
/// early as their dependencies allow, after which their sources can be evicted.
fn sort_by_priority(mut unsorted: BTreeMap<usize, Task>) -> Vec<Task> {
    fn visit_task(id: usize, unsorted: &mut BTreeMap<usize, Task>, sorted: &mut Vec<Task>) {
        if let Some(task) = unsorted.remove(&id) {
            for &dependency in task.dependencies.iter().rev() {
                visit_task(dependency, unsorted, sorted);
            }
            sorted.push(task);
        }
    }

    let mut sorted = Vec::new();
    while let Some((&last_id, _)) = unsorted.last_key_value() {
        visit_task(last_id, &mut unsorted, &mut sorted);
    }
    sorted
}
