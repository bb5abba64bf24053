//! Encodes strips as the records of a table, and decodes saved records to tiles.

use boxbase_formats::index::{TILE_SIDE, TileId};
use boxbase_formats::table::{
    ChecksumSeed, EncodingPurpose, StripWriter, Tile, TileDecoder, TileEncoder, TileRun,
};
use fearless_simd::dispatch;

use super::packed::{PackedStrip, StripGeometry};
use super::simd::SimdLevel;
use super::storage::StripStorage;
use crate::error::Error;
use crate::plan::Plan;

/// Encodes the strips of one plan. Each thread reuses its own encoder.
pub struct StripEncoder {
    simd_level: SimdLevel,
    checksum_seed: ChecksumSeed,
    tile_encoder: TileEncoder,
}

/// A tile that starts at a cache line.
#[repr(align(64))]
struct AlignedTile(Tile);

impl StripEncoder {
    /// Creates an encoder for records that will be saved in `storage`.
    pub fn new(plan: &Plan, simd_level: SimdLevel, storage: &dyn StripStorage) -> Self {
        Self {
            simd_level,
            checksum_seed: storage.checksum_seed(),
            tile_encoder: TileEncoder::new(simd_level.level, &plan.index.root),
        }
    }

    /// Returns the record of `strip`. `fill_tile` writes the cells of the tile with the given
    /// index, and may leave anything in the rows and columns that the strip does not use.
    ///
    /// # Errors
    /// If the compressor fails.
    pub fn encode_tiles(
        &mut self,
        plan: &Plan,
        strip: usize,
        mut fill_tile: impl FnMut(usize, &mut Tile),
    ) -> Result<Vec<u8>, Error> {
        let block = plan.layout().find_block(strip);
        let (height, width) = plan.layout().get_strip_shape(block, strip);
        // An opening table is encoded again from these records, so they are temporary too.
        let purpose = if plan.index.is_grade_stored(block.grade) && plan.index.depth().is_none() {
            EncodingPurpose::Table
        } else {
            EncodingPurpose::Temporary
        };
        let tile_count = height.div_ceil(TILE_SIDE);
        let mut writer = StripWriter::new(self.checksum_seed, strip, tile_count, purpose);
        let AlignedTile(tile) = &mut AlignedTile([[0; TILE_SIDE]; TILE_SIDE]);
        for index in 0..tile_count {
            fill_tile(index, tile);
            let rows = &tile[..TILE_SIDE.min(height - index * TILE_SIDE)];
            writer
                .push_tile(&mut self.tile_encoder, rows, width)
                .map_err(Error::System)?;
        }
        Ok(writer.finish())
    }

    /// Returns the record of `strip`, whose cells are in `packed`.
    ///
    /// # Errors
    /// If the compressor fails.
    pub fn encode_packed(
        &mut self,
        plan: &Plan,
        strip: usize,
        packed: &PackedStrip,
    ) -> Result<Vec<u8>, Error> {
        let geometry = StripGeometry::new(plan, strip);
        let simd_level = self.simd_level;
        self.encode_tiles(plan, strip, |index, tile| {
            packed.unpack_tile(simd_level, &geometry, index, tile);
        })
    }
}

/// Decodes saved tiles. Each thread reuses its own decoder.
pub struct StripDecoder {
    simd_level: SimdLevel,
    /// Created on first use, which a solve in memory never reaches.
    tile_decoder: Option<Box<TileDecoder>>,
}

impl StripDecoder {
    /// Creates a decoder. It allocates nothing until it is used.
    pub fn new(simd_level: SimdLevel) -> Self {
        Self {
            simd_level,
            tile_decoder: None,
        }
    }

    /// Verifies and decodes the tile with index `tile`, which is in a `run` from `storage`.
    ///
    /// # Errors
    /// If the tile is corrupt.
    pub fn decode_tile(
        &mut self,
        storage: &dyn StripStorage,
        run: &TileRun,
        tile: usize,
        output: &mut Tile,
    ) -> Result<(), Error> {
        let decoder = self.tile_decoder.get_or_insert_default();
        run.decode_tile(tile, decoder)
            .map_err(|fault| storage.to_corruption_error(run.strip, fault))?;
        dispatch!(self.simd_level.level, simd => decoder.expand(simd, output));
        Ok(())
    }

    /// Reads all of `strip` from `storage`, and calls `visit` with each tile in order.
    ///
    /// # Errors
    /// If the strip is missing or corrupt.
    pub fn read_strip(
        &mut self,
        plan: &Plan,
        storage: &dyn StripStorage,
        strip: usize,
        mut visit: impl FnMut(TileId, &Tile),
    ) -> Result<(), Error> {
        let layout = plan.layout();
        let tile_count = layout.count_tiles_in_strip(layout.find_block(strip), strip);
        let AlignedTile(cells) = &mut AlignedTile([[0; TILE_SIDE]; TILE_SIDE]);
        for start in (0..tile_count).step_by(TileRun::MAX_TILES) {
            let tiles = start..tile_count.min(start + TileRun::MAX_TILES);
            let run = storage.read_tiles(strip, tiles.clone())?;
            for index in tiles {
                self.decode_tile(storage, &run, index, cells)?;
                let tile = index as u32;
                visit(TileId { strip, tile }, cells);
            }
        }
        Ok(())
    }
}
