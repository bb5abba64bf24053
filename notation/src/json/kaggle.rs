//! Reads Kaggle's replays of OpenSpiel games, and the observations that Kaggle sends to an agent.

use boxbase_game::{Board, Game, LineSet, Orientation, Owner, Player, Position, Square};

use super::value::{BoundedList, Count, Object, ScalarText, parse};
use crate::error::{Error, quote_excerpt};
use crate::format::Format;
use crate::openspiel;
use crate::ownership::build_game;
use crate::record::{Ending, Reason, Record, normalize_player_name};
use crate::rows::Rows;

/// The owner of each line or box, row by row: 0 for none, or the player 1 or 2.
type OwnerMatrix =
    BoundedList<BoundedList<Count, { Board::MAX_SIDE + 1 }>, { Board::MAX_SIDE + 1 }>;

pub(super) fn matches_syntax(object: &Object) -> bool {
    let has = |outer, inner| {
        object
            .get_optional::<Object>(outer)
            .is_some_and(|outer| outer.has(inner))
    };
    ["h_lines", "observationString", "serializedGameAndState"]
        .iter()
        .any(|name| object.has(name))
        || has("observation", "observationString")
        || has("info", "actionHistory")
        || has("configuration", "openSpielGameParameters")
}

pub(super) fn read(object: &Object) -> Result<Record, Error> {
    let wrapped: Option<Object> = object.get_optional("observation");
    let object = wrapped.as_ref().unwrap_or(object);
    let game = if let Some(state) = object.get::<String>("serializedGameAndState")? {
        openspiel::read_serialised(Rows::new(&state))?
    } else if let Some(observation) = object.get::<String>("observationString")? {
        read_observation(&parse(&observation)?)?
    } else if object.has("h_lines") {
        read_observation(object)?
    } else {
        return read_replay(object);
    };
    Ok(Record::new(game, Format::Kaggle))
}

fn read_replay(replay: &Object) -> Result<Record, Error> {
    let configuration: Object = replay.get("configuration")?.unwrap_or_default();
    let info: Object = replay.get("info")?.unwrap_or_default();
    let mut game = Game::new(read_replay_board(&configuration, &info)?);
    for action in info.require::<BoundedList<ScalarText>>("actionHistory")?.0 {
        openspiel::play_moves(&mut game, &action.0)?;
    }
    let teams = info
        .get_optional::<BoundedList<Option<String>>>("TeamNames")
        .map_or_else(Vec::new, |names| names.0);
    Ok(Record {
        names: [0, 1].map(|seat| normalize_player_name(teams.get(seat)?.as_ref()?)),
        ending: detect_forfeit(replay).filter(|_| !game.position().is_over()),
        ..Record::new(game, Format::Kaggle)
    })
}

/// Reads the board size. The resolved game string takes precedence, because the game string and the
/// parameters in `configuration` may each hold a default.
fn read_replay_board(configuration: &Object, info: &Object) -> Result<Board, Error> {
    let name: Option<String> = configuration.get("openSpielGameName")?;
    if let Some(other) = name.filter(|name| !openspiel::is_game_name(name)) {
        return Err(Error::new(format!(
            "this is a replay of {}, not of dots_and_boxes",
            quote_excerpt(&other)
        )));
    }
    if let Some(resolved) = info.get::<String>("openSpielGameStringResolved")? {
        return openspiel::parse_game_string(&resolved);
    }
    let by_string = configuration
        .get::<String>("openSpielGameString")?
        .filter(|string| string.contains("num_"));
    let by_string = by_string
        .as_deref()
        .map(openspiel::parse_game_string)
        .transpose()?;
    let parameters: Option<Object> = configuration.get("openSpielGameParameters")?;
    match (by_string, parameters.as_ref().map(read_board)) {
        (Some(one), Some(Ok(other))) if one != other => Err(Error::new(format!(
            "the replay's game string says {one} and its parameters {other}, and it has no openSpielGameStringResolved"
        ))),
        (Some(board), _) => Ok(board),
        (None, board) => {
            board.unwrap_or_else(|| Err(Error::new("the replay has no openSpielGameParameters")))
        }
    }
}

fn read_board(object: &Object) -> Result<Board, Error> {
    let side = |name| object.require(name).map(|Count(side)| side.into());
    Ok(Board::new(side("num_rows")?, side("num_cols")?)?)
}

/// Detects a forfeit from `rewards`. In an unfinished game, the forfeiting player's reward is lower or null.
fn detect_forfeit(replay: &Object) -> Option<Ending> {
    let [a, b]: [Option<f64>; 2] = replay.get_optional("rewards")?;
    (a != b).then_some(Ending {
        winner: if a > b { Player::A } else { Player::B },
        reason: Reason::Forfeit,
    })
}

fn read_observation(observation: &Object) -> Result<Game, Error> {
    let board = read_board(observation)?;
    let rows = board.rows();
    let columns = board.columns();
    let horizontal = read_owner_matrix(observation, "h_lines", rows + 1, columns)?;
    let vertical = read_owner_matrix(observation, "v_lines", rows, columns + 1)?;
    let is_open = |line: &_| {
        let location = board.locate_line(*line);
        let lines = if location.orientation == Orientation::Horizontal {
            &horizontal
        } else {
            &vertical
        };
        lines[location.row][location.column].is_none()
    };
    let position = Position::new(
        board,
        board.lines().iter().filter(is_open).collect::<LineSet>(),
    );

    let boxes = observation
        .has("boxes")
        .then(|| read_owner_matrix(observation, "boxes", rows, columns))
        .transpose()?;
    let owner =
        |square: Square| boxes.as_ref()?[square.index() / columns][square.index() % columns];
    if let Some(square) = board
        .squares()
        .find(|&square| owner(square).is_some() && !position.is_taken(square))
    {
        return Err(Error::new(format!(
            "box {} has an owner, but an open side",
            square.0
        )));
    }
    let game = build_game(position, read_mover(observation, &position)?, |square| {
        owner(square).map(Owner::Player)
    });
    observation.apply_score(game, "scores")
}

/// Reads the player to move. A finished game has no `current_player`, and its last mover keeps the turn.
fn read_mover(observation: &Object, position: &Position) -> Result<Option<Player>, Error> {
    let stated: Option<ScalarText> = match position.is_over() {
        true => observation
            .get_optional::<Object>("last_action")
            .and_then(|action| action.get_optional("player")),
        false => observation.get("current_player")?,
    };
    match stated.as_ref().map(|text| text.0.trim()) {
        None => Ok(None),
        Some("1") => Ok(Some(Player::A)),
        Some("2") => Ok(Some(Player::B)),
        Some(other) => Err(Error::from_expected("the player 1 or 2", other)),
    }
}

/// Reads the member `name` as a matrix of owners with the given dimensions.
fn read_owner_matrix(
    observation: &Object,
    name: &str,
    rows: usize,
    columns: usize,
) -> Result<Vec<Vec<Option<Player>>>, Error> {
    let BoundedList(table) = observation.require::<OwnerMatrix>(name)?;
    let is_valid = |row: &[Count]| row.len() == columns && row.iter().all(|owner| owner.0 <= 2);
    if table.len() != rows || !table.iter().all(|row| is_valid(&row.0)) {
        return Err(Error::new(format!(
            "{name} must be {rows} rows of {columns} numbers, each 0, 1 or 2"
        )));
    }
    let owner = |number: &Count| Some(Player::BOTH[usize::from(number.0.checked_sub(1)?)]);
    Ok(table
        .iter()
        .map(|row| row.0.iter().map(owner).collect())
        .collect())
}
