//! A *chain graph* is a quiet graph in which each chain is contracted to one *link*. Both searches run on it.
//!
//! Its vertices are the joints (coins with three or more strings) and the ground. An isolated loop keeps one
//! of its coins as a vertex.
//!
//! ```text
//!  ground - o - o - J - o - ground         ground --2-- J --1-- ground
//!                   |                                   |0
//!                ground                              ground
//! ```

use std::hash::{Hash, Hasher};

use boxbase_game::{Graph, Peeled};

use crate::union_find::{UnionFind, count_degrees};

const GROUND: u8 = Graph::GROUND;
/// The fewest coins in a long chain.
pub const MIN_LONG_CHAIN_COINS: u8 = 3;

/// A chain between two vertices. From the high byte to the low: unused, its number of coins, its lower end
/// and its higher end.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct Link(u32);

impl Link {
    fn new([a, b]: [u8; 2], coins: u8) -> Self {
        Self(u32::from_be_bytes([0, coins, a.min(b), a.max(b)]))
    }

    fn ends(self) -> [u8; 2] {
        [(self.0 >> 8) as u8, self.0 as u8]
    }

    pub fn coins(self) -> u8 {
        (self.0 >> 16) as u8
    }

    fn get_other_end(self, end: u8) -> u8 {
        self.ends()[0] ^ self.ends()[1] ^ end
    }
}

/// A quiet graph, as its links.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct ChainGraph(Vec<Link>);

impl Hash for ChainGraph {
    fn hash<H: Hasher>(&self, state: &mut H) {
        for link in &self.0 {
            state.write_u32(link.0);
        }
    }
}

impl ChainGraph {
    /// Returns the capturable coins of `graph`, and the chain graph that remains after they are taken.
    pub fn peel(graph: &Graph) -> Peeled<Self> {
        graph
            .peel()
            .map(|strings| Self::from_quiet_strings(&strings))
    }

    /// Contracts the chains of a graph in which no coin has exactly one string.
    fn from_quiet_strings(strings: &[[u8; 2]]) -> Self {
        let mut graph = Self(strings.iter().map(|&ends| Link::new(ends, 0)).collect());
        let degrees = count_degrees(strings.iter().copied());
        for coin in (0..GROUND).filter(|&coin| degrees[usize::from(coin)] == 2) {
            graph.contract(coin);
        }
        graph
    }

    pub fn links(&self) -> &[Link] {
        &self.0
    }

    pub fn coins(&self) -> i16 {
        let joints = count_degrees(self.0.iter().map(|link| link.ends()))
            .iter()
            .filter(|&&degree| degree > 0)
            .count();
        joints as i16
            + self
                .0
                .iter()
                .map(|link| i16::from(link.coins()))
                .sum::<i16>()
    }

    /// The index and link of each distinct move of a sorted graph, in ascending order of coins.
    pub fn moves(&self) -> impl Iterator<Item = (usize, Link)> {
        self.0
            .iter()
            .copied()
            .enumerate()
            .filter(|&(index, link)| index == 0 || self.0[index - 1] != link)
    }

    /// Opens the link at `index` in the way that gives the opponent the fewest options.
    pub fn open(&self, index: usize) -> Peeled<Self> {
        let mut rest = self.clone();
        let link = rest.0.swap_remove(index);
        let [a, b] = link.ends();
        let mut coins = link.coins();
        let mut declinable = (coins >= MIN_LONG_CHAIN_COINS).then_some(2);
        match (a == b && a != GROUND).then(|| rest.get_degree(a)) {
            // An isolated loop. One of two or three coins cannot be declined.
            Some(0) => {
                declinable = (coins >= MIN_LONG_CHAIN_COINS).then_some(4);
                coins += 1;
            }
            // A loop that is attached by one chain, its stem, which becomes capturable with it.
            Some(1) => {
                let stem = rest.remove_at(a);
                rest.contract(stem.get_other_end(a));
                declinable = Some(2);
                coins += 1 + stem.coins();
            }
            _ => {
                rest.contract(a);
                rest.contract(b);
            }
        }
        Peeled {
            quiet: rest,
            coins,
            declinable,
        }
    }

    fn get_degree(&self, coin: u8) -> u32 {
        self.0
            .iter()
            .map(|link| u32::from(link.ends()[0] == coin) + u32::from(link.ends()[1] == coin))
            .sum()
    }

    /// Removes a link that ends at `coin`. There must be one.
    fn remove_at(&mut self, coin: u8) -> Link {
        self.0.swap_remove(
            self.0
                .iter()
                .position(|link| link.ends().contains(&coin))
                .unwrap_or_default(),
        )
    }

    /// Merges the links at `coin` if it has exactly two.
    fn contract(&mut self, coin: u8) {
        if coin != GROUND && self.get_degree(coin) == 2 {
            let first = self.remove_at(coin);
            let joined = if first.get_other_end(coin) == coin {
                first
            } else {
                let other = self.remove_at(coin);
                Link::new(
                    [first.get_other_end(coin), other.get_other_end(coin)],
                    first.coins() + 1 + other.coins(),
                )
            };
            self.0.push(joined);
        }
    }

    /// Renumbers the joints by the hashes of their neighbourhoods, and sorts the links. Isomorphic graphs
    /// then usually compare equal, and share one hash table entry.
    pub fn canonicalize(mut self) -> Self {
        let hashes = self.hash_neighbourhoods();
        let mut numbers = [GROUND; 256];
        // One entry per joint: its hash as the sort key, and its current number in the low byte.
        let mut joints = Vec::with_capacity(2 * self.0.len());
        for end in self.0.iter().flat_map(|link| link.ends()) {
            if end != GROUND && std::mem::replace(&mut numbers[usize::from(end)], 0) == GROUND {
                joints.push(hashes[usize::from(end)] << 8 | u32::from(end));
            }
        }
        joints.sort_unstable();
        for (number, &joint) in joints.iter().enumerate() {
            numbers[usize::from(joint as u8)] = number as u8;
        }
        for link in &mut self.0 {
            *link = Link::new(
                link.ends().map(|end| numbers[usize::from(end)]),
                link.coins(),
            );
        }
        self.0.sort_unstable();
        self
    }

    /// For each joint, a hash of the links within two steps of it that does not depend on any numbering.
    #[inline]
    fn hash_neighbourhoods(&self) -> [u32; 256] {
        let mut hashes = [0_u32; 256];
        for _step in 0..2 {
            let previous_hashes = hashes;
            for link in &self.0 {
                let [a, b] = link.ends().map(usize::from);
                for (end, other) in [(a, b), (b, a)] {
                    let hash = (previous_hashes[other] ^ (u32::from(link.coins()) + 1))
                        .wrapping_mul(0x9e37_79b1);
                    hashes[end] = hashes[end].wrapping_add(hash ^ hash >> 15);
                }
            }
            hashes[usize::from(GROUND)] = 1 << 20;
        }
        hashes
    }

    /// Splits the graph into [canonical](Self::canonicalize) parts whose Nimstring values sum to its own.
    ///
    /// Opening a long chain is loony, so the chain stays until the end, and is equivalent to two long chains
    /// to the ground. A joint with two of those never becomes part of a short chain, so it is equivalent to
    /// the ground. Isolated short chains are `*1` each, and cancel in pairs.
    pub fn split_nimstring_parts(self) -> Vec<Self> {
        let long_ends = count_degrees(
            self.0
                .iter()
                .filter(|link| link.coins() >= MIN_LONG_CHAIN_COINS)
                .map(|link| link.ends()),
        );
        let mut links = Vec::with_capacity(self.0.len() + 8);
        let mut has_unpaired_chain = false;
        for link in self.0 {
            let ends = link.ends().map(|end| {
                if long_ends[usize::from(end)] > 1 {
                    GROUND
                } else {
                    end
                }
            });
            if link.coins() < MIN_LONG_CHAIN_COINS && ends == [GROUND; 2] {
                has_unpaired_chain = !has_unpaired_chain;
            } else if link.coins() < MIN_LONG_CHAIN_COINS {
                links.push(Link::new(ends, link.coins()));
            } else {
                links.extend(
                    ends.iter()
                        .filter(|&&end| end != GROUND)
                        .map(|&end| Link::new([end, GROUND], MIN_LONG_CHAIN_COINS)),
                );
            }
        }
        let groups = UnionFind::new(links.iter().map(|link| link.ends()));
        let group = |link: &Link| groups.find_root(link.ends()[0]);
        let mut parts =
            Vec::from_iter(has_unpaired_chain.then(|| Self(vec![Link::new([GROUND; 2], 1)])));
        while let Some(root) = links
            .iter()
            .map(group)
            .find(|&other| other != group(&links[0]))
        {
            parts.push(
                Self(links.extract_if(.., |link| group(link) == root).collect()).canonicalize(),
            );
        }
        parts.push(Self(links).canonicalize());
        parts
    }
}
