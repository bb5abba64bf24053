//! Converts Python lists and NumPy arrays to a batch of positions.

use boxbase_game::{Line, LineSet, Position};
use numpy::{PyReadonlyArray1, PyReadonlyArray2};
use pyo3::prelude::*;
use rayon::prelude::*;

use crate::error::to_value_error;
use crate::position::{GameArgument, PyPosition};
use crate::threads::run_without_gil;

/// Fewer rows than this are not worth handing to another thread.
const MIN_ROWS_PER_TASK: usize = 4096;

#[pyclass(module = "boxbase._native", frozen)]
pub struct Batch(pub Vec<Position>);

#[pymethods]
impl Batch {
    /// `first_index` is the index of the first position in the caller's input, for error messages.
    #[staticmethod]
    fn from_items(items: Vec<Bound<'_, PyAny>>, first_index: usize) -> PyResult<Self> {
        let read = |(index, item): (usize, &Bound<'_, PyAny>)| {
            GameArgument::extract_position(item).map_err(|cause| {
                PyErr::from_type(
                    cause.get_type(item.py()),
                    format!("position {index}: {}", cause.value(item.py())),
                )
            })
        };
        (first_index..)
            .zip(&items)
            .map(read)
            .collect::<PyResult<_>>()
            .map(Self)
    }

    /// Each row has a digit for each line of `board`.
    #[staticmethod]
    fn from_rows(
        py: Python<'_>,
        rows: PyReadonlyArray2<'_, u8>,
        board: GameArgument,
        first_index: usize,
    ) -> PyResult<Self> {
        let (empty, digits) = (to_empty_position(&board)?, rows.as_slice()?);
        let (lines, width) = (empty.board().line_count(), rows.as_array().ncols());
        if width != lines {
            return Err(to_value_error(format!(
                "{} has {lines} lines, but a row has {width} entries",
                empty.board()
            )));
        }
        run_without_gil(py, || {
            if digits.iter().fold(0, |all, digit| all | digit) > 1 {
                let offset = digits.iter().take_while(|&&digit| digit <= 1).count();
                let (index, line) = (first_index + offset / lines, offset % lines);
                return Err(to_value_error(format!(
                    "position {index}: line {line} is not 0 (open) or 1 (drawn)"
                )));
            }
            let rows = digits
                .par_chunks_exact(lines)
                .with_min_len(MIN_ROWS_PER_TASK);
            Ok(Self(
                rows.map(|row| empty.restrict_to(&collect_open_lines(row)))
                    .collect(),
            ))
        })
    }

    /// Each mask has a bit set for each drawn line of `board`.
    #[staticmethod]
    fn from_masks(
        py: Python<'_>,
        masks: PyReadonlyArray1<'_, u64>,
        board: GameArgument,
        first_index: usize,
    ) -> PyResult<Self> {
        let (empty, masks) = (to_empty_position(&board)?, masks.as_slice()?);
        let (board, lines) = (empty.board(), empty.board().line_count());
        if lines > 64 {
            return Err(to_value_error(format!(
                "{board} has {lines} lines, and a mask holds 64 at most"
            )));
        }
        run_without_gil(py, || {
            if let Some(offset) = masks
                .iter()
                .position(|mask| mask.leading_zeros() < 64 - lines as u32)
            {
                return Err(to_value_error(format!(
                    "position {}: a mask of {board} has only {lines} bits",
                    first_index + offset
                )));
            }
            let masks = masks.par_iter().with_min_len(MIN_ROWS_PER_TASK);
            Ok(Self(
                masks
                    .map(|mask| empty.restrict_to(&LineSet::from_bits(!mask)))
                    .collect(),
            ))
        })
    }

    fn positions(&self) -> Vec<PyPosition> {
        self.0.iter().copied().map(PyPosition::from).collect()
    }
}

fn to_empty_position(board: &GameArgument) -> PyResult<Position> {
    let position = *board.position();
    let is_empty = position.is_empty_board();
    is_empty
        .then_some(position)
        .ok_or_else(|| to_value_error(format!("a board is a size such as 4x4, not {position}")))
}

fn collect_open_lines(row: &[u8]) -> LineSet {
    if row.len() <= 64 {
        LineSet::from_bits(
            !row.iter()
                .rev()
                .fold(0, |drawn, &digit| drawn << 1 | u64::from(digit)),
        )
    } else {
        (0..)
            .zip(row)
            .filter(|&(_, &digit)| digit == 0)
            .map(|(line, _)| Line(line))
            .collect()
    }
}
