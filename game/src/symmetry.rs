//! The reflections and rotations of a board.

use crate::board::{Board, Square};
use crate::geometry::BoardCache;
use crate::line::{Line, LineLocation, Orientation};
use crate::position::Position;

/// One of the eight reflections and rotations of a board. Four of them swap rows and columns.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub struct Symmetry(u8);

const FLIP_ROWS: u8 = 1;
const FLIP_COLUMNS: u8 = 2;
/// The bit that transposes the board, after the flips are applied.
const SWAP_AXES: u8 = 4;

impl Symmetry {
    /// The symmetry that maps everything to itself.
    pub const IDENTITY: Self = Self(0);
    /// The reflection in the main diagonal.
    pub const TRANSPOSE: Self = Self(SWAP_AXES);
    /// All eight symmetries, starting with the identity.
    pub const ALL: [Self; 8] = [
        Self(0),
        Self(1),
        Self(2),
        Self(3),
        Self(4),
        Self(5),
        Self(6),
        Self(7),
    ];

    /// Returns the image of `board`, which is `board` itself or its transpose.
    pub fn map_board(self, board: Board) -> Board {
        if self.0 & SWAP_AXES == 0 {
            board
        } else {
            board.transposed()
        }
    }

    /// Iterates over the symmetries that map `board` onto itself, starting with the identity. A
    /// square board has eight, and any other has four.
    pub fn list_for_board(board: Board) -> impl Iterator<Item = Self> {
        Self::ALL
            .into_iter()
            .filter(move |symmetry| symmetry.map_board(board) == board)
    }

    /// Returns the preimage of each line of the image of `board`. If `x` has an entry for each
    /// line, its image is `x[permutation[0]]`, `x[permutation[1]]` and so on.
    pub fn compute_permutation(self, board: Board) -> Vec<Line> {
        let mut lines: Vec<_> = board.lines().iter().collect();
        lines.sort_by_key(|&line| self.map_line(board, line));
        lines
    }

    /// Returns the image of `line`, which is a line of `board`.
    pub fn map_line(self, board: Board, line: Line) -> Line {
        self.get_line_images(board)
            .get(line.index())
            .copied()
            .unwrap_or(line)
    }

    /// Returns the image of `square`, which is a box of `board`.
    pub fn map_square(self, board: Board, square: Square) -> Square {
        let coordinates = (
            square.index() / board.columns(),
            square.index() % board.columns(),
        );
        let (row, column) = self.map_point(coordinates, (board.rows() - 1, board.columns() - 1));
        Square((row * self.map_board(board).columns() + column) as u8)
    }

    /// Returns the image of `position`.
    pub fn map_position(self, position: &Position) -> Position {
        if self == Self::IDENTITY {
            return *position;
        }
        let images = self.get_line_images(position.board());
        let open = position.moves().map(|line| images[line.index()]).collect();
        Position::new(self.map_board(position.board()), open).with_penalty(position.penalty())
    }

    /// Returns the cached image of each line of `board`.
    #[inline]
    fn get_line_images(self, board: Board) -> &'static [Line] {
        static LINE_IMAGES: BoardCache<[Vec<Line>; 8]> = BoardCache::new();
        &LINE_IMAGES.get_or_create(board, |board| {
            Self::ALL.map(|symmetry| symmetry.compute_line_images(board))
        })[usize::from(self.0)]
    }

    fn compute_line_images(self, board: Board) -> Vec<Line> {
        let image = |line| {
            self.map_board(board)
                .get_line_at(self.map_location(board, board.locate_line(line)))
        };
        board.lines().iter().filter_map(image).collect()
    }

    fn map_location(self, board: Board, location: LineLocation) -> LineLocation {
        let is_horizontal = location.orientation == Orientation::Horizontal;
        let last = (
            board.rows() - usize::from(!is_horizontal),
            board.columns() - usize::from(is_horizontal),
        );
        let (row, column) = self.map_point((location.row, location.column), last);
        if is_horizontal == (self.0 & SWAP_AXES == 0) {
            LineLocation::horizontal(row, column)
        } else {
            LineLocation::vertical(row, column)
        }
    }

    /// Returns the image of a point in a grid whose last row and column are `last`.
    fn map_point(self, (row, column): (usize, usize), last: (usize, usize)) -> (usize, usize) {
        let row = if self.0 & FLIP_ROWS == 0 {
            row
        } else {
            last.0.saturating_sub(row)
        };
        let column = if self.0 & FLIP_COLUMNS == 0 {
            column
        } else {
            last.1.saturating_sub(column)
        };
        if self.0 & SWAP_AXES == 0 {
            (row, column)
        } else {
            (column, row)
        }
    }
}

impl Position {
    /// The smallest of the eight symmetric images, which is the same for all of them.
    #[must_use]
    pub fn canonical(&self) -> Self {
        Symmetry::ALL
            .iter()
            .map(|symmetry| symmetry.map_position(self))
            .fold(*self, Ord::min)
    }
}
