//! Writes the zstd frame of a typical tile without calling zstd, whose setup for each frame costs
//! about half as much as the coding. The bytes are identical to zstd's, which a test checks.
//!
//! With the parameters of [`super::entropy`], a frame is a two-byte header and one block for each
//! [`BLOCK_BYTES`] of input. A typical block has only literals, coded with the dictionary's Huffman
//! table. RFC 8878 specifies the format.

use std::sync::OnceLock;

use fearless_simd::{Level, dispatch};

/// The input size of every block but the last.
pub(super) const BLOCK_BYTES: usize = 1 << 10;
/// zstd does not compress a smaller block.
const MIN_BLOCK_BYTES: usize = 7;
/// zstd tries run-length coding for a block after the first that compresses to fewer bytes.
const RUN_LENGTH_THRESHOLD: usize = 25;
/// The block type of a compressed block.
const COMPRESSED_BLOCK: usize = 2;
/// The type of a literals section that reuses the previous Huffman table.
const TREELESS_LITERALS: usize = 3;
const MAX_CODE_BITS: usize = 11;
/// A power of two above the size of the longest frame.
const FRAME_CAPACITY: usize = 1 << 13;

/// The length in bits of each byte's code in each dictionary, as hexadecimal digits.
const CODE_LENGTHS: [&[u8; 256]; 4] = [
    b"bbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbb\
      bbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbabbbbbbbbbbbbba647bbbbbb\
      bbbbbba414abbbbbbbbbbbb735abbbbbbbbbbbbb9abbbbbbbbbbbbbbbbbbbbbb\
      bbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbb",
    b"bbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbb\
      bbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbb988bbbbbbbbbbbbb8546abbbbb\
      bbbbbb84148bbbbbbbbbbba6458bbbbbbbbbbbba789bbbbbbbbbbbbbbbbbbbbb\
      bbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbb",
    b"bbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbb\
      bbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbb988abbbbbbbbbbbb8546abbbbb\
      bbbbba84148abbbbbbbbbb96458bbbbbbbbbbbb9889bbbbbbbbbbbbbabbbbbbb\
      bbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbb",
    b"bbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbb\
      bbbbbbbbabbbbbbbbbbbb9998abbbbbbbbbbb97768abbbbbbbbbb974468abbbb\
      bbbba8642468abbbbbbbba863479bbbbbbbbbba86679bbbbbbbbbbb98999bbbb\
      bbbbbbbbaabbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbb",
];

/// A sequence of bits, aligned to the top of the word. The low byte holds its length.
type Code = u64;

/// The Huffman codes of one dictionary.
struct CodeTable {
    bytes: [Code; 256],
    /// The code of the second byte followed by that of the first, for each little-endian pair.
    pairs: Box<[Code; 1 << 16]>,
}

impl CodeTable {
    fn for_dictionary(index: usize) -> &'static Self {
        static TABLES: [OnceLock<CodeTable>; CODE_LENGTHS.len()] = [const { OnceLock::new() }; _];
        TABLES[index].get_or_init(|| Self::new(CODE_LENGTHS[index]))
    }

    /// Assigns the canonical codes, which ascend from the longest to the shortest and then by byte.
    fn new(length_digits: &[u8; 256]) -> Self {
        let mut bytes = [0; 256];
        let mut next_code = 0;
        for length in (1..=MAX_CODE_BITS as u32).rev() {
            for (code, &digit) in bytes.iter_mut().zip(length_digits) {
                if char::from(digit).to_digit(16) == Some(length) {
                    *code = next_code << (Code::BITS - length) | Code::from(length);
                    next_code += 1;
                }
            }
            next_code /= 2;
        }
        let pairs = Vec::from_fn(1 << 16, |pair| {
            let [first, second] = [bytes[pair % 256], bytes[pair / 256]];
            ((second & !0xFF) >> (first & 0xFF)) + first + (second & 0xFF)
        });
        Self {
            bytes,
            pairs: pairs.try_into().expect("each pair has a code"),
        }
    }
}

/// Encodes frames into a reusable buffer.
pub(super) struct FrameEncoder {
    simd_level: Level,
    /// The extra bytes let a whole word be stored at any position.
    buffer: Box<FrameBuffer>,
}

type FrameBuffer = [u8; FRAME_CAPACITY + size_of::<u64>()];

impl FrameEncoder {
    pub fn new(simd_level: Level) -> Self {
        Self {
            simd_level,
            buffer: Box::new([0; _]),
        }
    }

    /// Returns the frame of `input`, which has 1 to 4096 bytes. Returns `None` if zstd might give
    /// some block another type, because it is tiny, incompressible or constant.
    pub fn encode_frame(&mut self, dictionary_index: usize, input: &[u8]) -> Option<&[u8]> {
        let table = CodeTable::for_dictionary(dictionary_index);
        let buffer = &mut *self.buffer;
        // The header has no flags, and the smallest window of at least 1 KiB that holds the input.
        let window_exponent = input.len().div_ceil(1 << 10).next_power_of_two().ilog2();
        buffer[..2].copy_from_slice(&[0, (window_exponent as u8) << 3]);
        let mut position = 2;
        for (index, block) in input.chunks(BLOCK_BYTES).enumerate() {
            let content_start = position + 3;
            // The dispatch enables the shift instructions of BMI2.
            let end = dispatch!(self.simd_level, _simd => write_block_content(table, block, buffer, content_start));
            let content_size = end - content_start;
            let min_gain = (block.len() >> 6) + 2;
            if block.len() < MIN_BLOCK_BYTES
                || content_size + min_gain >= block.len()
                || (index > 0 && content_size < RUN_LENGTH_THRESHOLD)
            {
                return None;
            }
            let is_last = (index + 1) * BLOCK_BYTES >= input.len();
            let header = usize::from(is_last) | COMPRESSED_BLOCK << 1 | content_size << 3;
            write_integer(&mut buffer[position..content_start], header);
            position = end;
        }
        Some(&buffer[..position])
    }
}

/// Fills `field` with the low bytes of `value`, in little-endian order.
#[inline(always)]
fn write_integer(field: &mut [u8], value: usize) {
    field.copy_from_slice(&value.to_le_bytes()[..field.len()]);
}

/// Writes the literals section and the empty sequences section of `block` at `start`, and returns
/// their end. A full block has four streams, and any other has one.
#[inline(always)]
fn write_block_content(
    table: &CodeTable,
    block: &[u8],
    buffer: &mut FrameBuffer,
    start: usize,
) -> usize {
    let header = TREELESS_LITERALS | block.len() << 4;
    let mut end;
    if block.len() < BLOCK_BYTES {
        end = write_stream(table, block, buffer, start + 3);
        write_integer(&mut buffer[start..][..3], header | (end - start - 3) << 14);
    } else {
        const FOUR_STREAMS_FORMAT: usize = 2 << 2;
        let jump_table = start + 4;
        end = jump_table + 3 * 2;
        for (index, segment) in block.chunks(BLOCK_BYTES / 4).enumerate() {
            let stream_start = end;
            end = write_stream(table, segment, buffer, stream_start);
            if index < 3 {
                write_integer(
                    &mut buffer[jump_table + 2 * index..][..2],
                    end - stream_start,
                );
            }
        }
        write_integer(
            &mut buffer[start..][..4],
            header | FOUR_STREAMS_FORMAT | (end - jump_table) << 18,
        );
    }
    buffer[end] = 0;
    end + 1
}

/// Writes the codes of `input`, last byte first, as a bit stream at `start`. Returns its end.
#[inline(always)]
fn write_stream(table: &CodeTable, input: &[u8], buffer: &mut FrameBuffer, start: usize) -> usize {
    let mut writer = BitWriter {
        buffer,
        position: start,
        bits: 0,
        bit_count: 0,
    };
    let (words, remainder) = input.as_chunks::<8>();
    for &byte in remainder.iter().rev() {
        writer.push_code(table.bytes[usize::from(byte)]);
        writer.flush_bytes();
    }
    for word in words.iter().rev() {
        let get_code =
            |pair: usize| table.pairs[usize::from(u16::from_le_bytes(word.as_chunks().0[pair]))];
        let codes = [get_code(3), get_code(2), get_code(1), get_code(0)];
        let total = codes[0]
            .wrapping_add(codes[1])
            .wrapping_add(codes[2])
            .wrapping_add(codes[3]);
        writer.push_code(codes[0]);
        writer.push_code(codes[1]);
        if total as u8 > BitWriter::MAX_PUSHED_BITS {
            writer.flush_bytes();
        }
        writer.push_code(codes[2]);
        writer.push_code(codes[3]);
        writer.flush_bytes();
    }
    // A single set bit marks the end of the stream.
    writer.push_code(1 << (Code::BITS - 1) | 1);
    writer.flush_bytes();
    writer.position + usize::from(writer.bit_count > 0)
}

/// Packs codes into bytes, starting at the least significant bit.
struct BitWriter<'a> {
    buffer: &'a mut FrameBuffer,
    position: usize,
    /// The pending bits, at the top of the word. The length bytes of codes pollute the bottom.
    bits: u64,
    /// The low byte is the number of pending bits. The other bytes are arbitrary before a flush.
    bit_count: u64,
}

impl BitWriter<'_> {
    /// The number of bits that fit between the seven that a flush may leave and the length byte.
    const MAX_PUSHED_BITS: u8 = 64 - 7 - 8;

    #[inline(always)]
    fn push_code(&mut self, code: Code) {
        self.bits = self.bits.wrapping_shr(code as u32) | code;
        self.bit_count = self.bit_count.wrapping_add(code);
    }

    /// Stores all pending bits, of which there is at least one, and advances past the whole bytes.
    #[inline(always)]
    fn flush_bytes(&mut self) {
        let bit_count = u32::from(self.bit_count as u8);
        let word = self.bits.wrapping_shr(bit_count.wrapping_neg());
        self.buffer[self.position % FRAME_CAPACITY..][..8].copy_from_slice(&word.to_le_bytes());
        self.position += bit_count as usize / 8;
        self.bit_count = u64::from(bit_count % 8);
    }
}
