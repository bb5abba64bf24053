//! Seeded random number generators, and the stable hash of a position.

use std::hash::{BuildHasher, RandomState};
use std::time::SystemTime;

use boxbase_game::Position;
use rand::SeedableRng;
use rand_chacha::ChaCha8Rng;

/// Applies the finaliser of SplitMix64, which maps 0 to 0.
pub fn mix_bits(bits: u64) -> u64 {
    let bits = (bits ^ bits >> 30).wrapping_mul(0xbf58_476d_1ce4_e5b9);
    let bits = (bits ^ bits >> 27).wrapping_mul(0x94d0_49bb_1331_11eb);
    bits ^ bits >> 31
}

/// Hashes the board and its open lines. Train and test splits depend on this hash, so it must never change.
pub fn hash_position(position: &Position) -> u64 {
    let size = position.board().rows() << 24 | position.board().columns() << 16;
    position
        .moves()
        .map(|line| mix_bits((size | line.index()) as u64))
        .fold(0, u64::wrapping_add)
}

/// Creates the generator for `stream`, one of the independent streams of `seed`.
pub fn create_generator(seed: u64, stream: u64) -> ChaCha8Rng {
    let mut rng = ChaCha8Rng::seed_from_u64(seed);
    rng.set_stream(stream);
    rng
}

/// Generates a random seed of 48 bits, which every JSON parser represents exactly.
pub fn generate_seed() -> u64 {
    RandomState::new().hash_one((SystemTime::now(), std::process::id())) >> 16
}
