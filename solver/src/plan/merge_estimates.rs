//! Estimates the fraction of a half's states that remain as classes, without listing the states.

use std::collections::BTreeMap;

use boxbase_formats::index::{Edge, Half, Ranking, State, iter_set_bits};

/// Returns the fraction of the states of `half` that remain if states are identified that differ by
/// a permutation of equal components, such as loops of one length.
pub fn estimate_distinct_state_fraction(half: &Half) -> f64 {
    let mut copies: BTreeMap<Vec<_>, Vec<Vec<Edge>>> = BTreeMap::new();
    for edges in list_components(half)
        .into_iter()
        .map(|component| extract_component(half, component))
    {
        if edges.iter().all(|edge| edge.cut.is_none()) {
            copies
                .entry(
                    edges
                        .iter()
                        .map(|edge| (edge.joints, edge.coin_count))
                        .collect(),
                )
                .or_default()
                .push(edges);
        }
    }
    let mut fraction = 1.0;
    for copies in copies.into_values().filter(|copies| copies.len() > 1) {
        let ranking = Half::new(copies[0].clone()).and_then(|half| Ranking::new(&half));
        let state_count = ranking.map_or(1.0, |ranking| ranking.state_count() as f64);
        // The number of multisets of their states, divided by the number of sequences.
        for index in 0..copies.len() {
            fraction *= (state_count + index as f64) / (state_count * (index + 1) as f64);
        }
    }
    fraction
}

/// Returns a further factor for the class count of `half`, which was fitted to the boards from 1x12
/// to 4x5. A half with two corners of the board has states that differ only by a reflection of its
/// far end, and it has more of them the further it reaches from the cut.
pub fn estimate_deep_merge_fraction(half: &Half) -> f64 {
    let corner_count = half.edges().iter().filter(|edge| edge.is_twin).count();
    let cut_size = half.cut_edges().count_ones();
    let depth = half.joints().len() as f64 / f64::from(cut_size.max(1));
    if corner_count < 2 {
        1.0
    } else {
        (2.0 / depth.clamp(2.0, 6.0)).powf(0.55)
    }
}

/// Returns the edges of each connected component of `half`.
fn list_components(half: &Half) -> Vec<State> {
    let mut components: Vec<State> = Vec::new();
    for &edges in half.joints() {
        let overlapping = components.extract_if(.., |component| *component & edges != 0);
        let joined = overlapping.fold(edges, |joined, component| joined | component);
        components.push(joined);
    }
    components
}

/// Returns the edges of `component`, with its joints renumbered from zero.
fn extract_component(half: &Half, component: State) -> Vec<Edge> {
    let count_earlier_joints = |joint: u8| {
        half.joints()[..joint.into()]
            .iter()
            .filter(|&&edges| edges & component != 0)
            .count()
    };
    let renumber_joints = |edge: &Edge| Edge {
        joints: edge
            .joints
            .map(|joint| joint.map(|joint| count_earlier_joints(joint) as u8)),
        ..edge.clone()
    };
    iter_set_bits(component)
        .map(|edge| renumber_joints(&half.edges()[edge]))
        .collect()
}
