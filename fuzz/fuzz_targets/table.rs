//! Opens each input as a table, with checksums turned off, and probes it. Nothing may panic.
//!
//! ```sh
//! mkdir -p fuzz/corpus/table
//! cargo fuzz run --sanitizer none table fuzz/corpus/table data/tables -- -max_total_time=600 -rss_limit_mb=1024
//! ```

#![no_main]

use boxbase_formats::index::Lookup;
use boxbase_formats::table::{InMemory, StripReader, Table, TileDecoder};
use fearless_simd::{Level, dispatch};

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let Ok(table) = Table::from_bytes("input".as_ref(), bytes.to_vec()) else {
        return;
    };
    let _ = (table.check(), table.index().cell_count());

    let root = table.index().root;
    let positions = root.moves().scan(root, |position, line| {
        Some(std::mem::replace(position, position.with_line_drawn(line)))
    });
    let step = if table.index().depth().is_some() {
        1
    } else {
        1 + root.open_lines().len() / 8
    };
    for position in positions.step_by(step) {
        drop(table.value(&position));
    }

    // A build reads whole tiles, where a probe reads one cell.
    let mut decoder = TileDecoder::default();
    let mut cells = [[0; 64]; 64];
    for number in 0..table.index().layout.strip_count().min(16) {
        let Ok(Some(record)) = table.read_strip_record(number) else {
            return;
        };
        let strip = StripReader {
            storage: &InMemory(record),
            checksum_seed: table.checksum_seed(),
            number,
            offset: 0,
        };
        if strip.decode_tile(0, &mut decoder).is_ok() {
            dispatch!(Level::new(), simd => decoder.expand(simd, &mut cells));
        }
    }
});
