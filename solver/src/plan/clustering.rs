//! Orders classes by recursive 2-means clustering of their profiles, so that the rows and columns
//! of a tile are similar. A table's bytes depend on this order, so it uses only integer arithmetic.

use boxbase_formats::index::{State, TILE_SIDE};
use fearless_simd::{Level, dispatch};

use super::parallelism::Parallelism;
use super::profiles::{Profile, Profiles, SURROGATE_COUNT};
use crate::error::Error;

/// The number of times that a split of more than [`MAX_UNREFINED_POINTS`] points is refined.
const REFINEMENT_COUNT: usize = 2;
const MAX_UNREFINED_POINTS: usize = 8;
/// The maximum number of points that a centroid is estimated from.
const MAX_SAMPLE_POINTS: usize = 128;

/// A mean profile, in sixteenths.
type Centroid = [i16; SURROGATE_COUNT];

/// A class that is being clustered, as a sort key. The high 32 bits are its projection onto the
/// line between two centroids. The low 32 bits are its index among the points in rank order.
type Point = i64;

fn get_point_index(point: Point) -> usize {
    point as u32 as usize
}

/// Reorders `members` so that similar ones are adjacent. `get_class` returns the class index and the
/// first state of a member.
pub fn order_by_similarity<T: Copy>(
    members: &mut [T],
    get_class: impl Fn(&T) -> (u32, State),
    profiles: &Profiles,
) -> Result<(), Error> {
    if members.len() <= 2 {
        return Ok(());
    }
    // Reversing the bits of states orders them by rank.
    let mut by_rank = Vec::from_iter(members.iter().copied().enumerate());
    by_rank.sort_by_key(|(_, member)| get_class(member).1.reverse_bits());
    let mut points = vec![0; members.len()];
    let mut point_profiles = Vec::with_capacity(members.len());
    let mut reader = profiles.view().create_reader();
    for (point, (position, member)) in (0..).zip(&by_rank) {
        points[*position] = point;
        point_profiles.push(*reader.read_record(get_class(member).0 as usize)?);
    }
    drop(reader);

    // A thread that waits for a subtask may start another layer, which a memory cap does not allow.
    let may_fork = !profiles.is_in_file();
    split_recursively(Level::new(), &mut points, &point_profiles, may_fork);
    for (member, point) in members.iter_mut().zip(points) {
        *member = by_rank[get_point_index(point)].1;
    }
    Ok(())
}

fn split_recursively(
    simd_level: Level,
    points: &mut [Point],
    profiles: &[Profile],
    may_fork: bool,
) {
    if points.len() <= 2 {
        return;
    }
    let middle = dispatch!(simd_level, _simd => split_in_two(points, profiles));
    let (first, second) = points.split_at_mut(middle);
    Parallelism::for_states(if may_fork { middle } else { 0 }).join(
        || split_recursively(simd_level, first, profiles, may_fork),
        || split_recursively(simd_level, second, profiles, may_fork),
    );
}

/// Sorts `points` into two clusters, and returns the size of the first. That is a multiple of
/// [`TILE_SIDE`] if there are more points than that.
#[inline(always)]
fn split_in_two(points: &mut [Point], profiles: &[Profile]) -> usize {
    let count = points.len();
    let alignment = if count > TILE_SIDE { TILE_SIDE } else { 2 };
    let refinement_count = if count > MAX_UNREFINED_POINTS {
        REFINEMENT_COUNT
    } else {
        0
    };
    let mut clusters = [0..1, count - 1..count];
    let mut previous_centroids = None;
    for _ in 0..=refinement_count {
        let start = compute_centroid(&points[clusters[0].clone()], profiles);
        let end = compute_centroid(&points[clusters[1].clone()], profiles);
        if previous_centroids.replace((start, end)) == Some((start, end)) {
            break;
        }
        let mut direction = end;
        let mut midpoint = 0;
        for lane in 0..SURROGATE_COUNT {
            direction[lane] -= start[lane];
            midpoint += i32::from(direction[lane]) * i32::from(start[lane] + end[lane]);
        }
        let mut first_size = 0;
        for point in &mut *points {
            let index = get_point_index(*point);
            let mut projection = 0;
            for (&direction, &value) in direction.iter().zip(&profiles[index]) {
                projection += i32::from(direction) * i32::from(value as i8);
            }
            *point = i64::from(projection) << 32 | index as i64;
            first_size += usize::from(projection < midpoint / 32);
        }
        let first_size = first_size.clamp(count / 4, count * 3 / 4);
        let middle = ((first_size + alignment / 2) / alignment * alignment)
            .clamp(alignment, (count - 1) / alignment * alignment);
        clusters = [0..middle, middle..count];
        // A full sort, since the order within each cluster must not depend on a library's algorithm.
        points.sort_unstable();
    }
    clusters[0].end
}

/// Returns the mean profile of an evenly spaced sample of `points`.
#[inline(always)]
fn compute_centroid(points: &[Point], profiles: &[Profile]) -> Centroid {
    let sample = points
        .iter()
        .step_by(points.len().div_ceil(MAX_SAMPLE_POINTS));
    let scale = 4096 / sample.len() as i32;
    let mut sums = [0i16; SURROGATE_COUNT];
    for &point in sample {
        for (sum, &value) in sums.iter_mut().zip(&profiles[get_point_index(point)]) {
            *sum += i16::from(value as i8);
        }
    }
    for sum in &mut sums {
        *sum = ((i32::from(*sum) * scale) >> 8) as i16;
    }
    sums
}
