//! Formats line names and counts moves in each notation.

use std::fmt;
use std::str::FromStr;

use boxbase_game::{Board, Game, Line, LineLocation, Orientation};
use serde::{Deserialize, Serialize};

use crate::cell::Cell;
use crate::name_lookup::{UnknownName, find_by_name};

/// A way to name moves. Each example is the top line of the top left box of 5x5.
///
/// ```
/// use boxbase_game::{Board, Line};
/// use boxbase_notation::Naming;
///
/// assert_eq!(Naming::Boxbase.format_line(Board::new(5, 5)?, Line(14)), "14 h(2,4)");
/// assert_eq!(Naming::Trmph.format_line(Board::new(5, 5)?, Line(14)), "j7");
/// # Ok::<(), boxbase_game::Error>(())
/// ```
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
#[serde(rename_all = "lowercase")]
pub enum Naming {
    /// `0 h(0,0)`, which are also OpenSpiel's action number and coordinates.
    #[default]
    Boxbase,
    /// `b11`, counted in turns.
    Trmph,
    /// `a6-b6`, counted in turns.
    Dots,
    /// `haa`, counted in turns.
    LittleGolem,
    /// `(a6,h)`.
    Championship,
    /// `a6h`.
    Dbr,
    /// `A5 T`.
    CodinGame,
    /// `(0, 0) - (1, 0)`, as KSquares writes it.
    Dbl,
    /// `(1, 0) - (1, 1)`, as Dabble writes it.
    Dabble,
    /// `0 0 top`.
    Pos,
}

/// The labels along the edges of a board. Each list starts at the top left and alternates between dots and
/// boxes. An entry is empty where the notation has no label.
#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
pub struct Axes {
    /// From left to right.
    pub columns: Vec<String>,
    /// From top to bottom.
    pub rows: Vec<String>,
}

impl Naming {
    /// Every naming.
    pub const ALL: [Self; 10] = [
        Self::Boxbase,
        Self::Trmph,
        Self::Dots,
        Self::LittleGolem,
        Self::Championship,
        Self::Dbr,
        Self::CodinGame,
        Self::Dbl,
        Self::Dabble,
        Self::Pos,
    ];

    /// The name by which users choose it.
    pub fn name(self) -> &'static str {
        match self {
            Self::Boxbase => "boxbase",
            Self::Trmph => "trmph",
            Self::Dots => "dots",
            Self::LittleGolem => "littlegolem",
            Self::Championship => "championship",
            Self::Dbr => "dbr",
            Self::CodinGame => "codingame",
            Self::Dbl => "dbl",
            Self::Dabble => "dabble",
            Self::Pos => "pos",
        }
    }

    /// Returns the name of `line` on `board`.
    pub fn format_line(self, board: Board, line: Line) -> String {
        let location = board.locate_line(line);
        let LineLocation {
            orientation,
            row,
            column,
        } = location;
        let is_horizontal = orientation == Orientation::Horizontal;
        let direction = if is_horizontal { 'h' } else { 'v' };
        // The line runs from its left or upper dot to this one.
        let end_row = row + usize::from(!is_horizontal);
        let end_column = column + usize::from(is_horizontal);
        let format_dot =
            |row: usize, column: usize| format!("{}{}", to_letter(column), board.rows() + 1 - row);
        match self {
            Self::Boxbase => format!("{line} {location}"),
            Self::Trmph => {
                let cell = Cell::from_line(location);
                format!(
                    "{}{}",
                    to_letter(cell.column),
                    2 * board.rows() + 1 - cell.row
                )
            }
            Self::Dots => format!(
                "{}-{}",
                format_dot(end_row, column),
                format_dot(row, end_column)
            ),
            Self::LittleGolem => format!("{direction}{}{}", to_letter(row), to_letter(column)),
            Self::Championship => format!("({},{direction})", format_dot(end_row, column)),
            Self::Dbr => format!("{}{direction}", format_dot(end_row, column)),
            Self::Dbl => format!("({column}, {row}) - ({end_column}, {end_row})"),
            Self::Dabble => format!("({end_column}, {end_row}) - ({}, {})", column + 1, row + 1),
            Self::CodinGame => {
                let BoxSide { row, column, side } = BoxSide::from_line(board, location);
                format!("{}{} {}", to_letter(column), board.rows() - row, &side[..1])
                    .to_ascii_uppercase()
            }
            Self::Pos => {
                let BoxSide { row, column, side } = BoxSide::from_line(board, location);
                format!("{column} {row} {side}")
            }
        }
    }

    /// Returns the name for long lists: the number alone for [`Naming::Boxbase`], and otherwise
    /// [`Naming::format_line`].
    pub fn format_short_line(self, board: Board, line: Line) -> String {
        if self == Self::Boxbase {
            line.to_string()
        } else {
            self.format_line(board, line)
        }
    }

    /// The name of every line of `board`, by number.
    pub fn list_line_names(self, board: Board) -> Vec<String> {
        board
            .lines()
            .iter()
            .map(|line| self.format_line(board, line))
            .collect()
    }

    /// Whether games are counted in turns, each of which is all the lines that a player draws in a row.
    pub fn counts_turns(self) -> bool {
        matches!(self, Self::Trmph | Self::Dots | Self::LittleGolem)
    }

    /// The unit in which games are counted: `turn` or `move`.
    pub fn unit(self) -> &'static str {
        if self.counts_turns() { "turn" } else { "move" }
    }

    /// The number of each move of a game, from 1. Where turns are counted, the moves of a turn share theirs.
    pub fn list_move_numbers(self, game: &Game) -> Vec<usize> {
        let mut numbers = Vec::new();
        let mut number = 1;
        for (before, &line) in game.positions().iter().zip(game.moves()) {
            numbers.push(number);
            number +=
                usize::from(!self.counts_turns() || before.count_boxes_completed_by(line) == 0);
        }
        numbers
    }

    /// The names of the rows and columns of `board`.
    pub fn build_axes(self, board: Board) -> Axes {
        let last_row = 2 * board.rows();
        let format_column = |cell: usize| match self {
            Self::Trmph => to_letter(cell).to_string(),
            Self::Dots | Self::Championship | Self::Dbr | Self::LittleGolem => {
                to_letter(cell / 2).to_string()
            }
            Self::CodinGame => to_letter(cell / 2).to_ascii_uppercase().to_string(),
            Self::Boxbase | Self::Dbl | Self::Dabble | Self::Pos => self.format_cell_number(cell),
        };
        let format_row = |cell: usize| match self {
            Self::Trmph => (last_row + 1 - cell).to_string(),
            Self::Dots | Self::Championship | Self::Dbr | Self::CodinGame => {
                ((last_row - cell) / 2 + 1).to_string()
            }
            Self::LittleGolem => to_letter(cell / 2).to_string(),
            Self::Boxbase | Self::Dbl | Self::Dabble | Self::Pos => self.format_cell_number(cell),
        };
        let names_boxes = matches!(self, Self::CodinGame | Self::Dabble | Self::Pos);
        let is_named = |cell: usize| self == Self::Trmph || (cell % 2 == 1) == names_boxes;
        let build_axis = |last: usize, name: &dyn Fn(usize) -> String| {
            (0..=last)
                .map(|cell| {
                    if is_named(cell) {
                        name(cell)
                    } else {
                        String::new()
                    }
                })
                .collect()
        };
        Axes {
            columns: build_axis(2 * board.columns(), &format_column),
            rows: build_axis(last_row, &format_row),
        }
    }

    /// Formats the number of the dot or box at `cell` on the doubled grid. Only Dabble counts from 1.
    fn format_cell_number(self, cell: usize) -> String {
        (cell / 2 + usize::from(self == Self::Dabble)).to_string()
    }
}

fn to_letter(index: usize) -> char {
    char::from(b'a' + index as u8)
}

/// A line as the top or left side of a box, or as the bottom or right side on those edges of the board.
struct BoxSide {
    row: usize,
    column: usize,
    side: &'static str,
}

impl BoxSide {
    fn from_line(
        board: Board,
        LineLocation {
            orientation,
            row,
            column,
        }: LineLocation,
    ) -> Self {
        match orientation {
            Orientation::Horizontal if row == board.rows() => Self {
                row: row - 1,
                column,
                side: "bottom",
            },
            Orientation::Horizontal => Self {
                row,
                column,
                side: "top",
            },
            Orientation::Vertical if column == board.columns() => Self {
                row,
                column: column - 1,
                side: "right",
            },
            Orientation::Vertical => Self {
                row,
                column,
                side: "left",
            },
        }
    }
}

impl fmt::Display for Naming {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.name())
    }
}

impl FromStr for Naming {
    type Err = UnknownName;

    fn from_str(name: &str) -> Result<Self, UnknownName> {
        find_by_name(&Self::ALL, Self::name, name)
    }
}
