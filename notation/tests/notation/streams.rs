//! Tests of decoding bytes to text and lines.

use std::assert_matches;
use std::io::{self, Read};

use boxbase_notation::{self as notation, LineError, Lines, MAX_BYTES, MAX_LINE_BYTES};

/// Returns one byte per read, and fails with `WouldBlock` where a pipe would block.
struct OneByteReader<'a>(&'a [u8]);

impl Read for OneByteReader<'_> {
    fn read(&mut self, output: &mut [u8]) -> io::Result<usize> {
        if self.0.is_empty() {
            Err(io::ErrorKind::WouldBlock.into())
        } else {
            self.0.read(&mut output[..1])
        }
    }
}

#[test]
fn every_encoding_gives_the_same_lines_without_waiting_for_more() {
    let text = "5\n红\r\n\rx\r";
    let with_byte_order_mark = format!("\u{feff}{text}");
    let utf16 = |to_bytes: fn(u16) -> [u8; 2]| {
        with_byte_order_mark
            .encode_utf16()
            .flat_map(to_bytes)
            .collect::<Vec<u8>>()
    };
    for bytes in [
        text.into(),
        with_byte_order_mark.clone().into(),
        utf16(u16::to_le_bytes),
        utf16(u16::to_be_bytes),
    ] {
        assert_eq!(notation::read_text(&bytes[..]).unwrap(), text);
        let mut lines = Lines::new(OneByteReader(&bytes));
        assert_eq!(
            [(); 4].map(|()| lines.read().unwrap().unwrap()),
            ["5", "红", "", "x"]
        );
    }
    assert_eq!(
        Lines::new(OneByteReader(b"5\n")).read().unwrap().as_deref(),
        Some("5")
    );
}

#[test]
fn an_unterminated_last_line_is_read_but_not_reported_as_buffered() {
    let mut lines = Lines::new(&b"a\r\n \r\nb"[..]);
    assert_eq!(lines.read_nonblank().unwrap().as_deref(), Some("a"));
    assert!(!lines.has_nonblank_line());
    assert_eq!(
        [(); 2].map(|()| lines.read_nonblank().unwrap()),
        [Some("b".into()), None]
    );
    let mut lines = Lines::new(&b"a\r\n"[..]);
    assert_eq!(
        [(); 2].map(|()| lines.read().unwrap()),
        [Some("a".into()), None]
    );
}

#[test]
fn limits_are_enforced_on_an_infinite_stream() {
    let text = format!(
        "{}\n{}\nnext",
        "x".repeat(MAX_LINE_BYTES),
        "x".repeat(2 * MAX_LINE_BYTES)
    );
    let mut lines = Lines::new(text.as_bytes());
    assert_eq!(lines.read().unwrap().unwrap().len(), MAX_LINE_BYTES);
    assert_matches!(lines.read(), Err(LineError::TooLong { number: 2 }));
    assert_eq!(lines.read().unwrap().as_deref(), Some("next"));
    assert!(Lines::new(io::repeat(b'x')).read().is_err());
    assert!(
        notation::read_text(io::repeat(b'x'))
            .unwrap_err()
            .to_string()
            .contains(&(MAX_BYTES >> 20).to_string())
    );
}
