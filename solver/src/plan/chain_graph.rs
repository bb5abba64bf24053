//! Converts a quiet position to a graph whose vertices are joints and whose edges are chains.

use boxbase_game::{Line, LineSet, Position, Square, Symmetry};

/// A maximal sequence of strings through coins that have exactly two.
pub struct Chain {
    /// Any one line of the chain.
    pub line: Line,
    /// The indices of the end vertices in ascending order, with `None` for the ground.
    pub ends: [Option<usize>; 2],
    /// The number of coins between the ends.
    pub coin_count: u8,
    /// The vertex that decides which half the chain is in, unless the chain is cut.
    pub owner: usize,
}

impl Chain {
    /// The ends and the coin count, which twins share.
    fn shape(&self) -> ([Option<usize>; 2], u8) {
        (self.ends, self.coin_count)
    }

    pub fn is_twin_of(&self, other: &Self) -> bool {
        self.shape() == other.shape()
    }
}

/// The unit that a cut assigns to a half: a joint, or a set of twin chains from ground to ground.
pub struct Vertex {
    pub square: Square,
    pub is_joint: bool,
    /// The chains that end at this vertex or belong to it.
    pub chains: Vec<usize>,
}

/// The joints and chains of a root, with its symmetries.
pub struct ChainGraph {
    pub root: Position,
    pub vertices: Vec<Vertex>,
    /// The chains, sorted so that twins are adjacent.
    pub chains: Vec<Chain>,
    /// The image of each chain under each symmetry of the root other than the identity.
    pub symmetries: Vec<Vec<usize>>,
}

impl ChainGraph {
    pub fn new(root: Position) -> Self {
        let mut joints: Vec<Square> = root
            .board()
            .squares()
            .filter(|&square| root.count_open_sides(square) > 2)
            .collect();
        let mut traced: Vec<(Chain, LineSet)> = Vec::new();
        let mut untraced = *root.open_lines();
        while let Some(line) = untraced.iter().next() {
            let (ends, lines) = trace_chain(&root, line, &mut joints);
            untraced = untraced.difference(&lines);
            traced.push((
                Chain {
                    line,
                    ends,
                    coin_count: lines.len() as u8 - 1,
                    owner: 0,
                },
                lines,
            ));
        }
        traced.sort_by_key(|(chain, _)| chain.shape());
        let (mut chains, lines): (Vec<Chain>, Vec<LineSet>) = traced.into_iter().unzip();
        let vertices = create_vertices(&root, joints, &mut chains);
        Self {
            root,
            vertices,
            symmetries: list_symmetries(&root, &chains, &lines),
            chains,
        }
    }

    /// Iterates over the vertices that share a chain with `vertex`, including `vertex` itself.
    fn iter_neighbors(&self, vertex: usize) -> impl Iterator<Item = usize> {
        self.vertices[vertex]
            .chains
            .iter()
            .flat_map(|&chain| self.chains[chain].ends)
            .flatten()
    }

    /// Orders `vertices` greedily, so that each prefix has few neighbors among the later ones.
    pub fn order_by_frontier(&self, mut vertices: Vec<usize>) -> Vec<usize> {
        let mut is_unvisited = vec![false; self.vertices.len()];
        for &vertex in &vertices {
            is_unvisited[vertex] = true;
        }
        for next in 0..vertices.len() {
            // A vertex that is not on the frontier yet also counts itself, through its own chains.
            let count_new_neighbors = |&index: &usize| {
                self.iter_neighbors(vertices[index])
                    .filter(|&vertex| is_unvisited[vertex])
                    .count()
            };
            let best = (next..vertices.len())
                .min_by_key(count_new_neighbors)
                .unwrap_or(next);
            vertices[next..=best].rotate_right(1);
            for vertex in self.iter_neighbors(vertices[next]) {
                is_unvisited[vertex] = false;
            }
        }
        vertices
    }
}

/// Returns the ends and the lines of the chain through `line`. An isolated loop has no joint, so
/// one of its coins is added to `joints`.
fn trace_chain(
    root: &Position,
    line: Line,
    joints: &mut Vec<Square>,
) -> ([Option<usize>; 2], LineSet) {
    let board = root.board();
    let mut lines: LineSet = [line].into_iter().collect();
    let mut adjacent_squares = board.get_adjacent_squares(line);
    let mut ends = [adjacent_squares.next(), adjacent_squares.next()].map(|mut current| {
        while let Some(square) = current {
            if let Some(joint) = joints.iter().position(|&joint| joint == square) {
                return Some(joint);
            }
            let mut open_sides = board
                .get_sides(square)
                .into_iter()
                .filter(|&side| root.open_lines().contains(side));
            let Some(next_line) = open_sides.find(|&side| !lines.contains(side)) else {
                joints.push(square);
                continue;
            };
            lines.insert(next_line);
            current = board
                .get_adjacent_squares(next_line)
                .find(|&other| other != square);
        }
        None
    });
    ends.sort_unstable();
    (ends, lines)
}

/// Creates the vertices, and sets the `owner` of each chain.
fn create_vertices(root: &Position, joints: Vec<Square>, chains: &mut [Chain]) -> Vec<Vertex> {
    let mut vertices: Vec<_> = joints
        .into_iter()
        .map(|square| Vertex {
            square,
            is_joint: true,
            chains: Vec::new(),
        })
        .collect();
    for index in 0..chains.len() {
        let chain = &chains[index];
        if chain.ends == [None, None] && (index == 0 || !chain.is_twin_of(&chains[index - 1])) {
            let square = root.board().get_adjacent_squares(chain.line).next();
            vertices.extend(square.map(|square| Vertex {
                square,
                is_joint: false,
                chains: Vec::new(),
            }));
        }
        let owner = chain.ends[1].unwrap_or(vertices.len() - 1);
        for vertex in chain.ends[0]
            .filter(|&end| end != owner)
            .into_iter()
            .chain([owner])
        {
            vertices[vertex].chains.push(index);
        }
        chains[index].owner = owner;
    }
    vertices
}

/// Returns the image of each chain under each symmetry of `root`. Symmetries that differ only in
/// how they permute twins count as one.
fn list_symmetries(root: &Position, chains: &[Chain], lines: &[LineSet]) -> Vec<Vec<usize>> {
    let map_chains = |symmetry: &Symmetry| -> Vec<usize> {
        let image_lines = chains
            .iter()
            .map(|chain| symmetry.map_line(root.board(), chain.line));
        image_lines
            .filter_map(|line| lines.iter().position(|lines| lines.contains(line)))
            .collect()
    };
    let list_shapes = |images: &[usize]| {
        images
            .iter()
            .map(|&image| chains[image].shape())
            .collect::<Vec<_>>()
    };
    let is_nontrivial = |images: &Vec<usize>| {
        images
            .iter()
            .zip(chains)
            .any(|(&image, chain)| !chains[image].is_twin_of(chain))
    };
    let root_symmetries = Symmetry::ALL[1..]
        .iter()
        .filter(|symmetry| symmetry.map_position(root) == *root);
    let mut symmetries: Vec<_> = root_symmetries
        .map(map_chains)
        .filter(is_nontrivial)
        .collect();
    symmetries.sort_by_cached_key(|images| list_shapes(images));
    symmetries.dedup_by_key(|images| list_shapes(images));
    symmetries
}
