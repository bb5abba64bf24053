//! Lists the blocks that each block reads. Threads and cluster workers both follow this graph.

use std::cmp::Reverse;

use boxbase_formats::index::{Block, Group, Layout};
use serde::{Deserialize, Serialize};

use super::crossings::CrossingSet;
use super::moves::LayerMoves;

/// How a block reads another, in ascending order of the benefit of having that block in memory.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub enum AccessPattern {
    /// Under a third of the tiles are read.
    Sparse,
    /// At least a third of the tiles are read, each as a whole.
    Tiles,
    /// At least a third of the tiles are read by a crossing, which picks single rows.
    Rows,
}

/// A block that another block reads.
#[derive(Clone, Copy, Serialize, Deserialize)]
pub struct BlockSource {
    /// The index of the block that is read.
    pub block: usize,
    /// The most demanding way in which it is read.
    pub access: AccessPattern,
}

/// A layer, and the number of its groups that contain sources.
#[derive(Clone, Copy)]
struct SourceLayer {
    layer: u32,
    group_count: usize,
}

/// The source layers of a layer's inner moves, followed by those of each of its legs.
pub struct DependencySummary(Vec<Vec<SourceLayer>>);

impl DependencySummary {
    pub fn new(moves: &LayerMoves) -> Self {
        let list_layers = |groups: &[Group]| {
            let runs = groups.chunk_by(|a, b| a.layer == b.layer);
            runs.map(|run| SourceLayer {
                layer: run[0].layer,
                group_count: run.len(),
            })
            .collect()
        };
        Self(moves.source_groups().map(list_layers).collect())
    }

    /// The maximum number of source groups of the inner moves or of any one leg.
    pub fn max_group_count(&self) -> usize {
        self.0
            .iter()
            .map(|layers| layers.iter().map(|layer| layer.group_count).sum())
            .max()
            .unwrap_or(0)
    }
}

/// Lists the blocks that `block` reads, in ascending order. `summaries` is indexed by layer, and
/// `crossing_set` is that of the block's cut.
pub fn list_block_sources(
    layout: &Layout,
    block: &Block,
    summaries: &[DependencySummary],
    crossing_set: &CrossingSet,
) -> Vec<BlockSource> {
    let mut sources = Vec::new();
    let mut add_sources =
        |column_layers: &[SourceLayer], row_layers: &[SourceLayer], dense_access| {
            for columns in column_layers {
                for rows in row_layers {
                    let tile_count = layout.get_layer(columns.layer).group_count()
                        * layout.get_layer(rows.layer).group_count();
                    let is_sparse = 3 * columns.group_count * rows.group_count < tile_count;
                    sources.push(BlockSource {
                        block: layout.get_block_of_layers(columns.layer, rows.layer).0,
                        access: if is_sparse {
                            AccessPattern::Sparse
                        } else {
                            dense_access
                        },
                    });
                }
            }
        };
    let select_whole = |layer| {
        [SourceLayer {
            layer,
            group_count: layout.get_layer(layer).group_count(),
        }]
    };
    let column_sources = &summaries[block.column_layer as usize].0;
    let row_sources = &summaries[block.row_layer as usize].0;
    add_sources(
        &column_sources[0],
        &select_whole(block.row_layer),
        AccessPattern::Tiles,
    );
    add_sources(
        &select_whole(block.column_layer),
        &row_sources[0],
        AccessPattern::Tiles,
    );
    for crossing in &crossing_set.crossings {
        add_sources(
            &column_sources[1 + crossing.legs[0]],
            &row_sources[1 + crossing.legs[1]],
            AccessPattern::Rows,
        );
    }
    sources.sort_unstable_by_key(|source| (source.block, Reverse(source.access)));
    sources.dedup_by_key(|source| source.block);
    sources
}
