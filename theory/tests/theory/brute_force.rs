//! Reference searches that use only the rules of the game, with no peeling, chains, regions or sums.

use std::collections::HashMap;

use boxbase_game::{Graph, Position};
use boxbase_theory::NimValue;

/// A value, and then 1 if the opponent makes the first loony move, -1 if the mover does, and 0 if nobody does.
pub type Marked = (i16, i8);

/// Memoised exhaustive search. A state is a bit mask of the uncut strings.
pub struct BruteForce {
    string_count: usize,
    /// The bit mask of each coin's strings.
    coins: Vec<u32>,
    penalty: i16,
    values: HashMap<u32, i16>,
    marked: HashMap<u32, Marked>,
    wins: HashMap<(u32, u8), bool>,
}

impl BruteForce {
    pub fn from_strings(strings: &[[u8; 2]], penalty: i16) -> Self {
        let string_mask = |coin| {
            (0..strings.len())
                .filter(|&i| strings[i].contains(&coin))
                .map(|i| 1 << i)
                .sum()
        };
        let coins = (0..Graph::GROUND)
            .map(string_mask)
            .filter(|&string_mask| string_mask != 0)
            .collect();
        Self {
            string_count: strings.len(),
            coins,
            penalty,
            values: HashMap::new(),
            marked: HashMap::new(),
            wins: HashMap::new(),
        }
    }

    pub fn from_position(position: &Position) -> Self {
        let board = position.board();
        let lines = position.moves().collect::<Vec<_>>();
        let string_mask = |square| {
            (0..lines.len())
                .filter(|&i| board.get_sides(square).contains(&lines[i]))
                .map(|i| 1 << i)
                .sum()
        };
        let coins = board.squares().map(string_mask).collect();
        Self {
            string_count: lines.len(),
            coins,
            ..Self::from_strings(&[], position.penalty().value().0)
        }
    }

    pub fn start(&self) -> u32 {
        (1 << self.string_count) - 1
    }

    /// The state after each move, and the coins that the move takes.
    pub fn list_moves(&self, state: u32) -> Vec<(u32, i16)> {
        let taken = |string| {
            self.coins
                .iter()
                .filter(|&&string_mask| string_mask & state == string)
                .count() as i16
        };
        (0..self.string_count)
            .map(|i| 1 << i)
            .filter(|string| state & string != 0)
            .map(|s| (state ^ s, taken(s)))
            .collect()
    }

    pub fn compute_move_values(&mut self, state: u32) -> Vec<i16> {
        let moves = self.list_moves(state);
        let move_value = |(after, taken)| match (after, taken) {
            (0, _) => taken + self.penalty,
            (_, 0) => -self.compute_value(after),
            _ => taken + self.compute_value(after),
        };
        moves.into_iter().map(move_value).collect()
    }

    fn compute_value(&mut self, state: u32) -> i16 {
        if !self.values.contains_key(&state) {
            let value = self.compute_move_values(state).into_iter().max().unwrap();
            self.values.insert(state, value);
        }
        self.values[&state]
    }

    pub fn compute_marked_moves(&mut self, state: u32) -> Vec<Marked> {
        let mut move_value = Vec::new();
        for (after, taken) in self.list_moves(state) {
            let (value, mark) = self.compute_marked(after);
            move_value.push(match taken {
                0 if self.compute_nim_value(after) == NimValue::Loony => (-value, -1),
                0 => (-value, -mark),
                _ => (taken + value, mark),
            });
        }
        move_value
    }

    pub fn compute_marked(&mut self, state: u32) -> Marked {
        if !self.marked.contains_key(&state) {
            let best = self
                .compute_marked_moves(state)
                .into_iter()
                .max()
                .unwrap_or((self.penalty, 0));
            self.marked.insert(state, best);
        }
        self.marked[&state]
    }

    /// Whether the mover wins Nimstring with a Nim heap beside it. Whoever cannot move loses.
    pub fn is_winning(&mut self, state: u32, heap: u8) -> bool {
        if !self.wins.contains_key(&(state, heap)) {
            let wins = (0..heap).any(|smaller| !self.is_winning(state, smaller))
                || self
                    .list_moves(state)
                    .into_iter()
                    .any(|(after, taken)| self.is_winning(after, heap) == (taken > 0));
            self.wins.insert((state, heap), wins);
        }
        self.wins[&(state, heap)]
    }

    /// The size of the heap that makes the mover lose, if any does.
    pub fn compute_nim_value(&mut self, state: u32) -> NimValue {
        (0..=self.string_count as u8)
            .find(|&heap| !self.is_winning(state, heap))
            .map_or(NimValue::Loony, NimValue::Star)
    }
}
