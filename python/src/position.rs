//! `Position`, and the conversion of arguments to positions and games.

use std::fmt::Display;
use std::fs::File;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::path::{Path, PathBuf};
use std::str::FromStr;

use boxbase_game::{Board, Game, Line, Player, Position, Symmetry};
use boxbase_notation::{self as notation, Drawing, ErrorKind, Format, Naming, Record};
use numpy::{AllowTypeChange, PyArray1, PyArray2, PyArrayLikeDyn};
use pyo3::exceptions::PyTypeError;
use pyo3::prelude::*;
use pyo3::types::{PyString, PyType};

use crate::error::to_value_error;

/// An argument that is converted to a game, with the names, the ending and the notation of its text.
pub struct RecordArgument(pub Record);

impl RecordArgument {
    fn read(
        source: &Bound<'_, PyAny>,
        format: Option<Format>,
        board: Option<Board>,
    ) -> PyResult<Self> {
        let parse = |text: &str| {
            notation::read_with_board(text, format, board)
                .map(Self)
                .map_err(|error| format_with_advice(&error))
        };
        if let Ok(position) = source.cast::<PyPosition>() {
            Ok(Self(position.get().0.clone().into()))
        } else if let Ok(text) = source.cast::<PyString>() {
            let text = text.to_str()?;
            let hint = || {
                if Path::new(text).is_file() {
                    " (a file is given as a pathlib.Path)"
                } else {
                    ""
                }
            };
            parse(text).map_err(|cause| to_value_error(format!("{cause}{}", hint())))
        } else if let Ok(path) = source.extract::<PathBuf>() {
            let in_file = |cause| to_value_error(format!("{}: {cause}", path.display()));
            let text = notation::read_text(open_file(&path)?)
                .map_err(|cause| in_file(cause.to_string()))?;
            parse(&text).map_err(in_file)
        } else {
            Err(PyTypeError::new_err(format!(
                "expected a Position, text or a path, not {}",
                source.get_type().name()?
            )))
        }
    }
}

impl FromPyObject<'_, '_> for RecordArgument {
    type Error = PyErr;

    fn extract(source: Borrowed<'_, '_, PyAny>) -> PyResult<Self> {
        Self::read(&source, None, None)
    }
}

/// Returns the message of `error`, with the keyword argument that would avoid it.
fn format_with_advice(error: &notation::Error) -> String {
    match error.kind() {
        ErrorKind::MissingSize | ErrorKind::AmbiguousSize { .. } => {
            format!("{error}, or use Position(..., board=)")
        }
        ErrorKind::AmbiguousFormat {
            formats: [one, other],
            ..
        } => {
            format!("{error}; choose with Position(..., format='{one}') or format='{other}'")
        }
        _ => error.to_string(),
    }
}

/// An argument that is converted to a position: a `Position`, text in any notation, or the path of a file.
pub struct GameArgument(pub Game);

impl GameArgument {
    /// Extracts only the position, which is faster than reading a game from plain position text.
    pub fn extract_position(source: &Bound<'_, PyAny>) -> PyResult<Position> {
        let plain = source
            .cast::<PyString>()
            .ok()
            .and_then(|text| text.to_str().ok()?.parse().ok());
        plain.map_or_else(|| Ok(*source.extract::<Self>()?.position()), Ok)
    }

    pub fn position(&self) -> &Position {
        self.0.position()
    }
}

impl FromPyObject<'_, '_> for GameArgument {
    type Error = PyErr;

    fn extract(source: Borrowed<'_, '_, PyAny>) -> PyResult<Self> {
        Ok(Self(source.extract::<RecordArgument>()?.0.game))
    }
}

pub fn open_file(path: &Path) -> std::io::Result<File> {
    File::open(path)
        .map_err(|cause| std::io::Error::new(cause.kind(), format!("{}: {cause}", path.display())))
}

/// A position, with the moves that led to it, the score and the mover where those are known. It never changes.
#[pyclass(name = "Position", module = "boxbase", frozen, eq)]
#[derive(PartialEq)]
pub struct PyPosition(pub Game);

impl From<Position> for PyPosition {
    fn from(position: Position) -> Self {
        Self(Game::from_position(position))
    }
}

#[pymethods]
impl PyPosition {
    #[new]
    #[pyo3(signature = (source, *, format = None, board = None, score = None, mover = None))]
    fn new(
        source: &Bound<'_, PyAny>,
        format: Option<&str>,
        board: Option<&str>,
        score: Option<[u16; 2]>,
        mover: Option<&str>,
    ) -> PyResult<Self> {
        let game = RecordArgument::read(source, parse_optional(format)?, parse_optional(board)?)?
            .0
            .game;
        apply_standing(game, score, parse_optional(mover)?).map(Self)
    }

    /// The position in OpenSpiel's `observation_tensor()`, flat or not, with its score. The tensor does not hold the
    /// mover, who is `mover` or else follows from the lines where that is possible.
    #[staticmethod]
    #[pyo3(signature = (observation, board, *, mover = None))]
    fn from_observation(
        observation: PyArrayLikeDyn<'_, f32, AllowTypeChange>,
        board: GameArgument,
        mover: Option<&str>,
    ) -> PyResult<Self> {
        let tensor: Vec<f32> = observation.as_array().iter().copied().collect();
        notation::read_observation(&tensor, board.0.board(), parse_optional(mover)?)
            .map(Self)
            .map_err(to_value_error)
    }

    /// The symmetries of the board as permutations of its lines, one a row, the identity first: 8 if it is square, and
    /// otherwise 4. If `x` has an entry for each line, `x[row]` is its image.
    #[getter]
    fn symmetries<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyArray2<i64>>> {
        let board = self.0.board();
        let row = |symmetry: Symmetry| {
            symmetry
                .compute_permutation(board)
                .into_iter()
                .map(|line| line.0.into())
                .collect()
        };
        Ok(PyArray2::from_vec2(
            py,
            &Symmetry::list_for_board(board).map(row).collect::<Vec<_>>(),
        )?)
    }

    /// The rows of boxes.
    #[getter]
    fn rows(&self) -> usize {
        self.0.position().board().rows()
    }

    /// The columns of boxes.
    #[getter]
    fn columns(&self) -> usize {
        self.0.position().board().columns()
    }

    /// The points, zero or negative, for whoever moves last.
    #[getter]
    fn penalty(&self) -> i16 {
        self.0.position().penalty().value().0
    }

    /// 1 for each drawn line and 0 for each open one.
    #[getter]
    fn lines<'py>(&self, py: Python<'py>) -> Bound<'py, PyArray1<u8>> {
        let position = self.0.position();
        let digits = position
            .board()
            .lines()
            .iter()
            .map(|line| u8::from(!position.open_lines().contains(line)));
        PyArray1::from_iter(py, digits)
    }

    /// The open lines, in ascending order.
    #[getter]
    fn legal_moves(&self) -> Vec<u16> {
        self.0.position().moves().map(|line| line.0).collect()
    }

    /// The moves that are known to have been played, in order.
    #[getter]
    fn history(&self) -> Vec<u16> {
        self.0.moves().iter().map(|line| line.0).collect()
    }

    /// "A", who moves first, or "B". None if it is unknown.
    #[getter]
    fn mover(&self) -> Option<String> {
        self.0.mover().map(|mover| mover.to_string())
    }

    /// The boxes of A and of B. None if they are unknown.
    #[getter]
    fn score(&self) -> Option<(u16, u16)> {
        self.0.score().map(Into::into)
    }

    #[getter]
    fn is_over(&self) -> bool {
        self.0.position().is_over()
    }

    /// The position after a move.
    fn play(&self, line: i64) -> PyResult<Self> {
        let mut game = self.0.clone();
        game.play(self.to_legal_line(line)?)
            .map_err(to_value_error)?;
        Ok(Self(game))
    }

    /// How many boxes a move completes. If it completes any, the same player moves again.
    fn boxes(&self, line: i64) -> PyResult<u8> {
        Ok(self
            .0
            .position()
            .count_boxes_completed_by(self.to_legal_line(line)?))
    }

    /// The same lines as a game from the empty board: with this score and mover if it can, else nearly level.
    fn as_game(&self) -> Self {
        Self(boxbase_play::build_full_game(&self.0))
    }

    /// The board as text.
    fn draw(&self) -> String {
        Drawing::from_game(&self.0).to_string()
    }

    /// A link to it: to trmph's board if that can show it, and otherwise to the explorer.
    fn link(&self) -> String {
        notation::format_link(&self.0)
    }

    /// The name of each line in a notation such as "trmph", by number.
    fn line_names(&self, notation: &str) -> PyResult<Vec<String>> {
        Ok(notation
            .parse::<Naming>()
            .map_err(to_value_error)?
            .list_line_names(self.0.board()))
    }

    fn __str__(&self) -> String {
        self.0.to_string()
    }

    fn __repr__(&self) -> String {
        format!("Position('{}')", self.0)
    }

    fn __hash__(&self) -> u64 {
        let mut hasher = DefaultHasher::new();
        self.0.position().hash(&mut hasher);
        hasher.finish()
    }

    fn __reduce__<'py>(&self, py: Python<'py>) -> (Bound<'py, PyType>, (String,)) {
        (py.get_type::<Self>(), (self.0.to_string(),))
    }
}

impl PyPosition {
    fn to_legal_line(&self, number: i64) -> PyResult<Line> {
        let position = self.0.position();
        let line = number
            .try_into()
            .map(Line)
            .map_err(|_| position.board().make_no_such_line_error(number));
        line.and_then(|line| position.play(line).map(|_| line))
            .map_err(to_value_error)
    }
}

fn parse_optional<T: FromStr<Err: Display>>(text: Option<&str>) -> PyResult<Option<T>> {
    text.map(str::parse).transpose().map_err(to_value_error)
}

/// Returns `game` if it already has `score` and `mover`, and otherwise its last position with those.
fn apply_standing(game: Game, score: Option<[u16; 2]>, mover: Option<Player>) -> PyResult<Game> {
    let (score, mover) = (score.or(game.score()), mover.or(game.mover()));
    if score == game.score() && mover == game.mover() {
        return Ok(game);
    }
    let keeps_owners = score == game.score();
    let game = Game::from_owners(*game.position(), mover, |square| {
        game.owners()[square.index()].filter(|_| keeps_owners)
    });
    score.map_or_else(
        || Ok(game.clone()),
        |score| game.with_start_score(score).map_err(to_value_error),
    )
}
