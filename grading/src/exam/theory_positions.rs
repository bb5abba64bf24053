//! Searches for positions of each theory kind. Random play rarely reaches them.
//!
//! Each attempt builds a random endgame of chains and loops, and derives a few positions from it. Those that have a
//! move of a kind are labelled, and are accepted if all their best moves are of that kind.

use std::collections::HashSet;
use std::ops::RangeInclusive;

use boxbase_game::{Line, Position};
use boxbase_play::seed;
use boxbase_query::Tablebase;
use rand::seq::IteratorRandom;
use rand::{Rng, RngExt};
use rayon::prelude::*;

use super::endgames::{generate_endgame, reopen_lines};
use crate::error::Error;
use crate::label::{LabelledPosition, label_with_standings};
use crate::sample::Sampler;
use crate::theory_kind::TheoryKind;

/// Maximum number of open lines of a theory position. Such a position takes a few milliseconds to solve.
const MAX_OPEN_LINES: usize = 24;
/// Number of endgames whose candidates are labelled in one batch.
const ENDGAMES_PER_ROUND: usize = 256;
/// The search ends after this many rounds, since a board or a filter may permit no position of a kind.
const MAX_ROUND_COUNT: usize = 64;
/// At most this many candidates of a kind are labelled for each requested position.
const MAX_CANDIDATES_PER_POSITION: usize = 40;
/// Number of times that the boxes of one endgame are offered and captured.
const PLAYOUTS_PER_ENDGAME: usize = 3;
/// Separates the random numbers of the search from those of the sample with the same seed.
const SEED_SALT: u64 = 0x7468_656f_7279;

/// The progress of the search for one kind.
struct KindSearch {
    kind: TheoryKind,
    missing_count: usize,
    /// Number of candidates that may still be labelled.
    candidate_budget: usize,
    visited: HashSet<Position>,
}

/// A position that has a move of the kind that `searches[search_index]` looks for.
struct Candidate {
    search_index: usize,
    position: Position,
    /// The position before any box was offered.
    endgame: Position,
}

/// Returns up to `quota` distinct positions of each kind that lie below the sampler's root and pass its filters.
///
/// A position in which boxes must be declined comes with the endgame that led to it. The endgame's value depends on
/// that move, so it exposes a solver that declines only at the root of its search.
pub(super) fn select_theory_positions(
    tablebase: &Tablebase,
    sampler: &Sampler,
    quota: usize,
) -> Result<Vec<LabelledPosition>, Error> {
    let range = sampler.resolve_open_line_range()?;
    let range = *range.start()..=MAX_OPEN_LINES.min(*range.end());
    let is_allowed = |position: &Position| {
        range.contains(&position.open_lines().len()) && sampler.accept_position(position)
    };
    let mut searches = Vec::from(TheoryKind::ALL.map(|kind| KindSearch {
        kind,
        missing_count: quota,
        candidate_budget: quota * MAX_CANDIDATES_PER_POSITION,
        visited: HashSet::new(),
    }));
    searches.retain(|search| {
        !range.is_empty() && search.kind.min_box_count() <= sampler.root.boxes_left()
    });

    let mut rng = seed::create_generator(sampler.seed ^ SEED_SALT, u64::MAX);
    let mut label_positions = |positions: Vec<Position>| {
        let start = sampler.start();
        let items = positions
            .into_iter()
            .map(|position| start.play_in_random_order(position, &mut rng));
        label_with_standings(tablebase, &items.collect::<Vec<_>>())
    };
    let mut selected = Vec::new();
    let mut endgames = Vec::new();
    for round in 0..MAX_ROUND_COUNT {
        searches.retain(|search| search.missing_count > 0 && search.candidate_budget > 0);
        if searches.is_empty() {
            break;
        }
        let indexes = round * ENDGAMES_PER_ROUND..(round + 1) * ENDGAMES_PER_ROUND;
        let mut candidates: Vec<_> = indexes
            .into_par_iter()
            .flat_map_iter(|index| {
                let mut rng = seed::create_generator(sampler.seed ^ SEED_SALT, index as u64);
                generate_candidates(&sampler.root, &range, &searches, is_allowed, &mut rng)
            })
            .collect();
        limit_candidates(&mut candidates, &mut searches);

        let results = label_positions(
            candidates
                .iter()
                .map(|candidate| candidate.position)
                .collect(),
        );
        for (candidate, result) in candidates.iter().zip(results) {
            let search = &mut searches[candidate.search_index];
            let Some(labels) = skip_out_of_reach(result)? else {
                continue;
            };
            if search.missing_count > 0
                && search.kind.matches(&labels.position, &labels.best_lines())
                && sampler.accept_labels(&labels)
            {
                search.missing_count -= 1;
                selected.push(labels);
                if search.kind.is_decline() && is_allowed(&candidate.endgame) {
                    endgames.push(candidate.endgame);
                }
            }
        }
    }
    for result in label_positions(endgames) {
        selected.extend(skip_out_of_reach(result)?.filter(|labels| sampler.accept_labels(labels)));
    }
    let mut seen = HashSet::new();
    selected.retain(|labels| seen.insert(labels.position));
    Ok(selected)
}

fn skip_out_of_reach<T>(result: Result<T, boxbase_query::Error>) -> Result<Option<T>, Error> {
    match result {
        Err(boxbase_query::Error::OutOfReach(_)) => Ok(None),
        result => Ok(Some(result?)),
    }
}

/// Keeps the new candidates that the budgets permit, and only a few for each missing position in one round.
fn limit_candidates(candidates: &mut Vec<Candidate>, searches: &mut [KindSearch]) {
    let mut kept_counts = vec![0; searches.len()];
    candidates.retain(|candidate| {
        let search = &mut searches[candidate.search_index];
        let kept_count = &mut kept_counts[candidate.search_index];
        let is_kept = search.candidate_budget > 0
            && *kept_count < 4 * search.missing_count
            && search.visited.insert(candidate.position);
        search.candidate_budget -= usize::from(is_kept);
        *kept_count += usize::from(is_kept);
        is_kept
    });
}

/// Builds one endgame, and returns at most one position derived from it for each search.
fn generate_candidates(
    root: &Position,
    range: &RangeInclusive<usize>,
    searches: &[KindSearch],
    is_allowed: impl Fn(&Position) -> bool,
    rng: &mut impl Rng,
) -> Vec<Candidate> {
    let max_open_lines = rng.random_range(range.start().midpoint(*range.end())..=*range.end());
    let endgame = generate_endgame(root, max_open_lines, rng);
    let mut positions = vec![endgame, reopen_lines(root, endgame, range, rng)];
    for playout in 0..PLAYOUTS_PER_ENDGAME {
        // The last playout opens two offers, and the others open one.
        let offer_count = if playout + 1 == PLAYOUTS_PER_ENDGAME {
            2
        } else {
            1
        };
        let mut position = endgame;
        for _ in 0..offer_count {
            if let Some(line) = position.peel().quiet.moves().choose(rng) {
                position = position.with_line_drawn(line);
            }
        }
        while let Some(line) = choose_capture(&position, rng) {
            positions.push(position);
            position = position.with_line_drawn(line);
        }
    }
    positions.retain(is_allowed);
    let find_candidate = |(search_index, search): (usize, &KindSearch)| {
        let position = *positions.iter().find(|position| {
            position.boxes_left() >= search.kind.min_box_count()
                && !search.kind.select_moves(position).is_empty()
        })?;
        Some(Candidate {
            search_index,
            position,
            endgame,
        })
    };
    searches
        .iter()
        .enumerate()
        .filter_map(find_candidate)
        .collect()
}

fn choose_capture(position: &Position, rng: &mut impl Rng) -> Option<Line> {
    let captures = position
        .moves()
        .filter(|&line| position.count_boxes_completed_by(line) > 0);
    captures.choose(rng)
}
