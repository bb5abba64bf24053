//! An alpha-beta solver with a transposition table, in which one of many bugs can be planted.

use boxbase_game::{Board, Game, Line};
use boxbase_play::{Agent, Fault, Reply};
use foldhash::HashMap;

/// A bound on every value.
const INFINITY: i32 = 100;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum PlantedBug {
    NeverDeclinesChain,
    NeverDeclinesLoop,
    DeclinesLoopOnlyAtRoot,
    NeverSacrificesEarly,
    NoHardHeartedHandout,
    TriesFirstCaptureOnly,
    TriesSmallestOfferOnly,
    DoubleCaptureCountsOnce,
    /// After a capture, a fail-hard search gets the window without subtracting the captured boxes.
    WindowIgnoresCapturedBoxes,
    DepthLimitedToTen,
    BoardTransposed,
    /// The table is cleared for each question, but its key has only 32 bits.
    KeyTruncated,
    BoundStoredAsExact,
    KeyLacksBoard,
    /// The key has the number of lines, so only transposed boards collide.
    KeyLacksShape,
    RootAcceptsLowerBound,
    /// A table hit at the root returns the move of the previous question.
    RootMoveStale,
}

use PlantedBug::*;

/// Bugs that can show in the first answer of a process.
pub const STATELESS_BUGS: [PlantedBug; 13] = [
    NeverDeclinesChain,
    NeverDeclinesLoop,
    DeclinesLoopOnlyAtRoot,
    NeverSacrificesEarly,
    NoHardHeartedHandout,
    TriesFirstCaptureOnly,
    TriesSmallestOfferOnly,
    DoubleCaptureCountsOnce,
    WindowIgnoresCapturedBoxes,
    DepthLimitedToTen,
    BoardTransposed,
    KeyTruncated,
    BoundStoredAsExact,
];

/// Bugs that show only after earlier questions.
pub const STATEFUL_BUGS: [PlantedBug; 4] = [
    KeyLacksBoard,
    KeyLacksShape,
    RootAcceptsLowerBound,
    RootMoveStale,
];

#[derive(Clone, Copy)]
struct TableEntry {
    lower_bound: i32,
    upper_bound: i32,
    best_line: usize,
}

/// Positions are bit masks of open lines.
#[derive(Default)]
pub struct AlphaBetaSolver {
    bug: Option<PlantedBug>,
    table: HashMap<(usize, u64), TableEntry>,
    /// The part of a table key that identifies the board.
    board_key: usize,
    /// For each line, the masks of the sides of its one or two boxes.
    box_masks: Vec<Vec<u64>>,
    root_line: usize,
}

impl AlphaBetaSolver {
    pub fn new(bug: Option<PlantedBug>) -> Self {
        Self {
            bug,
            ..Self::default()
        }
    }

    fn has_bug(&self, bug: PlantedBug) -> bool {
        self.bug == Some(bug)
    }

    fn set_board(&mut self, board: Board) {
        self.board_key = match self.bug {
            Some(KeyLacksBoard) => 0,
            Some(KeyLacksShape) => board.line_count(),
            _ => board.rows() << 8 | board.columns(),
        };
        let to_mask = |square| board.get_sides(square).iter().map(|side| 1 << side.0).sum();
        let lines = board.lines().iter();
        self.box_masks = lines
            .map(|line| board.get_adjacent_squares(line).map(to_mask).collect())
            .collect();
    }

    /// Counts the boxes of `line` that have exactly `side_count` open sides.
    fn count_boxes(&self, open: u64, line: usize, side_count: u32) -> i32 {
        let masks = self.box_masks[line].iter();
        masks
            .filter(|&mask| (open & mask).count_ones() == side_count)
            .count() as i32
    }

    /// Counts the boxes that can be captured in a row after `line` is drawn.
    fn count_offered_boxes(&self, open: u64, line: usize) -> i32 {
        let open = open ^ 1 << line;
        match iter_lines(open).find(|&next| self.count_boxes(open, next, 1) > 0) {
            Some(next) => self.count_boxes(open, next, 1) + self.count_offered_boxes(open, next),
            None => 0,
        }
    }

    /// Returns the moves to search, captures first.
    fn generate_moves(&self, open: u64, depth: usize) -> Vec<usize> {
        let (mut captures, mut others): (Vec<_>, Vec<_>) =
            iter_lines(open).partition(|&line| self.count_boxes(open, line, 1) > 0);
        let count_offered = |line| self.count_offered_boxes(open, line);
        let is_safe = |line| self.count_boxes(open, line, 2) == 0;
        let is_quiet = captures.is_empty();
        match self.bug {
            Some(NeverDeclinesChain) if !is_quiet => {
                others.retain(|&line| count_offered(line) != 2)
            }
            Some(NeverDeclinesLoop) if !is_quiet => others.retain(|&line| count_offered(line) == 2),
            Some(DeclinesLoopOnlyAtRoot) if !is_quiet && depth > 0 => {
                others.retain(|&line| count_offered(line) == 2)
            }
            Some(NeverSacrificesEarly) if is_quiet && iter_lines(open).any(is_safe) => {
                others.retain(|&line| is_safe(line))
            }
            Some(NoHardHeartedHandout) if is_quiet => {
                others.retain(|&line| {
                    self.count_boxes(open, line, 2) < 2 || count_offered(line) != 2
                });
            }
            Some(TriesFirstCaptureOnly) => captures.truncate(1),
            Some(TriesSmallestOfferOnly) if is_quiet && !iter_lines(open).any(is_safe) => {
                let min_offer = iter_lines(open).map(count_offered).min();
                others.retain(|&line| Some(count_offered(line)) == min_offer);
            }
            _ => {}
        }
        captures.append(&mut others);
        captures
    }

    /// Fail-soft negamax. The root, at depth 0, also sets `root_line`.
    fn search(&mut self, open: u64, alpha: i32, beta: i32, depth: usize) -> i32 {
        if open == 0 || (self.has_bug(DepthLimitedToTen) && depth == 10) {
            return 0;
        }
        let key_mask = if self.has_bug(KeyTruncated) {
            u32::MAX.into()
        } else {
            u64::MAX
        };
        let key = (self.board_key, open & key_mask);
        if let Some(&entry) = self.table.get(&key) {
            let is_exact = entry.lower_bound == entry.upper_bound;
            if depth > 0 && (is_exact || entry.lower_bound >= beta) {
                return entry.lower_bound;
            }
            if depth > 0 && entry.upper_bound <= alpha {
                return entry.upper_bound;
            }
            if depth == 0 && self.has_bug(RootMoveStale) && is_exact {
                return entry.lower_bound;
            }
            if depth == 0 && self.has_bug(RootAcceptsLowerBound) && entry.lower_bound > -INFINITY {
                self.root_line = entry.best_line;
                return entry.lower_bound;
            }
        }

        let mut best_value = -INFINITY;
        let mut best_line = 0;
        for line in self.generate_moves(open, depth) {
            let lower = alpha.max(best_value);
            let next = open ^ 1 << line;
            let value = match self.count_boxes(open, line, 1) {
                0 => -self.search(next, -beta, -lower, depth + 1),
                box_count => {
                    let gain = if self.has_bug(DoubleCaptureCountsOnce) {
                        1
                    } else {
                        box_count
                    };
                    gain + if self.has_bug(WindowIgnoresCapturedBoxes) {
                        self.search(next, lower, beta, depth + 1).clamp(lower, beta)
                    } else {
                        self.search(next, lower - gain, beta - gain, depth + 1)
                    }
                }
            };
            if value > best_value {
                best_value = value;
                best_line = line;
            }
            if best_value >= beta {
                break;
            }
        }
        let is_exact = self.has_bug(BoundStoredAsExact);
        let entry = TableEntry {
            lower_bound: if is_exact || best_value > alpha {
                best_value
            } else {
                -INFINITY
            },
            upper_bound: if is_exact || best_value < beta {
                best_value
            } else {
                INFINITY
            },
            best_line,
        };
        self.table.insert(key, entry);
        if depth == 0 {
            self.root_line = best_line;
        }
        best_value
    }
}

fn iter_lines(mut open: u64) -> impl Iterator<Item = usize> {
    std::iter::from_fn(move || {
        let line = open.lowest_one()?;
        open ^= 1 << line;
        Some(line as usize)
    })
}

impl Agent for AlphaBetaSolver {
    fn reply(&mut self, game: &Game) -> Result<Reply, Fault> {
        let board = game.board();
        self.set_board(if self.has_bug(BoardTransposed) {
            board.transposed()
        } else {
            board
        });
        if self.has_bug(KeyTruncated) || self.has_bug(DepthLimitedToTen) {
            self.table.clear();
        }
        let open = game.position().moves().map(|line| 1 << line.0).sum();
        let value = self.search(open, -INFINITY, INFINITY, 0);
        Ok(Reply {
            value: Some(value.into()),
            ..Reply::from_line(Line(self.root_line as u16))
        })
    }

    fn restart(&mut self) -> bool {
        *self = Self::new(self.bug);
        true
    }
}
