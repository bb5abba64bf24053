//! Formats links to a game.

use boxbase_game::{Game, Penalty};

use crate::naming::Naming;

/// The URL at which `boxbase serve` serves the explorer by default.
pub const DEFAULT_EXPLORER_URL: &str = "http://127.0.0.1:8080/";

/// Returns a link to trmph's board if it can show `game`, and otherwise to the explorer at
/// [`DEFAULT_EXPLORER_URL`].
///
/// ```
/// use boxbase_notation::format_link;
///
/// assert_eq!(format_link(&"2x2/0,2".parse()?), "http://www.trmph.com/dnb/board#2,b5b3");
/// assert_eq!(format_link(&"2x3/0,3".parse()?), "http://127.0.0.1:8080/?p=2x3/0,3");
/// # Ok::<(), boxbase_game::Error>(())
/// ```
pub fn format_link(game: &Game) -> String {
    format_trmph_link(game).unwrap_or_else(|| format_explorer_link(game, DEFAULT_EXPLORER_URL))
}

/// Returns a link to trmph's board, which shows only games from an empty square board with no penalty.
pub fn format_trmph_link(game: &Game) -> Option<String> {
    let board = game.board();
    let is_standard_game = game.is_from_empty_board() && game.start().penalty() == Penalty::NONE;
    let moves: String = game
        .moves()
        .iter()
        .map(|&line| Naming::Trmph.format_line(board, line))
        .collect();
    (is_standard_game && board.rows() == board.columns())
        .then(|| format!("http://www.trmph.com/dnb/board#{},{moves}", board.rows()))
}

/// Returns a link to the explorer at `base_url`. Position text needs no percent-encoding.
pub fn format_explorer_link(game: &Game, base_url: &str) -> String {
    format!("{base_url}?p={game}")
}
