//! Reads OpenSpiel's observation tensor.

use boxbase_game::{Board, Game, LineSet, Orientation, Owner, Player, Position, Square};

use crate::error::Error;
use crate::ownership::build_game;

/// The tensor has one plane each for no owner, the first player and the second player.
const PLANE_COUNT: usize = 3;
/// Each dot has an entry for the line to its right, the line below it, and the box between those.
const ENTRIES_PER_DOT: usize = 3;

/// Reads a position and its score from OpenSpiel's `observation_tensor()`, flattened from the shape `[3,
/// dots, 3]`. The tensor has no mover, so `mover` is used, or else the mover is inferred from the lines.
///
/// # Errors
/// If `tensor` is not a valid observation of `board`.
pub fn read_observation(
    tensor: &[f32],
    board: Board,
    mover: Option<Player>,
) -> Result<Game, Error> {
    let width = board.columns() + 1;
    let plane_length = (board.rows() + 1) * width * ENTRIES_PER_DOT;
    if tensor.len() != PLANE_COUNT * plane_length {
        let expected = PLANE_COUNT * plane_length;
        let found = tensor.len();
        return Err(Error::new(format!(
            "an observation of {board} has {expected} numbers, not {found}"
        )));
    }
    let read_owner = |index: usize| match [
        tensor[index],
        tensor[plane_length + index],
        tensor[2 * plane_length + index],
    ] {
        [1.0, 0.0, 0.0] => Ok(None),
        [0.0, 1.0, 0.0] => Ok(Some(Player::A)),
        [0.0, 0.0, 1.0] => Ok(Some(Player::B)),
        _ => Err(Error::new(format!(
            "number {index} of the observation is not 1 in exactly one of its three planes"
        ))),
    };
    let owners: Vec<_> = (0..plane_length)
        .map(read_owner)
        .collect::<Result<_, _>>()?;
    let get_owner = |row: usize, column: usize, entry: usize| {
        owners[(row * width + column) * ENTRIES_PER_DOT + entry]
    };
    let is_open = |line: &_| {
        let location = board.locate_line(*line);
        get_owner(
            location.row,
            location.column,
            usize::from(location.orientation == Orientation::Vertical),
        )
        .is_none()
    };
    let position = Position::new(
        board,
        board.lines().iter().filter(is_open).collect::<LineSet>(),
    );
    let owner = |square: Square| {
        get_owner(
            square.index() / board.columns(),
            square.index() % board.columns(),
            2,
        )
    };

    let owned_count = owners.iter().flatten().count();
    let is_complete =
        owned_count == board.line_count() - position.open_lines().len() + position.boxes_taken();
    if !is_complete
        || board
            .squares()
            .any(|square| owner(square).is_some() != position.is_taken(square))
    {
        return Err(Error::new(format!(
            "the lines and boxes of the observation do not fit {board}"
        )));
    }
    Ok(build_game(position, mover, |square| {
        owner(square).map(Owner::Player)
    }))
}
