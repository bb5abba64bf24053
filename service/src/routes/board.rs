//! `GET /v1/board`: what a client needs to draw a game without knowing the rules.

use boxbase_game::{Game, Line, Orientation, Player, Position, Square};
use boxbase_notation::{Record, format_trmph_link};
use serde::Serialize;
use utoipa::ToSchema;

use super::openapi::RequestErrors;
use super::response::{CacheableJson, OptionalLineNames};
use crate::extract::{PositionParameter, ReadOptions, RequestedGame};

/// The current state of a game, without any values.
#[derive(Serialize, ToSchema)]
pub struct GameState {
    position: Position,
    /// The text of the position before `moves`. Request `p=start&then=moves` to continue or to undo moves.
    start: Game,
    /// The lines played since `start`, in order.
    moves: Vec<Line>,
    rows: usize,
    columns: usize,
    /// The points for whoever moves last: zero or negative.
    penalty: i16,
    /// Every line, by number.
    lines: Vec<BoardLine>,
    /// Every box, row by row.
    boxes: Vec<BoardBox>,
    /// Null where unknown.
    mover: Option<Player>,
    /// The boxes of `A` and `B`. Null where unknown.
    score: Option<[u16; 2]>,
    /// Whether every line is drawn.
    over: bool,
    /// A link to the game on trmph's board. Null if that cannot show it.
    trmph: Option<String>,
    #[serde(flatten)]
    line_names: OptionalLineNames,
}

#[derive(Serialize, ToSchema)]
struct BoardLine {
    horizontal: bool,
    /// The row of its left or upper dot, from the top.
    row: usize,
    column: usize,
    drawn: bool,
    /// Who drew it. Null while it is open, and where that is unknown.
    by: Option<Player>,
}

#[derive(Serialize, ToSchema)]
struct BoardBox {
    row: usize,
    column: usize,
    taken: bool,
    /// Null while the box is free, and where its owner is unknown.
    owner: Option<Player>,
}

impl GameState {
    fn new(record: &Record) -> Self {
        let game = &record.game;
        let position = *game.position();
        let board = position.board();
        let mut drawn_by = vec![None; board.line_count()];
        for (line, mover) in game.moves().iter().zip(game.movers()) {
            drawn_by[line.index()] = mover;
        }
        let describe_line = |line: Line| {
            let coordinates = board.locate_line(line);
            let horizontal = coordinates.orientation == Orientation::Horizontal;
            BoardLine {
                horizontal,
                row: coordinates.row,
                column: coordinates.column,
                drawn: !position.open_lines().contains(line),
                by: drawn_by[line.index()],
            }
        };
        let describe_box = |square: Square| BoardBox {
            row: square.index() / board.columns(),
            column: square.index() % board.columns(),
            taken: position.is_taken(square),
            owner: game.get_owner(square),
        };
        Self {
            position,
            start: game.truncate_to(0),
            moves: game.moves().to_vec(),
            rows: board.rows(),
            columns: board.columns(),
            penalty: position.penalty().value().0,
            lines: board.lines().iter().map(describe_line).collect(),
            boxes: board.squares().map(describe_box).collect(),
            mover: game.mover(),
            score: game.score(),
            over: position.is_over(),
            trmph: format_trmph_link(game),
            line_names: OptionalLineNames::new(record),
        }
    }
}

/// The lines, boxes, score and mover of a game
///
/// It works for every legal position, also one that is out of reach.
#[utoipa::path(get, path = "/v1/board", operation_id = "board", tag = "Positions", params(PositionParameter, ReadOptions), responses(
    (status = OK, description = "The current state of the game", body = GameState),
    RequestErrors,
))]
pub async fn get_board(RequestedGame(record): RequestedGame) -> CacheableJson<GameState> {
    CacheableJson(GameState::new(&record))
}
