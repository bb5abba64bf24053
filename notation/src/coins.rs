//! Reads strings-and-coins games: Medworth's files with several boards, and graph files such as
//!
//! ```text
//! penalty -2
//! a -- b -- c -- a     # a triangle
//! a -- ground
//! ```

use boxbase_game::{Graph, Line, Penalty, Position, Square};

use crate::error::Error;
use crate::rows::{Rows, split_words};
use crate::{medworth, moves, paste};

const STRING_SEPARATOR: &str = "--";
const GROUND: &str = "ground";
const MAX_NAME_CHARS: usize = 64;

/// A graph with the names that its file uses.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct NamedGraph {
    /// The graph, in which coins and strings are identified by index.
    pub graph: Graph,
    /// The name of each coin, by index.
    pub coins: Vec<String>,
    /// The name of each string, by index.
    pub strings: Vec<String>,
}

/// Reads a graph, or a `.pos` file of any number of boards.
///
/// # Errors
/// If the text is neither, or has more coins or strings than a [`Graph`] may.
pub fn read_coins(text: &str) -> Result<NamedGraph, Error> {
    let text = paste::strip_markup(text)?;
    let rows = Rows::new(&text);
    let mut builder = GraphBuilder::default();
    if rows
        .iter()
        .any(|row| strip_comment(row.text).contains(STRING_SEPARATOR))
    {
        for row in rows.iter() {
            builder
                .read_row(strip_comment(row.text))
                .map_err(|error| row.add_location(error))?;
        }
    } else {
        let add_hint = |error| {
            Error::new(format!(
                "{error} (read as boards, since no row has a string such as a -- b)"
            ))
        };
        for (index, position) in medworth::read_boards(rows)
            .map_err(add_hint)?
            .iter()
            .enumerate()
        {
            builder.add_board(index, position)?;
        }
    }
    let graph = Graph::new(builder.ends, builder.penalty.unwrap_or_default())?;
    Ok(NamedGraph {
        graph,
        coins: builder.coins,
        strings: builder.strings,
    })
}

fn strip_comment(text: &str) -> &str {
    text.split('#').next().unwrap_or_default()
}

#[derive(Default)]
struct GraphBuilder {
    coins: Vec<String>,
    strings: Vec<String>,
    ends: Vec<[u8; 2]>,
    penalty: Option<Penalty>,
}

impl GraphBuilder {
    fn read_row(&mut self, text: &str) -> Result<(), Error> {
        if text.contains(STRING_SEPARATOR) {
            let mut path = text.split(STRING_SEPARATOR).map(parse_coin_name);
            let mut from = path.next().transpose()?.unwrap_or_default();
            for to in path {
                let to = to?;
                self.add_string(format!("{from} {STRING_SEPARATOR} {to}"), [&from, &to])?;
                from = to;
            }
            return Ok(());
        }
        match split_words(text).take(3).collect::<Vec<_>>()[..] {
            [] => Ok(()),
            [word, points] if word.trim_end_matches(':').eq_ignore_ascii_case("penalty") => {
                let points = points
                    .parse()
                    .map_err(|_| Error::from_expected("a penalty such as -2", points))?;
                match self.penalty.replace(Penalty::new(points)?) {
                    None => Ok(()),
                    Some(_) => Err(Error::new("the penalty is given twice")),
                }
            }
            _ => Err(Error::from_expected(
                "strings such as a -- b, a penalty, or a comment that starts with #",
                text,
            )),
        }
    }

    /// Adds one string for each open line of `position`. `index` is the board's index in the file.
    fn add_board(&mut self, index: usize, position: &Position) -> Result<(), Error> {
        let board = position.board();
        let coin = |square: Square| {
            format!(
                "{index} {} {}",
                square.index() % board.columns(),
                square.index() / board.columns()
            )
        };
        let mut added_lines = Vec::<Line>::new();
        for square in board.squares() {
            for (line, side) in board.get_sides(square).into_iter().zip(moves::SIDES) {
                if position.open_lines().contains(line) && !added_lines.contains(&line) {
                    added_lines.push(line);
                    let neighbour = board
                        .get_adjacent_squares(line)
                        .find(|&other| other != square)
                        .map(coin);
                    self.add_string(
                        format!("{} {side}", coin(square)),
                        [&coin(square), neighbour.as_deref().unwrap_or(GROUND)],
                    )?;
                }
            }
        }
        Ok(())
    }

    fn add_string(&mut self, name: String, [from, to]: [&str; 2]) -> Result<(), Error> {
        let ends = [self.register_coin(from)?, self.register_coin(to)?];
        self.ends.push(ends);
        self.strings.push(name);
        // Validating after every string attributes an error to its row and rejects a huge file early.
        Ok(Graph::new(self.ends.clone(), Penalty::NONE).map(drop)?)
    }

    /// Returns the index of the coin called `name`, and adds the coin if it is new.
    fn register_coin(&mut self, name: &str) -> Result<u8, Error> {
        match self.coins.iter().position(|coin| coin == name) {
            Some(number) => Ok(number as u8),
            None if name == GROUND => Ok(Graph::GROUND),
            None if self.coins.len() < Graph::MAX_COINS => {
                self.coins.push(name.to_owned());
                Ok(self.coins.len() as u8 - 1)
            }
            None => Err(Error::new(format!(
                "a graph has at most {} coins",
                Graph::MAX_COINS
            ))),
        }
    }
}

fn parse_coin_name(text: &str) -> Result<String, Error> {
    let is_name = |word: &str| {
        word.chars().count() <= MAX_NAME_CHARS
            && word.chars().all(|c| c.is_alphanumeric() || c == '_')
    };
    match split_words(text).take(2).collect::<Vec<_>>()[..] {
        [word] if is_name(word) => Ok(word.to_lowercase()),
        _ => Err(Error::from_expected(
            &format!("ground, or a coin's name of up to {MAX_NAME_CHARS} letters, digits and _"),
            text,
        )),
    }
}
