//! The buffers that each thread reuses from job to job.

use boxbase_formats::table::Tile;

use crate::backend::packed::nibbles::PackedRow;
use crate::backend::packed::pool::AlignedBuffer;
use crate::backend::{SimdLevel, StripDecoder, StripEncoder};
use crate::error::Error;

/// Owns one thread's buffers.
pub struct ScratchBuffers {
    tiles: AlignedBuffer,
    max_group_count: usize,
    high_rows: Vec<PackedRow>,
    decoder: StripDecoder,
    encoder: Option<StripEncoder>,
}

/// Borrows the parts of [`ScratchBuffers`] separately.
pub struct Scratch<'a> {
    pub tiles: WorkingTiles<'a>,
    /// The buffer in which a strip's builder collects high planes.
    pub high_rows: &'a mut Vec<PackedRow>,
    pub decoder: &'a mut StripDecoder,
    /// Created on first use, which a solve in memory never reaches.
    pub encoder: &'a mut Option<StripEncoder>,
}

/// The unpacked tiles in which a strip is computed.
pub struct WorkingTiles<'a> {
    /// The mover's best points so far, for a whole layer. It is all zeros between strips.
    pub best: &'a mut [Tile],
    /// The cells that the inner moves lead to.
    pub sources: &'a mut [Tile],
    pub temporary: &'a mut Tile,
}

impl ScratchBuffers {
    /// Returns the most bytes that the buffers take, apart from the encoder and the decoder.
    pub fn compute_bytes(max_group_count: usize) -> u64 {
        let high_plane_tiles = max_group_count.div_ceil(2);
        ((count_working_tiles(max_group_count) + high_plane_tiles) * size_of::<Tile>()) as u64
    }

    /// Allocates buffers for layers of up to `max_group_count` groups.
    pub fn new(max_group_count: usize, simd_level: SimdLevel) -> Result<Self, Error> {
        Ok(Self {
            tiles: AlignedBuffer::new(count_working_tiles(max_group_count) * size_of::<Tile>())?,
            max_group_count,
            high_rows: Vec::new(),
            decoder: StripDecoder::new(simd_level),
            encoder: None,
        })
    }

    pub fn as_scratch(&mut self) -> Scratch<'_> {
        let tiles = self
            .tiles
            .as_mut_slice()
            .as_chunks_mut()
            .0
            .as_chunks_mut()
            .0;
        let (layers, temporary) = tiles.split_at_mut(2 * self.max_group_count);
        let (best, sources) = layers.split_at_mut(self.max_group_count);
        Scratch {
            tiles: WorkingTiles {
                best,
                sources,
                temporary: &mut temporary[0],
            },
            high_rows: &mut self.high_rows,
            decoder: &mut self.decoder,
            encoder: &mut self.encoder,
        }
    }
}

fn count_working_tiles(max_group_count: usize) -> usize {
    2 * max_group_count + 1
}
