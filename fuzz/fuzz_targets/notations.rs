//! Passes each input to every reader. None may panic, and a link to the game that was read must read back
//! equal.
//!
//! ```sh
//! mkdir -p fuzz/corpus/notations
//! cargo fuzz run --sanitizer none notations fuzz/corpus/notations fuzz/seeds/notations notation/tests/examples -- -max_total_time=600 -rss_limit_mb=1024
//! ```

#![no_main]

use boxbase_game::Board;
use boxbase_notation::{self as notation, Format};

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let text = notation::decode(bytes);
    let by_format = Format::ALL.map(|format| notation::read(&text, Some(format)));
    let on_board = notation::read_with_board(&text, None, Board::new(2, 3).ok());
    for result in notation::read_all(&text, None, None)
        .chain(by_format)
        .chain([on_board])
    {
        match result {
            Ok(record) => {
                let reread = notation::read(&notation::format_link(&record.game), None)
                    .expect("a link reads back");
                assert_eq!(reread.game, record.game);
            }
            Err(error) => {
                assert!(error.to_string().len() < 1_000);
                assert!(!error.to_string().contains(char::is_control));
            }
        }
    }
});
