//! Renders a board as text for a terminal.

use std::fmt;

use boxbase_game::{Board, Game, Line, Orientation, Owner, Player, Position, Square, Value};

use crate::cell::Cell;
use crate::naming::Naming;
use crate::record::{Colour, Record};

/// Distance between adjacent dots, in characters.
pub(crate) const BOX_WIDTH: usize = 8;
/// Characters reserved for row names and for labels that extend past the left edge.
const LEFT_MARGIN: usize = 6;
/// Boards with more rows are drawn at half the height, to fit a screen.
const MAX_FULL_HEIGHT_ROWS: usize = 6;

/// The parameters of an ANSI SGR escape sequence, which set colour and weight.
type Style = &'static str;

const PLAIN: Style = "";
const FAINT: Style = "2";
const BEST: Style = "1;32";

/// A label that is drawn on an open line.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Label {
    /// The line to label.
    pub line: Line,
    /// The label, of at most five characters.
    pub text: String,
    /// Whether the label is highlighted with brackets and colour.
    pub is_best: bool,
}

impl Label {
    /// Creates a label that shows `value` with its sign.
    pub fn from_value(line: Line, value: Value, is_best: bool) -> Self {
        let text = if value.0 == 0 {
            "0".to_owned()
        } else {
            format!("{:+}", value.0)
        };
        Self {
            line,
            text,
            is_best,
        }
    }
}

/// A board as text, with its rows and columns named. `{:#}` adds terminal colours.
///
/// ```
/// use boxbase_game::{Line, Value};
/// use boxbase_notation::{Drawing, Label};
///
/// let position = "1x1:1110".parse()?;
/// let drawing = Drawing::new(&position).with_labels([Label::from_value(Line(3), Value(1), true)]);
/// assert!(drawing.to_string().contains("[+1]"));
/// # Ok::<(), boxbase_game::Error>(())
/// ```
#[derive(Debug, Clone)]
pub struct Drawing<'a> {
    position: &'a Position,
    owners: &'a [Option<Owner>],
    labels: Vec<Label>,
    marks: &'a [String],
    naming: Naming,
    colours: [Colour; 2],
}

impl<'a> Drawing<'a> {
    /// Draws `position`, with `#` in each taken box.
    pub fn new(position: &'a Position) -> Self {
        let colours = [Colour::Red, Colour::Blue];
        Self {
            position,
            owners: &[],
            labels: Vec::new(),
            marks: &[],
            naming: Naming::default(),
            colours,
        }
    }

    /// Draws the last position of `game`, with the owners of its boxes.
    pub fn from_game(game: &'a Game) -> Self {
        Self {
            owners: game.owners(),
            ..Self::new(game.position())
        }
    }

    /// Draws the last position of `record`, with its players' colours and its notation's row and column
    /// names.
    pub fn from_record(record: &'a Record) -> Self {
        let drawing = Self::from_game(&record.game);
        Self {
            naming: record.naming,
            colours: record.colours.unwrap_or(drawing.colours),
            ..drawing
        }
    }

    /// Writes labels on open lines.
    #[must_use]
    pub fn with_labels(self, labels: impl IntoIterator<Item = Label>) -> Self {
        Self {
            labels: labels.into_iter().collect(),
            ..self
        }
    }

    /// Writes `marks[index]`, of at most three characters, in each box that is not taken.
    #[must_use]
    pub fn with_marks(self, marks: &'a [String]) -> Self {
        Self { marks, ..self }
    }

    fn get_player_style(&self, player: Player) -> Style {
        match self.colours[player.index()] {
            Colour::Red => "1;31",
            Colour::Yellow => "1;33",
            Colour::Blue => "1;34",
        }
    }

    fn draw_box(&self, canvas: &mut Canvas, square: Square) {
        let columns = self.position.board().columns();
        let cell = Cell {
            row: 2 * (square.index() / columns) + 1,
            column: 2 * (square.index() % columns) + 1,
        };
        match self.owners.get(square.index()).copied().flatten() {
            Some(Owner::Player(player)) => {
                canvas.write(cell, &player.to_string(), self.get_player_style(player))
            }
            Some(Owner::Nobody) => canvas.write(cell, "X", FAINT),
            None if self.position.is_taken(square) => canvas.write(cell, "#", FAINT),
            None => canvas.write(
                cell,
                self.marks.get(square.index()).map_or("", String::as_str),
                FAINT,
            ),
        }
    }

    fn draw_line(&self, canvas: &mut Canvas, line: Line) {
        let location = self.position.board().locate_line(line);
        let cell = Cell::from_line(location);
        if self.position.open_lines().contains(line) {
            match self.labels.iter().find(|label| label.line == line) {
                Some(label) if label.is_best => {
                    canvas.write(cell, &format!("[{}]", label.text), BEST)
                }
                Some(label) => canvas.write(cell, &label.text, PLAIN),
                None => {}
            }
        } else if location.orientation == Orientation::Horizontal {
            canvas.write(cell, &"━".repeat(BOX_WIDTH - 1), PLAIN);
        } else {
            for row in canvas.to_text_row(cell.row - 1) + 1..canvas.to_text_row(cell.row + 1) {
                canvas.write_centred(row, Canvas::to_text_column(cell.column), "┃", PLAIN);
            }
        }
    }

    fn render(&self) -> Canvas {
        let board = self.position.board();
        let mut canvas = Canvas::new(board);
        let axes = self.naming.build_axes(board);
        for (column, name) in axes.columns.iter().enumerate() {
            canvas.write_centred(0, Canvas::to_text_column(column), name, FAINT);
        }
        for (row, name) in axes.rows.iter().enumerate() {
            canvas.write_centred(canvas.to_text_row(row), 1, &format!("{name:>2}"), FAINT);
        }
        for row in (0..axes.rows.len()).step_by(2) {
            for column in (0..axes.columns.len()).step_by(2) {
                canvas.write(Cell { row, column }, "●", PLAIN);
            }
        }
        for square in board.squares() {
            self.draw_box(&mut canvas, square);
        }
        for line in board.lines().iter() {
            self.draw_line(&mut canvas, line);
        }
        canvas
    }
}

/// A grid of styled characters. Row 0 holds the column names.
struct Canvas {
    rows: Vec<Vec<(char, Style)>>,
    /// Distance between adjacent dots, in text rows.
    box_height: usize,
}

impl Canvas {
    fn new(board: Board) -> Self {
        let box_height = if board.rows() <= MAX_FULL_HEIGHT_ROWS {
            4
        } else {
            2
        };
        let row = vec![(' ', PLAIN); LEFT_MARGIN + (board.columns() + 1) * BOX_WIDTH];
        Self {
            rows: vec![row; board.rows() * box_height + 2],
            box_height,
        }
    }

    fn to_text_row(&self, cell_row: usize) -> usize {
        1 + cell_row * self.box_height / 2
    }

    fn to_text_column(cell_column: usize) -> usize {
        LEFT_MARGIN + cell_column * BOX_WIDTH / 2
    }

    fn write(&mut self, cell: Cell, text: &str, style: Style) {
        self.write_centred(
            self.to_text_row(cell.row),
            Self::to_text_column(cell.column),
            text,
            style,
        );
    }

    fn write_centred(&mut self, row: usize, column: usize, text: &str, style: Style) {
        let slots = self.rows[row]
            .iter_mut()
            .skip(column.saturating_sub(text.chars().count() / 2));
        for (slot, character) in slots.zip(text.chars()) {
            *slot = (character, style);
        }
    }
}

impl fmt::Display for Drawing<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        for row in self.render().rows {
            let length = row
                .iter()
                .rposition(|&(character, _)| character != ' ')
                .map_or(0, |last| last + 1);
            for run in row[..length].chunk_by(|one, next| one.1 == next.1) {
                let text: String = run.iter().map(|slot| slot.0).collect();
                match run[0].1 {
                    style if f.alternate() && style != PLAIN => {
                        write!(f, "\u{1b}[{style}m{text}\u{1b}[0m")?
                    }
                    _ => f.write_str(&text)?,
                }
            }
            writeln!(f)?;
        }
        Ok(())
    }
}
