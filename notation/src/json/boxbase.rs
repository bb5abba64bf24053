//! Reads the JSON that Boxbase writes: answers, explanations, samples, reviews and the games of a match.

use boxbase_game::{Game, Line, Player};
use serde_json::value::RawValue;

use super::value::{BoundedList, Object, parse};
use crate::error::Error;
use crate::record::{Record, normalize_player_name};
use crate::rows::starts_with_size;

/// The members that may hold position text, from the most informative to the least.
const POSITION_MEMBERS: [&str; 3] = ["game", "start", "position"];

/// Returns the name and value of the first member that holds position text.
fn find_position_member(object: &Object) -> Option<(&'static str, String)> {
    POSITION_MEMBERS.into_iter().find_map(|name| {
        Some((
            name,
            object
                .get_optional::<String>(name)
                .filter(|text| starts_with_size(text))?,
        ))
    })
}

pub(super) fn matches_syntax(object: &Object) -> bool {
    find_position_member(object).is_some()
}

pub(super) fn read(object: &Object) -> Result<Record, Error> {
    let (name, text) = find_position_member(object).unwrap_or_default();
    let game = match name {
        "start" => apply_moves(text.parse()?, object)?,
        _ => apply_standing(text.parse()?, object)?,
    };
    let names: [Option<String>; 2] = object.get_optional("names").unwrap_or_default();
    Ok(Record {
        names: names.map(|name| normalize_player_name(&name?)),
        colours: object.get_optional("colours"),
        ending: object.get_optional("ending"),
        naming: object.get_optional("notation").unwrap_or_default(),
        ..game.into()
    })
}

/// Plays the `moves` of a review, which are line numbers or objects with a member `line`.
fn apply_moves(mut game: Game, review: &Object) -> Result<Game, Error> {
    for step in review.require::<BoundedList<&RawValue>>("moves")?.0 {
        let line = parse::<Object>(step.get())
            .ok()
            .and_then(|step| step.get_raw("line"))
            .unwrap_or(step);
        game.play(parse::<Line>(line.get())?)?;
    }
    Ok(game)
}

/// Applies the score and mover, which are in `outcome` for an answer and at the top level for a sample.
fn apply_standing(game: Game, answer: &Object) -> Result<Game, Error> {
    if game.mover().is_some() && !game.position().is_empty_board() || !game.moves().is_empty() {
        return Ok(game);
    }
    let outcome: Option<Object> = answer.get_optional("outcome");
    let standing = outcome.as_ref().unwrap_or(answer);
    let mover = standing
        .get::<String>("mover")?
        .map(|mover| mover.parse::<Player>())
        .transpose()?;
    let game = Game::from_owners(*game.position(), mover.or(game.mover()), |square| {
        game.owners()[square.index()]
    });
    standing.apply_score(game, "score")
}
