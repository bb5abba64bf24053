//! Reads the POSITION argument, which is text or a file in any notation.

use std::fs::File;
use std::io::{self, Read};
use std::path::Path;

use anyhow::{Context, Result, anyhow};
use boxbase_game::{Board, Game};
use boxbase_notation::{self as notation, ErrorKind, Format, Naming, Record};
use boxbase_play::Numbering;
use clap::builder::{PossibleValuesParser, TypedValueParser};

/// The position argument and its options, for `#[command(flatten)]`.
#[derive(clap::Args)]
pub struct Input {
    /// Text such as 4x4, 2x3/0,3,9 or 1x1:1110, or a file in any supported notation (- is standard input)
    #[arg(value_hint = clap::ValueHint::FilePath)]
    pub position: String,
    #[command(flatten)]
    pub notation: Notation,
}

impl Input {
    pub fn read(&self) -> Result<Record> {
        self.notation.read(&self.position)
    }
}

/// The options for reading a position, for a command whose argument is optional or has another name.
#[derive(Default, clap::Args)]
pub struct Notation {
    /// The notation [default: recognised by content]
    #[arg(long, ignore_case = true, value_parser = build_format_parser())]
    format: Option<Format>,
    /// Rows and columns of boxes, for moves or digits that do not give them
    #[arg(long, value_name = "RxC")]
    board: Option<Board>,
    /// The numbering of the input's digits and line numbers, which a command with `--numbering` sets.
    #[arg(skip)]
    pub numbering: Numbering,
}

fn build_format_parser() -> impl TypedValueParser<Value = Format> {
    PossibleValuesParser::new(Format::ALL.map(Format::name)).try_map(|name| name.parse::<Format>())
}

impl Notation {
    /// Reads the file called `argument`, or else `argument` itself.
    pub fn read(&self, argument: &str) -> Result<Record> {
        let input = InputText::new(argument)?;
        self.parse(&input.text)
            .map_err(|error| input.add_context(error))
    }

    /// Like [`Notation::read`], for a text of any number of games.
    pub fn read_all(&self, argument: &str) -> Result<Vec<Result<Record>>> {
        let input = InputText::new(argument)?;
        if self.numbering != Numbering::Standard {
            let read_game =
                |text: &String| self.parse(text).map_err(|error| input.add_context(error));
            return Ok(split_numbered_games(&input.text)
                .iter()
                .map(read_game)
                .collect());
        }
        let records = notation::read_all(&input.text, self.format, self.board);
        Ok(records
            .map(|record| record.map_err(|error| input.add_context(add_advice(&error))))
            .collect())
    }

    pub fn parse(&self, text: &str) -> Result<Record> {
        if self.numbering != Numbering::Standard {
            return Ok(self
                .numbering
                .read_game(&split_numbered_games(text).join(" "), self.board)?
                .into());
        }
        notation::read_with_board(text, self.format, self.board).map_err(|error| add_advice(&error))
    }
}

/// Splits a text with line numbers before each row that has a board size, and drops its comments.
fn split_numbered_games(text: &str) -> Vec<String> {
    let mut games = vec![String::new()];
    for row in text
        .split(['\n', '\r'])
        .map(str::trim)
        .filter(|row| !row.starts_with('#'))
    {
        match games.last_mut() {
            Some(game) if game.trim().is_empty() || !row.contains(['x', 'X', '×']) => {
                *game += &format!(" {row}")
            }
            _ => games.push(row.to_owned()),
        }
    }
    games
}

/// The option that selects the naming of moves in the output.
#[derive(Default, clap::Args)]
pub struct MoveNames {
    /// How to name moves and count turns [default: as the input does]
    #[arg(long = "notation", value_name = "NAME", ignore_case = true, value_parser = build_naming_parser())]
    naming: Option<Naming>,
}

impl MoveNames {
    pub fn apply(&self, record: Record) -> Record {
        Record {
            naming: self.naming.unwrap_or(record.naming),
            ..record
        }
    }
}

fn build_naming_parser() -> impl TypedValueParser<Value = Naming> {
    PossibleValuesParser::new(Naming::ALL.map(Naming::name)).try_map(|name| name.parse::<Naming>())
}

/// The option that truncates a game.
#[derive(Default, clap::Args)]
pub struct Stop {
    /// Stop after this move of the game, or this turn if its notation counts turns (0 is the start)
    #[arg(long, value_name = "N")]
    at: Option<usize>,
}

impl Stop {
    pub fn apply(&self, record: Record) -> Result<Record> {
        match self.at {
            Some(number) => Ok(record.truncate_after(number)?),
            None => Ok(record),
        }
    }
}

/// Appends to `error` the option or command that resolves it.
fn add_advice(error: &notation::Error) -> anyhow::Error {
    match error.kind() {
        ErrorKind::MissingSize | ErrorKind::AmbiguousSize { .. } => {
            anyhow!("{error}, or use --board")
        }
        ErrorKind::AmbiguousFormat {
            formats: [first, second],
            ..
        } => {
            anyhow!("{error}; choose with --format {first} or --format {second}, or give --board")
        }
        ErrorKind::SeveralGames => {
            anyhow!("{error}; `boxbase review` and `boxbase query --batch` read many")
        }
        ErrorKind::SeveralBoards { .. } => anyhow!("{error}, which `boxbase coins` solves"),
        _ => error.clone().into(),
    }
}

/// The text of an argument, or of the file that it names.
struct InputText<'a> {
    argument: &'a Path,
    text: String,
    is_file: bool,
}

impl<'a> InputText<'a> {
    /// Reads `argument`. Valid position text such as `4x4` is never treated as a file name, so that file must
    /// be given as `./4x4`.
    fn new(argument: &'a str) -> Result<Self> {
        let path = Path::new(argument);
        let is_file = argument == "-" || path.exists() && argument.parse::<Game>().is_err();
        let text = if is_file {
            read_text(path)?
        } else {
            argument.to_owned()
        };
        Ok(Self {
            argument: path,
            text,
            is_file,
        })
    }

    fn add_context(&self, error: anyhow::Error) -> anyhow::Error {
        if self.is_file {
            error.context(format_path(self.argument))
        } else if has_file_extension(self.argument) {
            anyhow!("{}: no such file", self.argument.display())
        } else {
            error
        }
    }
}

fn has_file_extension(path: &Path) -> bool {
    let extension = path.extension().and_then(|extension| extension.to_str());
    extension.is_some_and(|extension| extension.bytes().all(|letter| letter.is_ascii_alphabetic()))
}

/// Formats `path` for a message, with `-` as "standard input".
pub fn format_path(path: &Path) -> String {
    if path == Path::new("-") {
        "standard input".to_owned()
    } else {
        path.display().to_string()
    }
}

/// Opens a file, or standard input for `-`.
pub fn open(path: &Path) -> Result<Box<dyn Read + Send>> {
    if path == Path::new("-") {
        return Ok(Box::new(io::stdin()));
    }
    Ok(Box::new(
        File::open(path).with_context(|| format_path(path))?,
    ))
}

/// Reads the text of a file, or of standard input for `-`.
pub fn read_text(path: &Path) -> Result<String> {
    notation::read_text(open(path)?).with_context(|| format_path(path))
}
