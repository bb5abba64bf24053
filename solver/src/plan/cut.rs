//! Chooses the cut that splits a root into two halves.
//!
//! Costs use only the four basic floating-point operations, so every platform chooses the same cut.

use boxbase_formats::index::{CutSymmetry, Edge, Half, IndexError, StateCounts, TILE_SIDE};
use boxbase_game::Position;

use super::chain_graph::{Chain, ChainGraph, Vertex};

/// The number of best initial partitions that are improved by hill climbing.
const HILL_CLIMB_COUNT: usize = 6;
/// The measured cost of planning one state, relative to sweeping one tile with no cut.
const COST_OF_STATE: f64 = 0.2;
/// The measured additional cost of a tile for each cut edge, in the same unit.
const COST_OF_CUT_EDGE: f64 = 0.25;
/// The cost of each edge above the limit of the cut or of a half.
const COST_OF_EXCESS: f64 = 1e200;
/// If half 0 has more states than this and more than half 1, the halves are exchanged. Otherwise
/// the table would have billions of strips.
const MAX_COLUMN_STATES: u32 = 1 << 29;

/// A split of a root into two halves.
pub struct Cut {
    /// The graph on each side of the cut.
    pub halves: [Half; 2],
    /// The symmetries of the root that preserve the cut, other than the identity.
    pub symmetries: Vec<CutSymmetry>,
}

impl Cut {
    /// Chooses the cut of the quiet position `root`. A table's bytes depend on this choice.
    ///
    /// # Errors
    /// If no cut keeps the halves within their limits.
    pub fn choose(root: &Position) -> Result<Self, IndexError> {
        let no_valid_cut = IndexError::NoValidCut {
            open_line_count: root.open_lines().len(),
        };
        // An edge has at most two ends, so this rejects a far too large root before any search.
        let ends = root
            .board()
            .squares()
            .map(|square| root.count_open_sides(square))
            .filter(|&sides| sides > 2);
        if ends.sum::<usize>() / 2 > 2 * Half::MAX_EDGES {
            return Err(no_valid_cut);
        }
        let graph = ChainGraph::new(*root);
        let mut candidates: Vec<Partition<'_>> = generate_initial_partitions(&graph).collect();
        candidates.sort_by(|a, b| {
            a.cost
                .total_cmp(&b.cost)
                .then_with(|| a.sides.cmp(&b.sides))
        });
        candidates.dedup_by(|a, b| a.sides == b.sides);
        let optimized = candidates
            .into_iter()
            .take(HILL_CLIMB_COUNT)
            .map(Partition::optimize);
        let best = optimized
            .min_by(|a, b| a.cost.total_cmp(&b.cost))
            .filter(|best| best.cost < COST_OF_EXCESS);
        best.ok_or(no_valid_cut)?.into_cut()
    }
}

/// Generates one partition for every prefix of the vertices in each of several orders: by row, by
/// column, along each diagonal, and along the chains.
fn generate_initial_partitions(graph: &ChainGraph) -> impl Iterator<Item = Partition<'_>> {
    let count = graph.vertices.len();
    let columns = graph.root.board().columns();
    let slopes = [
        (100, 1),
        (1, 100),
        (101, 100),
        (101, -100),
        (100, -1),
        (-1, 100),
    ];
    let linear_orders = slopes
        .into_iter()
        .map(move |(by_row, by_column): (isize, isize)| {
            let mut order: Vec<usize> = (0..count).collect();
            order.sort_by_key(|&vertex| {
                let square = graph.vertices[vertex].square.index();
                (square / columns) as isize * by_row + (square % columns) as isize * by_column
            });
            order
        });
    linear_orders
        .chain([graph.order_by_frontier((0..count).collect())])
        .flat_map(move |order| {
            (0..=count).map(move |prefix| {
                let mut sides = vec![1; count];
                for &vertex in &order[..prefix] {
                    sides[vertex] = 0;
                }
                Partition::new(graph, sides)
            })
        })
}

/// An assignment of each vertex to a half, which is a candidate for the cut.
struct Partition<'a> {
    graph: &'a ChainGraph,
    /// The half of each vertex.
    sides: Vec<u8>,
    /// The result of [`Self::estimate_cost`].
    cost: f64,
}

/// The approximate size of a half.
#[derive(Clone, Copy)]
struct HalfSize {
    state_count: f64,
    edges: usize,
    joints: usize,
}

impl<'a> Partition<'a> {
    fn new(graph: &'a ChainGraph, sides: Vec<u8>) -> Self {
        let mut partition = Self {
            graph,
            sides,
            cost: 0.0,
        };
        partition.cost = partition.estimate_cost();
        partition
    }

    /// Moves single vertices to the other half for as long as that lowers the cost.
    fn optimize(mut self) -> Self {
        loop {
            let previous_cost = self.cost;
            for vertex in 0..self.sides.len() {
                self.sides[vertex] ^= 1;
                match self.estimate_cost() {
                    cost if cost < self.cost => self.cost = cost,
                    _ => self.sides[vertex] ^= 1,
                }
            }
            if self.cost == previous_cost {
                return self;
            }
        }
    }

    /// Returns the half that contains `chain`, or `None` if the chain is cut.
    fn get_half(&self, chain: &Chain) -> Option<u8> {
        let half = self.sides[chain.owner];
        chain.ends[0]
            .is_none_or(|end| self.sides[end] == half)
            .then_some(half)
    }

    /// The symmetries that preserve the cut, each with whether it exchanges the halves.
    fn preserved_symmetries(&self) -> impl Iterator<Item = (&Vec<usize>, bool)> {
        let get_side = |chain: usize| self.get_half(&self.graph.chains[chain]);
        self.graph.symmetries.iter().filter_map(move |images| {
            let preserves_cut = |swap: u8| {
                (0..images.len())
                    .all(|chain| get_side(images[chain]) == get_side(chain).map(|half| half ^ swap))
            };
            let swap = (0..2).find(|&swap| preserves_cut(swap))?;
            // A cut chain has an end in each half, so it does not determine the image of a joint
            // that has only cut chains.
            let is_all_cut =
                |vertex: &Vertex| vertex.chains.iter().all(|&chain| get_side(chain).is_none());
            (!self.graph.vertices.iter().any(is_all_cut)).then_some((images, swap == 1))
        })
    }

    /// Estimates the time of a solve with this cut. It counts states as if the joints were
    /// independent.
    fn estimate_cost(&self) -> f64 {
        let ChainGraph {
            chains, vertices, ..
        } = self.graph;
        let mut halves = [HalfSize {
            state_count: 1.0,
            edges: 0,
            joints: 0,
        }; 2];
        let mut cut = 0;
        for twins in chains.chunk_by(Chain::is_twin_of) {
            if let Some(half) = self.get_half(&twins[0]) {
                halves[usize::from(half)].state_count *= (twins.len() + 1) as f64;
                halves[usize::from(half)].edges += twins.len();
            } else {
                cut += twins.len();
            }
        }
        let max_edge_count = halves[0].edges.max(halves[1].edges) + cut;
        let excess =
            cut.saturating_sub(Half::MAX_CUT) + max_edge_count.saturating_sub(Half::MAX_EDGES);
        if excess > 0 {
            return COST_OF_EXCESS * excess as f64;
        }
        for (joint, &half) in vertices
            .iter()
            .zip(&self.sides)
            .filter(|(vertex, _)| vertex.is_joint)
        {
            // A state is not quiet if exactly one of these chains remains at the joint.
            let single_strings = joint
                .chains
                .iter()
                .filter(|&&chain| chains[chain].ends[0] != chains[chain].ends[1]);
            halves[usize::from(half)].state_count *=
                1.0 - single_strings.count() as f64 / f64::from(1 << joint.chains.len());
            halves[usize::from(half)].joints += 1;
        }

        // Each grade starts a new layer, and so leaves a tile partly empty.
        let count_grades = |half: HalfSize| {
            (half.edges + cut / 2 + 1)
                .saturating_sub(half.joints)
                .max(1)
        };
        let [columns, rows] =
            halves.map(|half| half.state_count / TILE_SIDE as f64 + count_grades(half) as f64);
        let tiles = columns * rows / (1 + self.preserved_symmetries().count()) as f64;
        let [first, second] = halves.map(|half| half.state_count);
        let listing = first.max(second) + (first + second) / 2.0;
        f64::from(1 << cut)
            * (tiles * (1.0 + COST_OF_CUT_EDGE * cut as f64) + listing * COST_OF_STATE)
    }

    fn into_cut(mut self) -> Result<Cut, IndexError> {
        let count_states = |half| {
            Ok::<_, IndexError>(
                StateCounts::new(&self.build_half(half, &self.list_chains(half))?)?.total(),
            )
        };
        if self.list_chains(0).len() > MAX_COLUMN_STATES.ilog2() as usize
            && count_states(0)? > f64::from(MAX_COLUMN_STATES).max(count_states(1)?)
        {
            for side in &mut self.sides {
                *side ^= 1;
            }
        }
        let chains = [0, 1].map(|half| self.list_chains(half));
        let create_symmetry = |(images, swaps): (&Vec<usize>, bool)| {
            let edges = [0, 1].map(|half| {
                let image_chains = &chains[half ^ usize::from(swaps)];
                chains[half]
                    .iter()
                    .filter_map(|&chain| {
                        image_chains
                            .iter()
                            .position(|&other| other == images[chain])
                    })
                    .collect()
            });
            CutSymmetry {
                swaps_halves: swaps,
                edge_images: edges,
            }
        };
        let symmetries = self.preserved_symmetries().map(create_symmetry).collect();
        Ok(Cut {
            halves: [
                self.build_half(0, &chains[0])?,
                self.build_half(1, &chains[1])?,
            ],
            symmetries,
        })
    }

    /// Lists the vertices of `half`, in an order that keeps its ranking automaton small.
    fn list_vertices(&self, half: u8) -> Vec<usize> {
        self.graph.order_by_frontier(
            (0..self.sides.len())
                .filter(|&vertex| self.sides[vertex] == half)
                .collect(),
        )
    }

    /// Lists the chain of each edge of `half`.
    fn list_chains(&self, half: u8) -> Vec<usize> {
        let mut chains = Vec::new();
        for &chain in self
            .list_vertices(half)
            .into_iter()
            .flat_map(|vertex| &self.graph.vertices[vertex].chains)
        {
            if !chains.contains(&chain) {
                chains.push(chain);
            }
        }
        chains
    }

    /// Builds `half`, whose edges are the chains `chain_indices`.
    fn build_half(&self, half: u8, chain_indices: &[usize]) -> Result<Half, IndexError> {
        let ChainGraph {
            chains, vertices, ..
        } = self.graph;
        let cut: Vec<usize> = (0..chains.len())
            .filter(|&chain| self.get_half(&chains[chain]).is_none())
            .collect();
        let mut joints = self.list_vertices(half);
        joints.retain(|&vertex| vertices[vertex].is_joint);
        let find_index = |list: &[usize], item| {
            list.iter()
                .position(|&other| other == item)
                .map(|index| index as u8)
        };
        let create_edge = |(index, &chain_index): (usize, &usize)| {
            let chain = &chains[chain_index];
            let cut = find_index(&cut, chain_index);
            let is_twin =
                cut.is_none() && index > 0 && chain.is_twin_of(&chains[chain_indices[index - 1]]);
            let joints = chain.ends.map(|end| find_index(&joints, end?));
            Edge {
                line: chain.line,
                joints,
                coin_count: chain.coin_count,
                is_twin,
                cut,
            }
        };
        Half::new(chain_indices.iter().enumerate().map(create_edge).collect())
    }
}
