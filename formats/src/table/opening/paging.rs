//! Groups the tiles of each block into pages. Each page is coded and checksummed as one section.

use std::ops::Range;

use crate::index::{Block, Layout, TILE_SIDE, TileId};

/// The maximum number of cells in a page. Larger pages compress a little better but slow each probe.
const MAX_CELLS_PER_PAGE: usize = 2 * TILE_SIDE * TILE_SIDE;

/// The pages of one block, which hold its tiles in strip-major order.
struct BlockPages {
    block_index: usize,
    pages: Range<usize>,
    tiles_per_page: usize,
}

/// Numbers the cell pages of the stored blocks.
pub struct Paging(Vec<BlockPages>);

/// The location of a tile among the cell pages.
#[derive(Clone, Copy)]
pub struct TileLocation {
    pub page: usize,
    /// The index of the tile in its page.
    pub index_in_page: usize,
}

impl Paging {
    /// Assigns pages to the blocks from `lowest_grade` up.
    pub fn new(layout: &Layout, lowest_grade: usize) -> Self {
        let get_tile_side = |layer| TILE_SIDE.min(layout.get_layer(layer).class_count as usize);
        let mut blocks = Vec::new();
        let mut next_page = 0;
        for (block_index, block) in layout.blocks().iter().enumerate() {
            if block.grade < lowest_grade {
                continue;
            }
            let tiles_per_page = MAX_CELLS_PER_PAGE
                / (get_tile_side(block.column_layer) * get_tile_side(block.row_layer));
            let tile_count = count_tiles_in_first_strips(layout, block, block.strips.len());
            let pages = next_page..next_page + tile_count.div_ceil(tiles_per_page);
            next_page = pages.end;
            blocks.push(BlockPages {
                block_index,
                pages,
                tiles_per_page,
            });
        }
        Self(blocks)
    }

    pub fn page_count(&self) -> usize {
        self.0.last().map_or(0, |block| block.pages.end)
    }

    /// Returns the location of the tile `id`, or `None` if its block is not stored.
    pub fn locate_tile(&self, layout: &Layout, id: TileId) -> Option<TileLocation> {
        let block_index = layout.find_block_index(id.strip);
        let stored_index = self
            .0
            .binary_search_by_key(&block_index, |stored| stored.block_index)
            .ok()?;
        let stored = &self.0[stored_index];
        let block = &layout.blocks()[block_index];
        let tile = count_tiles_in_first_strips(layout, block, id.strip - block.strips.start)
            + id.tile as usize;
        Some(TileLocation {
            page: stored.pages.start + tile / stored.tiles_per_page,
            index_in_page: tile % stored.tiles_per_page,
        })
    }

    /// Lists the tiles of `page`, in coding order.
    pub fn list_tiles(&self, layout: &Layout, page: usize) -> Vec<TileId> {
        let stored = &self.0[self.0.partition_point(|stored| stored.pages.end <= page)];
        let block = &layout.blocks()[stored.block_index];
        let first_tile = (page - stored.pages.start) * stored.tiles_per_page;
        let tile_count = count_tiles_in_first_strips(layout, block, block.strips.len());
        let to_id = |tile: usize| {
            let strip = if block.is_triangular {
                ((8 * tile + 1).isqrt() - 1) / 2
            } else {
                tile / layout.get_layer(block.row_layer).group_count()
            };
            TileId {
                strip: block.strips.start + strip,
                tile: (tile - count_tiles_in_first_strips(layout, block, strip)) as u32,
            }
        };
        (first_tile..tile_count)
            .take(stored.tiles_per_page)
            .map(to_id)
            .collect()
    }
}

/// Counts the tiles in the first `strip_count` strips of `block`.
fn count_tiles_in_first_strips(layout: &Layout, block: &Block, strip_count: usize) -> usize {
    if block.is_triangular {
        strip_count * (strip_count + 1) / 2
    } else {
        strip_count * layout.get_layer(block.row_layer).group_count()
    }
}
