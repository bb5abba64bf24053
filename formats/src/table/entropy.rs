//! Compresses and decompresses the residuals of a tile with zstd.
//!
//! Residuals repeat only by chance, so only zstd's Huffman coder is useful. Building a Huffman table
//! takes longer than coding a tile, so the format has four dictionaries that contain only a table.
//! They were fitted to the tiles of 4x4, in ascending order of mean residual. Each has a code for
//! every byte, which costs 8% in size but lets zstd skip the histogram of a tile's bytes.

use std::io;
use std::sync::OnceLock;

use boxbase_game::Position;
use fearless_simd::Level;
use zstd_safe::{CCtx, CParameter, DCtx, DDict, DParameter, FrameFormat, ParamSwitch};

use super::huffman::{BLOCK_BYTES, FrameEncoder};

const DICTIONARIES: [&[u8]; 4] = [
    include_bytes!("dictionaries/0.zdict"),
    include_bytes!("dictionaries/1.zdict"),
    include_bytes!("dictionaries/2.zdict"),
    include_bytes!("dictionaries/3.zdict"),
];

/// The minimum mean residual magnitude, in 64ths, for each dictionary after the first.
const DICTIONARY_THRESHOLDS: [usize; 3] = [15, 22, 32];
/// The maximum mean residual magnitude, in 64ths, for which the last dictionary is a good fit.
const MAX_FITTED_MAGNITUDE: usize = 64;
/// The two zstd block sizes in bytes. With the first, zstd always uses the dictionary's Huffman
/// table. With the second, it also builds a table for the block and uses the better one.
const BLOCK_SIZES: [u32; 2] = [BLOCK_BYTES as u32, 1 << 12];

/// The destination of an encoded tile, which decides between speed and size.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum EncodingPurpose {
    /// The bytes become part of a table, so they must be reproducible and small.
    Table,
    /// The bytes go to a temporary file, so speed matters more than size.
    Temporary,
}

/// The properties of a tile's residuals that select how they are compressed.
#[derive(Clone, Copy)]
pub(super) struct ResidualStatistics {
    /// The mean magnitude of a residual, in 64ths.
    pub mean_magnitude: usize,
    /// Whether each residual takes a byte rather than four bits.
    pub is_wide: bool,
}

impl ResidualStatistics {
    /// The index of the dictionary that fits best.
    pub fn dictionary_index(self) -> u8 {
        DICTIONARY_THRESHOLDS
            .iter()
            .filter(|&&threshold| self.mean_magnitude >= threshold)
            .count() as u8
    }

    fn has_fitted_dictionary(self) -> bool {
        !self.is_wide && self.mean_magnitude <= MAX_FITTED_MAGNITUDE
    }
}

/// Compresses the residuals of the tiles below one root.
pub(super) struct Compressor {
    frame_encoder: FrameEncoder,
    /// Lazily created zstd contexts, indexed by block size and then by dictionary.
    contexts: [[Option<CCtx<'static>>; DICTIONARIES.len()]; BLOCK_SIZES.len()],
    /// Whether the root has as few coins for its grade as a nearly empty board.
    is_root_nearly_empty: bool,
}

impl Compressor {
    pub fn new(simd_level: Level, root: &Position) -> Self {
        Self {
            frame_encoder: FrameEncoder::new(simd_level),
            contexts: Default::default(),
            is_root_nearly_empty: 4 * root.boxes_left() <= 3 * root.grade(),
        }
    }

    /// Appends the zstd frame of `residuals` to `output`, which must have the spare capacity.
    ///
    /// The dictionaries fit a nearly empty board. Below a root with more coins for its grade, values
    /// vary so much that a tile's own Huffman table can give a third of the size, so zstd tries both.
    pub fn compress(
        &mut self,
        statistics: ResidualStatistics,
        purpose: EncodingPurpose,
        residuals: &[u8],
        output: &mut Vec<u8>,
    ) -> io::Result<()> {
        let uses_fixed_table = self.is_root_nearly_empty
            || (purpose == EncodingPurpose::Temporary && statistics.has_fitted_dictionary());
        let dictionary_index = usize::from(statistics.dictionary_index());
        if uses_fixed_table
            && let Some(frame) = self.frame_encoder.encode_frame(dictionary_index, residuals)
        {
            output.extend_from_slice(frame);
            return Ok(());
        }
        let size_index = usize::from(!uses_fixed_table);
        let context = match &mut self.contexts[size_index][dictionary_index] {
            Some(context) => context,
            vacant => vacant.insert(create_context(
                DICTIONARIES[dictionary_index],
                BLOCK_SIZES[size_index],
            )?),
        };
        let mut cursor = io::Cursor::new(output);
        cursor.set_position(cursor.get_ref().len() as u64);
        context
            .compress2(&mut cursor, residuals)
            .map_err(to_io_error)?;
        Ok(())
    }
}

fn create_context(dictionary: &[u8], block_size: u32) -> io::Result<CCtx<'static>> {
    let mut context = CCtx::create();
    let parameters = [
        // The lowest level almost entirely skips the search for matches.
        CParameter::CompressionLevel(zstd_safe::min_c_level()),
        CParameter::LiteralCompressionMode(ParamSwitch::Enable),
        CParameter::HashLog(6),
        CParameter::MaxBlockSize(block_size),
        CParameter::Format(FrameFormat::Magicless),
        CParameter::ContentSizeFlag(false),
        CParameter::DictIdFlag(false),
    ];
    for parameter in parameters {
        context.set_parameter(parameter).map_err(to_io_error)?;
    }
    context.load_dictionary(dictionary).map_err(to_io_error)?;
    Ok(context)
}

fn to_io_error(code: zstd_safe::ErrorCode) -> io::Error {
    io::Error::other(zstd_safe::get_error_name(code))
}

/// Decompresses the residuals of tiles.
#[derive(Default)]
pub(super) struct Decompressor(DCtx<'static>);

impl Decompressor {
    /// Decompresses `frame` into `output` and returns the number of bytes written, or `None` if
    /// `frame` is invalid or its content does not fit.
    pub fn decompress(
        &mut self,
        dictionary_index: u8,
        frame: &[u8],
        output: &mut [u8],
    ) -> Option<usize> {
        static PARSED_DICTIONARIES: [OnceLock<DDict<'static>>; DICTIONARIES.len()] =
            [const { OnceLock::new() }; _];
        let index = usize::from(dictionary_index);
        let dictionary = PARSED_DICTIONARIES
            .get(index)?
            .get_or_init(|| DDict::create(DICTIONARIES[index]));
        self.0
            .set_parameter(DParameter::Format(FrameFormat::Magicless))
            .ok()?;
        self.0
            .decompress_using_ddict(output, frame, dictionary)
            .ok()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Generates `length` bytes, of which about `noise_level / 256` are random and the rest are the
    /// byte with the shortest code.
    fn generate_input(length: usize, noise_level: u32) -> Vec<u8> {
        Vec::from_fn(length, |index| {
            let hash = ((index + 4099 * length) as u32)
                .wrapping_mul(0x9E37_79B9)
                .wrapping_pow(3);
            if hash >> 24 < noise_level {
                (hash >> 16) as u8
            } else {
                0x88
            }
        })
    }

    #[test]
    fn frame_encoder_gives_the_bytes_of_zstd() {
        let mut encoder = FrameEncoder::new(Level::new());
        for (index, dictionary) in DICTIONARIES.into_iter().enumerate() {
            let mut context = create_context(dictionary, BLOCK_SIZES[0]).unwrap();
            let mut frame_count = 0;
            for length in 1..=4096 {
                // The last level is near the point at which a block stops being compressible.
                for noise_level in [0, 30, 165] {
                    let input = generate_input(length, noise_level);
                    if let Some(frame) = encoder.encode_frame(index, &input) {
                        let mut expected = Vec::with_capacity(2 * length + 100);
                        context.compress2(&mut expected, &input).unwrap();
                        assert_eq!(
                            frame, expected,
                            "dictionary {index}, length {length}, noise level {noise_level}"
                        );
                        frame_count += 1;
                    }
                }
            }
            assert!(frame_count > 7000, "{frame_count}");
        }
    }
}
