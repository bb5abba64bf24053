//! Dots-and-Boxes as text: readers for what people paste or save, names for moves, drawings and links.
//!
//! ```
//! use boxbase_notation::{self as notation, Format};
//!
//! let record = notation::read("Look at http://www.trmph.com/dnb/board#2,b5b3a4 please", None)?;
//! assert_eq!(record.format, Format::Trmph);
//! assert_eq!(record.game.to_string(), "2x2/0,2,6");
//! assert_eq!(record.naming.format_line(record.game.board(), record.game.moves()[2]), "a4");
//! # Ok::<(), notation::Error>(())
//! ```

#![warn(missing_docs)]

mod caption;
mod cell;
mod championship;
mod coins;
mod dabble;
#[cfg(feature = "decode")]
mod decode;
mod dot_pairs;
mod drawing;
mod error;
mod format;
mod grid;
mod json;
#[cfg(feature = "decode")]
mod lines;
mod link;
mod link_reader;
mod little_golem;
mod medworth;
mod move_list;
mod moves;
mod name_lookup;
mod naming;
mod observation;
mod openspiel;
mod ownership;
mod paste;
mod read;
mod record;
mod rows;
mod sentence;
mod syntax;

pub use coins::{NamedGraph, read_coins};
#[cfg(feature = "decode")]
pub use decode::{DecodingReader, decode, read_text};
pub use drawing::{Drawing, Label};
pub use error::{Error, ErrorKind, sanitize_text};
pub use format::Format;
#[cfg(feature = "decode")]
pub use lines::{LineError, Lines, MAX_LINE_BYTES};
pub use link::{DEFAULT_EXPLORER_URL, format_explorer_link, format_link, format_trmph_link};
pub use name_lookup::UnknownName;
pub use naming::{Axes, Naming};
pub use observation::read_observation;
pub use read::{read, read_all, read_with_board};
pub use record::{Colour, Ending, Reason, Record};
pub use rows::{MAX_BYTES, MAX_GAMES};
