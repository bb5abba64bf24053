//! Reads championship records in JSON: `game` with moves such as `r(a2,h)`, or the `pieces` of a `.dbr` file.

use serde_json::value::RawValue;

use super::value::{BoundedList, Object, ScalarText, parse};
use crate::championship::{new_record, play_moves, read_move};
use crate::error::Error;
use crate::moves;
use crate::naming::Naming;
use crate::record::{Record, normalize_player_name};

pub(super) fn matches_syntax(object: &Object) -> bool {
    object.has("game") || object.has("pieces")
}

pub(super) fn read(object: &Object) -> Result<Record, Error> {
    let mut record = match object.get_raw("game") {
        Some(moves) if moves.get().starts_with('[') => read_steps(object.require("game")?)?,
        Some(_) => {
            let mut record = new_record(Naming::Championship);
            play_moves(&mut record.game, &object.require::<String>("game")?)?;
            record
        }
        None => read_pieces(object.require("pieces")?)?,
    };
    record.names =
        ["R", "B"].map(|colour| normalize_player_name(&object.get_optional::<String>(colour)?));
    Ok(record)
}

/// Reads a list whose items are moves, or objects with a move in the member `piece`.
fn read_steps(steps: BoundedList<&RawValue>) -> Result<Record, Error> {
    let mut record = new_record(Naming::Championship);
    for step in steps.0 {
        let piece = parse::<Object>(step.get())
            .ok()
            .and_then(|step| step.get_raw("piece"))
            .unwrap_or(step);
        play_moves(&mut record.game, &parse::<ScalarText>(piece.get())?.0)?;
    }
    Ok(record)
}

fn read_pieces(pieces: BoundedList<&RawValue>) -> Result<Record, Error> {
    let mut record = new_record(Naming::Dbr);
    for piece in pieces.0 {
        let piece: Object = parse(piece.get())?;
        let coordinate: String = piece.require("coordinate")?;
        let (dot, direction) = coordinate.trim().split_at_checked(2).unwrap_or_default();
        let parsed = read_move(piece.get::<String>("player")?.as_deref(), dot, direction);
        moves::play_move(&mut record.game, &coordinate, parsed)?;
    }
    Ok(record)
}
