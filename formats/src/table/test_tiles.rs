//! Generates tiles of every kind for the tests of the two cell codecs.

use std::array;

use super::vector::Tile;
use crate::index::{TILE_SIDE, TileShape};

/// Returns a pseudorandom byte that depends only on `seed`.
fn generate_noise(seed: usize) -> u8 {
    crc32fast::hash(&seed.pow(2).to_le_bytes()) as u8
}

/// Functions from a row and a column to a cell.
const PATTERNS: [fn(usize, usize) -> u8; 6] = [
    // Constant.
    |_, _| 9,
    // Low variance, as in an opening.
    |row, column| 10 + u8::from(generate_noise(row % 5 * TILE_SIDE + column) < 60),
    // A gradient.
    |row, column| (row / 4 + column / 8) as u8 + generate_noise(row * TILE_SIDE + column) % 3,
    // Values that wrap around zero.
    |row, column| (generate_noise(row * TILE_SIDE + column) % 5).wrapping_sub(2),
    // Residuals that need more than four bits.
    |row, column| if (row + column) % 17 == 0 { 200 } else { 3 },
    // Incompressible.
    |row, column| generate_noise(row * TILE_SIDE + column),
];

/// Generates each pattern in many shapes. The cells outside the shape are noise, which a codec
/// must ignore.
pub fn generate_tiles() -> impl Iterator<Item = (Tile, TileShape)> {
    let sides = [1, 2, 7, 33, 63, 64];
    let shapes = sides
        .into_iter()
        .flat_map(move |height| sides.map(|width| TileShape { height, width }));
    shapes.flat_map(|shape| {
        PATTERNS.map(|pattern| {
            let generate_cell = |row, column| {
                if row < shape.height && column < shape.width {
                    pattern(row, column)
                } else {
                    generate_noise(row + column)
                }
            };
            let tile = array::from_fn(|row| array::from_fn(|column| generate_cell(row, column)));
            (tile, shape)
        })
    })
}

/// Lists the cells of `tile` within `shape`, in row-major order.
pub fn list_cells(tile: &Tile, shape: TileShape) -> Vec<u8> {
    tile[..shape.height]
        .iter()
        .flat_map(|row| &row[..shape.width])
        .copied()
        .collect()
}
