//! Connected components and degrees of the coins of a graph.

use std::array;

use boxbase_game::Graph;

/// The connected components of the coins. Strings to the ground do not connect coins.
pub struct UnionFind {
    parents: [u8; 256],
}

impl UnionFind {
    pub fn new(strings: impl IntoIterator<Item = [u8; 2]>) -> Self {
        let mut groups = Self {
            parents: array::from_fn(|coin| coin as u8),
        };
        for ends in strings
            .into_iter()
            .filter(|ends| !ends.contains(&Graph::GROUND))
        {
            let [a, b] = ends.map(|coin| groups.find_root(coin));
            groups.parents[usize::from(a.max(b))] = a.min(b);
        }
        groups
    }

    /// Returns the lowest coin in the component of `coin`.
    pub fn find_root(&self, mut coin: u8) -> u8 {
        while self.parents[usize::from(coin)] != coin {
            coin = self.parents[usize::from(coin)];
        }
        coin
    }
}

/// Counts the ends of `strings` at each coin. The ground's count is 0.
pub fn count_degrees(strings: impl IntoIterator<Item = [u8; 2]>) -> [u16; 256] {
    let mut degrees = [0; 256];
    for end in strings.into_iter().flatten() {
        degrees[usize::from(end)] += 1;
    }
    degrees[usize::from(Graph::GROUND)] = 0;
    degrees
}
