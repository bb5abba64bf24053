//! Cached tables of the boxes that each line borders.

use std::sync::OnceLock;

use crate::board::{Board, Square};
use crate::line::Line;
use crate::line_set::LineSet;

/// One lazily created value for each board size.
pub(crate) struct BoardCache<T>([OnceLock<T>; Board::MAX_BOXES]);

impl<T> BoardCache<T> {
    pub const fn new() -> Self {
        Self([const { OnceLock::new() }; Board::MAX_BOXES])
    }

    #[inline]
    pub fn get_or_create(&self, board: Board, create_value: impl FnOnce(Board) -> T) -> &T {
        self.0[(board.rows() - 1) * Board::MAX_SIDE + board.columns() - 1]
            .get_or_init(|| create_value(board))
    }
}

/// A board as strings and coins.
pub(crate) struct Geometry {
    /// The boxes on both sides of each line.
    pub ends: Vec<[u8; 2]>,
}

impl Geometry {
    /// The end of a border line that is outside the board.
    pub const GROUND: u8 = Board::MAX_BOXES as u8;

    #[inline]
    pub fn for_board(board: Board) -> &'static Self {
        static GEOMETRIES: BoardCache<Geometry> = BoardCache::new();
        GEOMETRIES.get_or_create(board, Self::new)
    }

    fn new(board: Board) -> Self {
        let mut ends = vec![[Self::GROUND; 2]; board.line_count()];
        for square in board.squares() {
            for (side, line) in board.get_sides(square).into_iter().enumerate() {
                ends[line.index()][1 - side % 2] = square.0;
            }
        }
        Self { ends }
    }
}

impl Board {
    /// Iterates over the one or two boxes that `line` borders.
    pub fn get_adjacent_squares(self, line: Line) -> impl Iterator<Item = Square> {
        let ends = Geometry::for_board(self)
            .ends
            .get(line.index())
            .into_iter()
            .flatten();
        ends.filter(|&&end| end != Geometry::GROUND)
            .map(|&end| Square(end))
    }

    /// The set of lines on the outer edge of the board.
    pub fn border(self) -> LineSet {
        self.lines()
            .iter()
            .filter(|&line| self.get_adjacent_squares(line).count() == 1)
            .collect()
    }
}
