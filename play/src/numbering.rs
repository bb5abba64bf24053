//! Converts between Boxbase's line numbers and those of other programs.

use std::borrow::Cow;
use std::fmt;
use std::str::FromStr;
use std::sync::Arc;

use boxbase_game::{Board, Game, Line, LineLocation, LineSet, Orientation, Position};
use boxbase_notation::sanitize_text;

use crate::reply::{Choice, Reply};

/// The order in which a program numbers the lines. The default is Boxbase's: horizontal lines row by row,
/// then vertical lines row by row.
///
/// ```
/// use boxbase_game::Line;
/// use boxbase_play::Numbering;
///
/// let numbering: Numbering = "vertical-first".parse()?;
/// assert_eq!(numbering.list_lines("1x1".parse()?)?, [2, 3, 0, 1].map(Line));
/// assert!("[2, 3, 0, 1]".parse::<Numbering>()?.list_lines("2x2".parse()?).is_err());
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub enum Numbering {
    /// Boxbase's and OpenSpiel's.
    #[default]
    Standard,
    /// Vertical lines first. Both kinds go row by row.
    VerticalFirst,
    /// Horizontal lines row by row, then vertical ones column by column.
    VerticalByColumn,
    /// Horizontal lines first. Both kinds go column by column.
    ByColumn,
    /// Vertical lines column by column, then horizontal ones row by row.
    VerticalByColumnFirst,
    /// Vertical lines first. Both kinds go column by column, as if the board were mirrored in its diagonal.
    Transposed,
    /// In reading order: a row of horizontal lines, then the vertical ones below it.
    Interleaved,
    /// An explicit list for one board. Entry `n` is the line that the program numbers `n`.
    Listed(Arc<[Line]>),
}

/// The error of parsing or applying a numbering.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
pub enum NumberingError {
    /// The text is neither a name nor a list.
    #[error(
        "a numbering is {}, or a list of Boxbase's numbers for your lines 0, 1, 2 and so on, not \"{:.40}\"",
        Numbering::NAMED.map(|(name, _)| name).join(", "),
        sanitize_text(.0)
    )]
    Unknown(String),
    /// A text to convert is not made of digits or line numbers.
    #[error("a numbering applies to position text such as 2x3/0,3,9, or to digits or line numbers on a given board, not to \"{:.40}\"", sanitize_text(.0))]
    UnsupportedText(String),
    /// A converted text is not a valid game.
    #[error("in Boxbase's line numbers, {0}")]
    InvalidGame(#[from] boxbase_game::Error),
    /// A list does not contain this line.
    #[error("a numbering lists each line once, but this one lacks {0}")]
    MissingLine(Line),
    /// A list is for another board.
    #[error("the numbering lists {line_count} lines, but {board} has {}", board.line_count())]
    BoardMismatch {
        /// The length of the list.
        line_count: usize,
        /// The board to which the list was applied.
        board: Board,
    },
}

impl Numbering {
    const NAMED: [(&str, Self); 7] = [
        ("standard", Self::Standard),
        ("vertical-first", Self::VerticalFirst),
        ("vertical-by-column", Self::VerticalByColumn),
        ("by-column", Self::ByColumn),
        ("vertical-by-column-first", Self::VerticalByColumnFirst),
        ("transposed", Self::Transposed),
        ("interleaved", Self::Interleaved),
    ];

    /// Returns the line for each of the program's numbers, in ascending order of those numbers.
    ///
    /// # Errors
    /// If this is a list for another board.
    pub fn list_lines(&self, board: Board) -> Result<Vec<Line>, NumberingError> {
        match self {
            Self::Listed(lines) if lines.len() == board.line_count() => Ok(lines.to_vec()),
            Self::Listed(lines) => Err(NumberingError::BoardMismatch {
                line_count: lines.len(),
                board,
            }),
            _ => {
                let mut lines: Vec<_> = board.lines().iter().collect();
                lines.sort_by_cached_key(|&line| self.get_sort_key(board.locate_line(line)));
                Ok(lines)
            }
        }
    }

    fn get_sort_key(
        &self,
        LineLocation {
            orientation,
            row,
            column,
        }: LineLocation,
    ) -> [usize; 3] {
        let is_vertical = orientation == Orientation::Vertical;
        let horizontal_first = usize::from(is_vertical);
        let vertical_first = usize::from(!is_vertical);
        match self {
            Self::VerticalByColumn if is_vertical => [horizontal_first, column, row],
            Self::VerticalByColumnFirst if is_vertical => [vertical_first, column, row],
            Self::Standard | Self::VerticalByColumn | Self::Listed(_) => {
                [horizontal_first, row, column]
            }
            Self::VerticalFirst | Self::VerticalByColumnFirst => [vertical_first, row, column],
            Self::ByColumn => [horizontal_first, column, row],
            Self::Transposed => [vertical_first, column, row],
            Self::Interleaved => [row, horizontal_first, column],
        }
    }

    /// Returns a position whose digits are those of `position` in this numbering. Only its text form is
    /// meaningful.
    pub(crate) fn reorder_digits(&self, position: &Position) -> Result<Position, NumberingError> {
        if *self == Self::Standard {
            return Ok(*position);
        }
        let numbered = (0..).zip(self.list_lines(position.board())?);
        let open = numbered
            .filter(|&(_, line)| position.open_lines().contains(line))
            .map(|(number, _)| Line(number));
        Ok(Position::new(position.board(), open.collect()).with_penalty(position.penalty()))
    }

    /// Converts a reply from this numbering to Boxbase's. A move that matches no line is left unchanged.
    ///
    /// # Errors
    /// As for [`Self::list_lines`].
    pub fn convert_reply(&self, board: Board, mut reply: Reply) -> Result<Reply, NumberingError> {
        if *self == Self::Standard {
            return Ok(reply);
        }
        let lines = self.list_lines(board)?;
        match &mut reply.choice {
            Some(Choice::Number(number)) => {
                let line = usize::try_from(*number)
                    .ok()
                    .and_then(|index| lines.get(index));
                *number = line.map_or(*number, |line| line.0.into());
            }
            Some(Choice::Policy(weights)) if weights.len() == lines.len() => {
                *weights = permute(weights, &lines)
            }
            _ => {}
        }
        Ok(reply)
    }

    /// Reads a game whose digits and moves follow this numbering. `text` is position text, or only the digits or
    /// line numbers if `board` is given.
    ///
    /// ```
    /// let numbering: boxbase_play::Numbering = "vertical-first".parse()?;
    /// assert_eq!(numbering.read_game("1x1/0,3", None)?.to_string(), "1x1/2,1");
    /// assert_eq!(numbering.read_game("[0, 3]", "1x1".parse().ok())?.to_string(), "1x1/2,1");
    /// assert!(numbering.read_game("1x1/0,h(0,0)", None).is_err());
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    ///
    /// # Errors
    /// If `text` is in any other notation, so that no number is ever left unconverted, or the game is invalid.
    pub fn read_game(&self, text: &str, board: Option<Board>) -> Result<Game, NumberingError> {
        let text = text.trim();
        let has_only_numbers = |text: &str| {
            split_list(text).all(|word| word.bytes().all(|byte| byte.is_ascii_digit()))
        };
        let position_text = match board.filter(|_| has_only_numbers(text)) {
            // No line number has four digits, and every board has at least four lines.
            Some(board) if split_list(text).any(|word| word.len() >= 4) => {
                format!("{board}:{text}")
            }
            Some(board) => format!("{board}/{text}"),
            None => text.to_owned(),
        };
        let (start_text, moves) = position_text
            .split_once('/')
            .unwrap_or((&position_text, ""));
        let size = start_text.split(':').next().unwrap_or_default();
        let is_on_board = |start: Position| board.is_none_or(|board| board == start.board());
        if !size.parse().is_ok_and(is_on_board) || !has_only_numbers(moves) {
            return Err(NumberingError::UnsupportedText(text.into()));
        }
        Ok(self.convert_text(&position_text)?.parse()?)
    }

    /// Converts the digits and moves of position text from this numbering to Boxbase's. Other text is left
    /// unchanged.
    ///
    /// # Errors
    /// As for [`Self::list_lines`].
    pub fn convert_text<'a>(&self, text: &'a str) -> Result<Cow<'a, str>, NumberingError> {
        if *self == Self::Standard {
            return Ok(text.into());
        }
        let (start_text, moves) = text.split_once('/').unwrap_or((text, ""));
        let mut parts: Vec<String> = start_text.split(':').map(String::from).collect();
        let Ok(start) = parts[0].parse::<Position>() else {
            return Ok(text.into());
        };
        let lines = self.list_lines(start.board())?;
        if let Some(part) = parts.get_mut(1) {
            let digits: Vec<char> = part
                .chars()
                .filter(|digit| !digit.is_whitespace())
                .collect();
            if digits.len() == lines.len() {
                *part = permute(&digits, &lines).into_iter().collect();
            }
        }
        let moves: Result<Vec<usize>, _> = split_list(moves).map(str::parse).collect();
        let Ok(moves) = moves else {
            return Ok(format!("{}{}", parts.join(":"), &text[start_text.len()..]).into());
        };
        let to_standard = |number: usize| {
            lines
                .get(number)
                .map_or(number, |line| line.index())
                .to_string()
        };
        let moves: Vec<_> = moves.into_iter().map(to_standard).collect();
        Ok(format!("{}/{}", parts.join(":"), moves.join(",")).into())
    }
}

/// Moves `items[n]` to the index `lines[n]`.
fn permute<T: Copy>(items: &[T], lines: &[Line]) -> Vec<T> {
    let mut permuted = items.to_vec();
    for (line, &item) in lines.iter().zip(items) {
        permuted[line.index()] = item;
    }
    permuted
}

fn split_list(list: &str) -> impl Iterator<Item = &str> {
    list.split(|character: char| character.is_whitespace() || ",;[]".contains(character))
        .filter(|word| !word.is_empty())
}

/// Parses a name or a list of numbers.
impl FromStr for Numbering {
    type Err = NumberingError;

    fn from_str(text: &str) -> Result<Self, NumberingError> {
        let name = text.trim().to_lowercase().replace('_', "-");
        if let Some((_, named)) = Self::NAMED.into_iter().find(|(known, _)| *known == name) {
            return Ok(named);
        }
        let lines: Option<Arc<[Line]>> = split_list(text)
            .map(|word| word.parse().ok().map(Line))
            .collect();
        let lines = lines
            .filter(|lines| !lines.is_empty())
            .ok_or_else(|| NumberingError::Unknown(text.into()))?;
        let missing_line = LineSet::from_count(lines.len())
            .difference(&lines.iter().copied().collect())
            .iter()
            .next();
        missing_line.map_or(Ok(Self::Listed(lines)), |line| {
            Err(NumberingError::MissingLine(line))
        })
    }
}

/// Formats the name, or the list for [`Numbering::Listed`].
impl fmt::Display for Numbering {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Listed(lines) => f.write_str(
                &lines
                    .iter()
                    .map(Line::to_string)
                    .collect::<Vec<_>>()
                    .join(","),
            ),
            _ => Self::NAMED
                .iter()
                .filter(|(_, named)| named == self)
                .try_for_each(|(name, _)| f.write_str(name)),
        }
    }
}
