//! `POST /v1/read` and `GET /v1/notations`: parsing games and naming lines, without any values.

use std::sync::Arc;

use axum::extract::State;
use boxbase_game::{Board, Game};
use boxbase_notation::{Axes, Colour, Ending, Format, Naming, Record, decode};
use boxbase_query::Tablebase;
use serde::{Deserialize, Serialize};
use utoipa::{IntoParams, ToSchema};

use super::openapi::{BodyErrors, CommonErrors, File, RequestErrors};
use super::response::{CacheableJson, LargeJson, OrError};
use crate::byte_budget::Buffer;
use crate::engine::{Engine, TaskKind, TaskOptions};
use crate::error::{Code, Error};
use crate::extract::{Parameters, ReadOptions};

#[derive(Serialize, ToSchema)]
struct Games {
    /// One for each game of the text, in order.
    #[schema(inline)]
    games: Vec<OrError<ReadGame>>,
}

/// A parsed game.
#[derive(Serialize, ToSchema)]
struct ReadGame {
    game: Game,
    /// The names of `A` and `B`, where the record gives them.
    names: [Option<String>; 2],
    /// The colours of `A` and `B`, where the notation has them.
    colours: Option<[Colour; 2]>,
    /// How the game was decided, if that was before its last line.
    ending: Option<Ending>,
    format: Format,
    naming: Naming,
}

impl From<Record> for ReadGame {
    fn from(record: Record) -> Self {
        Self {
            game: record.game,
            names: record.names,
            colours: record.colours,
            ending: record.ending,
            format: record.format,
            naming: record.naming,
        }
    }
}

fn parse_games(text: &str, options: &ReadOptions, max_count: usize) -> Result<Games, Error> {
    let records: Vec<_> = options.read_records(text).take(max_count + 1).collect();
    if records.len() > max_count {
        return Err(
            Code::TooLarge.with_message(format_args!("a text has at most {max_count} games"))
        );
    }
    if let Some(Err(error)) = records.first()
        && records.iter().all(Result::is_err)
    {
        return Err(error.clone());
    }
    let games = records
        .into_iter()
        .map(|record| record.map(ReadGame::from).into())
        .collect();
    Ok(Games { games })
}

/// The games in a text
///
/// The body is text or a file in any notation. A game that cannot be parsed gets an error at its index,
/// unless no game can. Nothing is solved.
#[utoipa::path(post, path = "/v1/read", operation_id = "read", tag = "Positions", params(ReadOptions),
    request_body(content(
        (Option<String> = "text/plain", example = "2x2/0,1,2"),
        (inline(Option<File>) = "application/octet-stream"),
    )),
    responses((status = OK, description = "Each game as position text", body = Games), CommonErrors, BodyErrors),
)]
pub async fn read_games(
    State(engine): State<Arc<Engine>>,
    Parameters(options): Parameters<ReadOptions>,
    body: Buffer,
) -> Result<LargeJson, Error> {
    let max_count = engine.limits.batch_positions;
    let byte_budget = engine.byte_budget.clone();
    let task = move |_: &Tablebase| {
        let games = parse_games(&decode(body.as_ref()), &options, max_count)?;
        LargeJson::new(&games, &byte_budget)
    };
    engine
        .run_with_timeout(TaskKind::Bulk, TaskOptions::default(), task)
        .await
}

#[derive(Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
pub struct BoardParameter {
    /// Rows and columns of boxes.
    #[param(inline, example = "2x3")]
    board: Board,
}

#[derive(Serialize, ToSchema)]
pub struct Notations {
    /// Boxbase's own comes first.
    notations: Vec<LineNames>,
}

/// How one notation names the lines of a board.
#[derive(Serialize, ToSchema)]
struct LineNames {
    name: Naming,
    /// The name of each line, by number.
    lines: Vec<String>,
    /// Whether games are counted in turns, each of which is all the lines that a player draws in a row.
    counts_turns: bool,
    axes: Axes,
}

/// The names of a board's lines in each notation
#[utoipa::path(get, path = "/v1/notations", operation_id = "notations", tag = "Positions", params(BoardParameter), responses(
    (status = OK, description = "Each way to name lines", body = Notations), RequestErrors,
))]
pub async fn list_notations(
    Parameters(BoardParameter { board }): Parameters<BoardParameter>,
) -> CacheableJson<Notations> {
    let list_names = |name: Naming| LineNames {
        name,
        lines: board
            .lines()
            .iter()
            .map(|line| name.format_short_line(board, line))
            .collect(),
        counts_turns: name.counts_turns(),
        axes: name.build_axes(board),
    };
    CacheableJson(Notations {
        notations: Naming::ALL.map(list_names).into(),
    })
}
