//! Loads the finished tiles that a job reads, from the block cache or from storage.

use std::collections::hash_map::Entry;

use boxbase_formats::index::{Group, Layout, TILE_SIDE, TileId, TileShape};
use boxbase_formats::table::{Tile, TileRun};
use foldhash::HashMap;

use super::reservation::PinnedBlocks;
use crate::backend::StripDecoder;
use crate::backend::cpu::context::Context;
use crate::backend::packed::nibbles::{self, PackedTile};
use crate::backend::packed::transpose::transpose_tile;
use crate::backend::packed::{TileStakes, count_classes};
use crate::backend::simd::prefetch_line;
use crate::error::Error;

/// A packed tile is prefetched this many tiles before it is unpacked.
const PREFETCH_DISTANCE: usize = 2;
/// Two needed tiles of a strip are read together if their indices differ by at most this.
const MAX_READ_GAP: u32 = 8;

/// Returns the index of the block that stores the layers `rows` and `lanes` of opposite halves, and
/// whether the block has `rows` as its rows.
pub fn find_block_of_layers(layout: &Layout, rows: u32, lanes: u32) -> (usize, bool) {
    if layout.get_layer(rows).half == 0 {
        layout.get_block_of_layers(rows, lanes)
    } else {
        let (block, is_transposed) = layout.get_block_of_layers(lanes, rows);
        (block, !is_transposed)
    }
}

/// Loads tiles for one job, which takes each group of a band of consecutive groups as its lanes.
pub struct TileLoader<'a> {
    context: Context<'a>,
    pinned: &'a PinnedBlocks,
    decoder: &'a mut StripDecoder,
    /// The index after the band's last group.
    band_end: usize,
    /// The tiles last read from a stored strip whose columns are the current lanes.
    upright_run: Option<TileRun>,
    /// For each stored strip that has the lanes in its rows, the tiles for the rest of the band.
    transposed_runs: HashMap<usize, TileRun>,
}

/// Where a tile is stored.
struct TileLocation<'a> {
    id: TileId,
    is_transposed: bool,
    /// `None` if the tile must be read from storage.
    packed: Option<PackedTile<'a>>,
}

impl<'a> TileLoader<'a> {
    pub fn new(
        context: Context<'a>,
        pinned: &'a PinnedBlocks,
        decoder: &'a mut StripDecoder,
        band_end: usize,
    ) -> Self {
        Self {
            context,
            pinned,
            decoder,
            band_end,
            upright_run: None,
            transposed_runs: HashMap::default(),
        }
    }

    /// Fills one of `outputs` for each of `row_groups`, with that group against the group `lanes`.
    pub fn load_tiles(
        &mut self,
        row_groups: &[Group],
        lanes: Group,
        outputs: &mut [Tile],
        temporary: &mut Tile,
    ) -> Result<(), Error> {
        let plan = self.context.plan;
        let simd_level = self.context.kernel.simd_level;
        let locations = self.locate_tiles(row_groups, lanes);
        let get_low_plane = |position: usize| {
            let packed = locations.get(position).and_then(|location| location.packed);
            packed.map_or(&[][..], |packed| packed.low)
        };
        for position in 0..PREFETCH_DISTANCE {
            for byte in get_low_plane(position)
                .as_flattened()
                .iter()
                .step_by(TILE_SIDE)
            {
                prefetch_line(byte);
            }
        }

        let lane_count = count_classes(plan.layout(), lanes);
        for (position, (&rows, output)) in row_groups.iter().zip(outputs).enumerate() {
            let location = &locations[position];
            let stakes = TileStakes::new(plan, rows, lanes);
            let next_plane = get_low_plane(position + PREFETCH_DISTANCE);
            let row_count = count_classes(plan.layout(), rows);
            match (location.packed, location.is_transposed) {
                (Some(packed), false) => {
                    nibbles::unpack(simd_level, packed, stakes, next_plane, output)
                }
                (Some(packed), true) => {
                    nibbles::unpack_transposed(
                        simd_level, packed, row_count, stakes, next_plane, output,
                    );
                }
                (None, false) => self.read_upright_tile(&locations[position..], output)?,
                (None, true) => {
                    self.read_transposed_tile(location.id, temporary)?;
                    let shape = TileShape {
                        height: lane_count,
                        width: row_count,
                    };
                    transpose_tile(simd_level, temporary, shape, output);
                }
            }
        }
        Ok(())
    }

    /// Locates all tiles before any is unpacked, so that the cache misses of the lookups overlap.
    fn locate_tiles(&self, row_groups: &[Group], lanes: Group) -> Vec<TileLocation<'a>> {
        let layout = self.context.plan.layout();
        let mut locations = Vec::with_capacity(row_groups.len());
        for groups in row_groups.chunk_by(|a, b| a.layer == b.layer) {
            let (block_index, _) = find_block_of_layers(layout, groups[0].layer, lanes.layer);
            let block = self.pinned.get_block(block_index);
            locations.extend(groups.iter().map(|&rows| {
                let (id, is_transposed) = layout.locate_tile(rows, lanes);
                let strip = block.and_then(|block| block.packed.get_strip(id.strip));
                TileLocation {
                    id,
                    is_transposed,
                    packed: strip.map(|strip| strip.get_tile(id.tile as usize)),
                }
            }));
        }
        locations
    }

    /// Decodes the first of `locations`. If it must be read, nearby later ones are read with it.
    fn read_upright_tile(
        &mut self,
        locations: &[TileLocation<'_>],
        output: &mut Tile,
    ) -> Result<(), Error> {
        let TileId { strip, tile } = locations[0].id;
        let tile = tile as usize;
        let storage = self.context.get_storage(strip)?;
        let run = match self.upright_run.take() {
            Some(run) if run.strip == strip && run.tiles.contains(&tile) => run,
            _ => storage.read_tiles(strip, tile..find_run_end(locations))?,
        };
        self.decoder
            .decode_tile(storage, self.upright_run.insert(run), tile, output)
    }

    /// Decodes the tile `id`. The first use of its strip reads the tiles for the rest of the band.
    fn read_transposed_tile(&mut self, id: TileId, output: &mut Tile) -> Result<(), Error> {
        let tile = id.tile as usize;
        let storage = self.context.get_storage(id.strip)?;
        let run = match self.transposed_runs.entry(id.strip) {
            Entry::Occupied(entry) => entry.into_mut(),
            Entry::Vacant(entry) => {
                let layout = self.context.plan.layout();
                let tile_count = layout.count_tiles_in_strip(layout.find_block(id.strip), id.strip);
                entry.insert(storage.read_tiles(id.strip, tile..self.band_end.min(tile_count))?)
            }
        };
        self.decoder.decode_tile(storage, run, tile, output)
    }
}

/// Returns the index after the last tile to read together with the first of `locations`.
fn find_run_end(locations: &[TileLocation<'_>]) -> usize {
    let first = locations[0].id;
    let mut last = first.tile;
    for TileLocation { id, .. } in &locations[1..] {
        let is_near =
            id.strip == first.strip && (last + 1..=last + MAX_READ_GAP).contains(&id.tile);
        if !is_near || (id.tile - first.tile) as usize >= TileRun::MAX_TILES {
            break;
        }
        last = id.tile;
    }
    last as usize + 1
}
