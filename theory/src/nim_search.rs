//! Searches for Nimstring values, with a transposition table.

use boxbase_game::Graph;
use boxbase_query::Budget;
use foldhash::HashMap;

use crate::chain_graph::{ChainGraph, MIN_LONG_CHAIN_COINS};
use crate::nim_value::NimValue;
use crate::reach::{Limit, OutOfReach};
use crate::search_budget::SearchBudget;

/// The maximum number of non-loony moves in one region, counting a short chain as one. It keeps every nimber
/// below 64.
const MAX_MOVES: usize = 48;
/// The maximum number of distinct moves in a part that the default budget admits. Each additional move
/// doubles the estimated time.
const DEFAULT_BUDGET_MOVE_COUNT: i32 = 32;

/// Finds a nimber, the least number that no move leads to, by testing 0, 1, 2 and so on. One move can refute
/// a guess, so the values of the other moves are often not needed.
pub struct NimSearch {
    search_budget: SearchBudget,
    /// The transposition table. For each part, one bit per nimber that has not been refuted.
    candidates: HashMap<ChainGraph, u64>,
}

impl NimSearch {
    pub fn new(budget: Budget) -> Self {
        Self {
            search_budget: SearchBudget::new(budget),
            candidates: HashMap::default(),
        }
    }

    pub fn compute_value(&mut self, graph: &Graph) -> Result<NimValue, OutOfReach> {
        let offer = ChainGraph::peel(graph);
        if offer.declinable.is_some() {
            return Ok(NimValue::Loony);
        }
        let parts = offer.quiet.split_nimstring_parts();
        for part in &parts {
            self.check_part(part)?;
        }
        self.sum_nimbers(&parts).map(NimValue::Star)
    }

    /// Fails if `graph` is too large for the budget, before any search is run.
    pub fn check_graph(&self, graph: &Graph) -> Result<(), OutOfReach> {
        ChainGraph::peel(graph)
            .quiet
            .split_nimstring_parts()
            .iter()
            .try_for_each(|part| self.check_part(part))
    }

    fn check_part(&self, part: &ChainGraph) -> Result<(), OutOfReach> {
        let move_count = count_short_links(part);
        if move_count > MAX_MOVES {
            let cause = format!(
                "a region has {move_count} safe moves and short chains, and the limit is {MAX_MOVES}"
            );
            return Err(OutOfReach::new(
                Limit::Size,
                cause,
                self.search_budget.budget(),
            ));
        }
        let doublings = list_distinct_moves(part).count() as i32 - DEFAULT_BUDGET_MOVE_COUNT;
        self.search_budget
            .check_estimated_time(Budget::default().seconds * 2_f64.powi(doublings))
    }

    fn sum_nimbers(&mut self, parts: &[ChainGraph]) -> Result<u8, OutOfReach> {
        parts
            .iter()
            .try_fold(0, |sum, part| Ok(sum ^ self.compute_nimber(part)?))
    }

    fn compute_nimber(&mut self, part: &ChainGraph) -> Result<u8, OutOfReach> {
        let mut guess = 0;
        while !self.has_nimber(part, guess)? {
            guess += 1;
        }
        Ok(guess)
    }

    /// Whether `part` has the nimber `guess`: it has no lower nimber, and no move leads to `guess`.
    fn has_nimber(&mut self, part: &ChainGraph, guess: u8) -> Result<bool, OutOfReach> {
        if let Some(known) = self.look_up(part, guess) {
            return Ok(known);
        }
        self.search_budget.charge_entry(part)?;
        let is_match = !self.is_refuted(part, guess)?;
        let candidates = self.candidates.entry(part.clone()).or_insert(u64::MAX);
        *candidates &= if is_match { 1 << guess } else { !(1 << guess) };
        Ok(is_match)
    }

    fn is_refuted(&mut self, part: &ChainGraph, guess: u8) -> Result<bool, OutOfReach> {
        for lower in 0..guess {
            if self.has_nimber(part, lower)? {
                return Ok(true);
            }
        }
        // Each move leaves a largest part, which must have a certain nimber for the sum to be `guess`.
        let mut pending = Vec::new();
        for index in list_distinct_moves(part) {
            self.search_budget.charge_step(part)?;
            let offer = part.open(index);
            if offer.declinable.is_none() {
                let mut parts = offer.quiet.split_nimstring_parts();
                parts.sort_by_key(|part| part.links().len());
                let largest = parts.pop().unwrap_or_default();
                let required_nimber = guess ^ self.sum_nimbers(&parts)?;
                match self.look_up(&largest, required_nimber) {
                    Some(true) => return Ok(true),
                    Some(false) => {}
                    None => pending.push((largest, required_nimber)),
                }
            }
        }
        pending.sort_by_cached_key(|(part, required_nimber)| {
            (count_short_links(part), *required_nimber)
        });
        for (part, required_nimber) in pending {
            if self.has_nimber(&part, required_nimber)? {
                return Ok(true);
            }
        }
        Ok(false)
    }

    /// Returns whether `part` has the nimber `guess`, if the transposition table determines that.
    fn look_up(&self, part: &ChainGraph, guess: u8) -> Option<bool> {
        let candidates = *self.candidates.get(part)?;
        let bit = 1 << guess;
        (candidates & bit == 0 || candidates == bit).then_some(candidates == bit)
    }
}

/// Lists the indices of the distinct moves that open no long chain.
fn list_distinct_moves(part: &ChainGraph) -> impl Iterator<Item = usize> {
    part.moves()
        .take_while(|(_, link)| link.coins() < MIN_LONG_CHAIN_COINS)
        .map(|(index, _)| index)
}

fn count_short_links(part: &ChainGraph) -> usize {
    part.links()
        .iter()
        .filter(|link| link.coins() < MIN_LONG_CHAIN_COINS)
        .count()
}
