//! Reads Little Golem's downloads: headers such as `[Size "5"]`, then turns such as `;b[haa];r[vabhbb]`.

use std::mem;

use boxbase_game::{Board, Game, Player};

use crate::error::{Error, ErrorKind};
use crate::format::Format;
use crate::moves::{self, Move};
use crate::naming::Naming;
use crate::record::{Colour, Ending, Reason, Record, normalize_player_name};
use crate::rows::{Rows, starts_with_ignoring_case};

const PLAYER_NAMES: [&str; 2] = ["b", "r"];
/// Length of a move: `h` or `v`, a row letter and a column letter.
const MOVE_BYTES: usize = 3;

/// Parses a row such as `[Size "5"]` into its lowercase name and its value.
fn parse_header(text: &str) -> Option<(String, &str)> {
    let (name, value) = text
        .trim()
        .strip_circumfix('[', ']')?
        .split_once(char::is_whitespace)?;
    let value = value.trim();
    let unquoted = value.strip_circumfix(['"', '“'], ['"', '”'])?;
    name.starts_with(char::is_alphabetic)
        .then(|| (name.to_lowercase(), unquoted))
}

fn starts_with_turn(text: &str) -> bool {
    let start = text.trim_start_matches(|c: char| c.is_whitespace() || "(;".contains(c));
    ["b[h", "b[v", "r[h", "r[v", "b[resign", "r[resign"]
        .iter()
        .any(|turn| starts_with_ignoring_case(start, turn))
}

pub(crate) fn matches_syntax(rows: Rows) -> bool {
    let is_player_header = |text| parse_header(text).is_some_and(|(name, _)| name == "yellow");
    rows.iter()
        .any(|row| starts_with_turn(row.text) || is_player_header(row.text))
}

/// Splits the text into games. A game starts at a header that follows moves or repeats the first header's
/// name.
pub(crate) fn split(rows: Rows) -> Result<Vec<Rows>, Error> {
    let mut first_name = None;
    let mut is_after_turns = false;
    rows.split_before(|text| match parse_header(text) {
        Some((name, _)) => {
            mem::take(&mut is_after_turns)
                | (*first_name.get_or_insert_with(|| name.clone()) == name)
        }
        None => {
            is_after_turns |= starts_with_turn(text);
            false
        }
    })
}

pub(crate) fn read(rows: Rows, board: Option<Board>) -> Result<Record, Error> {
    let find_header = |name: &str| {
        let mut headers = rows.iter().filter_map(|row| parse_header(row.text));
        headers
            .find(|header| header.0 == name)
            .map(|header| header.1.trim())
    };
    let stated_board = find_header("size")
        .map(read_size)
        .transpose()
        .map_err(|error| rows.add_location(error))?;
    let game = Game::new(
        stated_board
            .or(board)
            .ok_or_else(|| rows.add_location(ErrorKind::MissingSize.into()))?,
    );
    let mut record = Record {
        names: ["yellow", "red"].map(|colour| find_header(colour).and_then(normalize_player_name)),
        colours: Some([Colour::Yellow, Colour::Red]),
        naming: Naming::LittleGolem,
        ..Record::new(game, Format::LittleGolem)
    };

    // Turns may be wrapped over rows. Prose has no brackets.
    let contains_turns = |text: &str| parse_header(text).is_none() && text.contains(['[', ']']);
    if let Some(first) = rows
        .iter()
        .find(|row| parse_header(row.text).is_none() && contains_turns(row.text))
    {
        let last = rows
            .iter()
            .filter(|row| contains_turns(row.text))
            .last()
            .unwrap_or(first);
        let turns = &first.rest[..first.rest.len() - last.rest.len() + last.text.len()];
        for turn in turns.split_inclusive(']') {
            play_turn(&mut record, turn).map_err(|error| first.add_location(error))?;
        }
    }
    let declared = find_header("result")
        .and_then(parse_winner)
        .map(|winner| Ending {
            winner,
            reason: Reason::Unstated,
        });
    record.ending = record
        .ending
        .or(declared)
        .filter(|_| !record.game.position().is_over());
    Ok(record)
}

fn read_size(text: &str) -> Result<Board, Error> {
    text.parse()
        .map_or_else(|_| Ok(text.parse()?), |side| moves::build_board(side, side))
}

/// Returns the winner of a result such as `1-0`, which lists the first player's points first.
fn parse_winner(result: &str) -> Option<Player> {
    let (first, second) = result.split_once(['-', ':'])?;
    match [first.trim(), second.trim()] {
        ["1" | "2", "0"] => Some(Player::A),
        ["0", "1" | "2"] => Some(Player::B),
        _ => None,
    }
}

fn play_turn(record: &mut Record, text: &str) -> Result<(), Error> {
    let turn: String = text
        .chars()
        .filter(|&c| !c.is_whitespace() && !"();,".contains(c))
        .collect();
    let turn = turn.to_ascii_lowercase();
    let make_syntax_error = || Error::from_expected("a turn such as ;b[haa] or ;r[vabhbb]", text);
    let (player, lines) = match turn.strip_suffix(']').and_then(|turn| turn.split_once('[')) {
        Some(("b", lines)) => (Player::A, lines),
        Some(("r", lines)) => (Player::B, lines),
        None if turn.is_empty() => return Ok(()),
        _ => return Err(make_syntax_error()),
    };
    if record.ending.is_some() {
        return Err(Error::from_expected("no move after a resignation", text));
    }
    let before_resignation = lines.strip_suffix("resign");
    for move_text in before_resignation
        .unwrap_or(lines)
        .as_bytes()
        .chunks(MOVE_BYTES)
    {
        let move_text = str::from_utf8(move_text).map_err(|_| make_syntax_error())?;
        let parsed = read_move(record.game.board(), move_text)
            .map(|line| Move::with_player(line, player, PLAYER_NAMES));
        moves::play_move(&mut record.game, move_text, parsed)?;
    }
    record.ending = before_resignation.map(|_| Ending {
        winner: player.opponent(),
        reason: Reason::Resignation,
    });
    Ok(())
}

fn read_move(board: Board, text: &str) -> Result<boxbase_game::Line, Error> {
    let orientation = text.get(..1).and_then(moves::parse_orientation);
    let (Some(orientation), &[_, row @ b'a'..=b'z', column @ b'a'..=b'z']) =
        (orientation, text.as_bytes())
    else {
        return Err(Error::new(
            "a move is h or v, then a letter for its row and one for its column",
        ));
    };
    let line = moves::find_line(
        board,
        orientation,
        (row - b'a').into(),
        (column - b'a').into(),
    );
    line.ok_or_else(|| Error::new(format!("{board} has no such line")))
}
