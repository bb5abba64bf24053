//! Runs the steps that make a plan.

use boxbase_formats::index::{Block, Index, Layout, Ranking, TILE_SIDE};
use boxbase_game::Position;

use super::classes::Classes;
use super::coins::CoinCounts;
use super::crossings::CrossingSet;
use super::cut::Cut;
use super::dependencies::{BlockSource, DependencySummary, list_block_sources};
use super::layers::{LayerBuilder, LayerOrbit};
use super::merging::merge_states;
use super::move_listing::MoveLister;
use super::moves::LayerMoves;
use super::pairing::map_cut;
use super::parallelism::Parallelism;
use super::profiles::compute_profiles;
use super::slots::{Slots, assign_class_slots, assign_state_slots};
use super::solve_plan::{Plan, Summary};
use super::store::{InMemoryStore, PlanStore, StoredMoves};
use super::symmetries::ClassSymmetries;
use crate::allocator::{self, TrimGuard};
use crate::error::Error;
use crate::progress::Monitor;

/// The number of blocks whose sources one task lists.
const BLOCKS_PER_TASK: usize = 64;

/// The order of the classes in a layer.
#[derive(Clone, Copy, PartialEq, Eq)]
enum ClassOrder {
    /// By coin count and then by rank, which is the fastest to compute.
    ByCoins,
    /// Similar classes are adjacent, which makes tiles compress.
    BySimilarity,
}

impl Plan {
    /// Plans the table of the quiet position `root` that stores `stored_grades`.
    ///
    /// # Errors
    /// If `root` is too large to index, or a file of `store` fails or is damaged.
    pub fn for_table(
        root: Position,
        stored_grades: Vec<bool>,
        store: &dyn PlanStore,
    ) -> Result<(Self, Slots), Error> {
        let cut = Cut::choose(&root)?;
        let (mut plan, slots) = create_plan(
            root,
            &cut,
            ClassOrder::BySimilarity,
            store,
            &Monitor::silent(),
        )?;
        plan.index.stored_grades = stored_grades;
        Ok((plan, slots))
    }

    /// Plans a solve in memory of the quiet position `root`, whose cut is `cut`.
    ///
    /// # Errors
    /// If `root` is too large to index, or `monitor` cancels the solve.
    pub fn for_solve(
        root: Position,
        cut: Cut,
        monitor: &Monitor<'_>,
    ) -> Result<(Self, Slots), Error> {
        create_plan(root, &cut, ClassOrder::ByCoins, &InMemoryStore, monitor)
    }
}

fn create_plan(
    root: Position,
    cut: &Cut,
    order: ClassOrder,
    store: &dyn PlanStore,
    monitor: &Monitor<'_>,
) -> Result<(Plan, Slots), Error> {
    let rankings = [Ranking::new(&cut.halves[0])?, Ranking::new(&cut.halves[1])?];
    let state_count = rankings[0].state_count() + rankings[1].state_count();
    let parallelism = Parallelism::for_states(state_count);
    let _trim = TrimGuard::new(state_count);
    let symmetries = ClassSymmetries::new(cut);
    let merged_halves = Vec::from_iter(0..symmetries.merged_half_count());

    let classes = parallelism.try_map(merged_halves.clone(), |half| {
        merge_states(&cut.halves[half], &rankings[half], store, monitor)
    })?;
    // Under a memory cap, what one step frees must be released before the next step allocates.
    let release_memory = || {
        if classes[0].records.is_in_file() {
            allocator::release_free_memory();
        }
    };
    release_memory();
    let profiles = (order == ClassOrder::BySimilarity)
        .then(|| {
            parallelism.try_map(merged_halves, |half| {
                compute_profiles(&cut.halves[half], &classes[half], store, monitor)
            })
        })
        .transpose()?;
    let builder = LayerBuilder {
        symmetries: &symmetries,
        rankings: &rankings,
        classes: &classes,
        profiles: profiles.as_deref(),
    };
    let (layers, orbits) = builder.build_layers(parallelism, monitor)?;
    drop(profiles);
    release_memory();

    let layout = Layout::new(layers)?;
    let class_slots = assign_class_slots(&layout, &orbits, &classes, parallelism);
    let crossing_sets = list_crossing_sets(&classes, &symmetries);
    let lister = MoveLister {
        layout: &layout,
        symmetries: &symmetries,
        classes: &classes,
        class_slots: &class_slots,
        crossing_sets: &crossing_sets,
        monitor,
    };
    let (coin_counts, summaries, moves): (Vec<_>, Vec<_>, Vec<_>) =
        plan_layers(&lister, orbits, store, parallelism)?
            .into_iter()
            .collect();

    let mut classes_by_rank = Slots::default();
    for (by_rank, classes) in classes_by_rank.iter_mut().zip(classes) {
        *by_rank = classes.by_rank;
    }
    let slots = assign_state_slots(
        classes_by_rank,
        &class_slots,
        &rankings,
        &symmetries,
        monitor,
    )?;
    let sources = list_sources(&layout, &summaries, &crossing_sets, parallelism);
    let layer_group_counts = layout.layers().iter().map(|layer| layer.group_count());
    let max_group_count = layer_group_counts
        .chain(summaries.iter().map(DependencySummary::max_group_count))
        .fold(0, usize::max);

    let index = Index {
        root,
        halves: cut.halves.clone(),
        rankings,
        layout,
        stored_grades: vec![true; root.grade() + 1],
    };
    let summary = Summary {
        coins: CoinCounts::new(&index, coin_counts.concat()),
        crossing_sets,
        sources,
        max_group_count,
    };
    Ok((
        Plan {
            index,
            moves,
            summary,
        },
        slots,
    ))
}

/// Returns the crossings for each bit mask of cut edges. `classes` are those of the merged halves.
fn list_crossing_sets(classes: &[Classes], symmetries: &ClassSymmetries<'_>) -> Vec<CrossingSet> {
    let Some(isomorphism) = &symmetries.isomorphism else {
        return CrossingSet::list_by_cut([&classes[0].pairings, &classes[1].pairings]);
    };
    let permutation = &isomorphism.cut_permutation;
    let images = classes[0]
        .pairings
        .iter()
        .map(|&(cut, pairing)| (map_cut(cut, permutation), pairing.map_edges(permutation)));
    CrossingSet::list_by_cut([&classes[0].pairings, &images.collect()])
}

/// The coin count of each slot of a layer, and the layer's dependencies and moves.
type LayerPlan = (Vec<u8>, DependencySummary, StoredMoves);

/// Lists the moves of the layers of `orbits`, and passes them to `store`.
fn plan_layers(
    lister: &MoveLister<'_, '_>,
    orbits: Vec<LayerOrbit>,
    store: &dyn PlanStore,
    parallelism: Parallelism,
) -> Result<Vec<LayerPlan>, Error> {
    let layout = lister.layout;
    let mut is_in_block = vec![false; layout.layers().len()];
    for block in layout.blocks() {
        is_in_block[block.column_layer as usize] = true;
        is_in_block[block.row_layer as usize] = true;
    }
    let results = parallelism.map_largest_first(orbits, LayerOrbit::class_count, |orbit| {
        let classes = &lister.classes[usize::from(layout.get_layer(orbit.layers.start).half)];
        let class_indices = orbit.get_classes(orbit.layers.start).iter();
        let mut coin_counts =
            Vec::from_iter(class_indices.map(|&class| classes.coin_counts[class as usize]));
        coin_counts.resize(coin_counts.len().next_multiple_of(TILE_SIDE), 0);
        let mut layer_plans = Vec::new();
        for (layer, moves) in orbit.layers.clone().zip(lister.list_orbit_moves(&orbit)?) {
            let moves = if is_in_block[layer as usize] {
                moves
            } else {
                LayerMoves::default()
            };
            layer_plans.push((
                coin_counts.clone(),
                DependencySummary::new(&moves),
                store.store_moves(moves)?,
            ));
        }
        Ok::<_, Error>(layer_plans)
    });
    let mut layer_plans = Vec::with_capacity(layout.layers().len());
    for result in results {
        layer_plans.extend(result?);
    }
    Ok(layer_plans)
}

/// Lists the sources of every block.
fn list_sources(
    layout: &Layout,
    summaries: &[DependencySummary],
    crossing_sets: &[CrossingSet],
    parallelism: Parallelism,
) -> Vec<Vec<BlockSource>> {
    let list_for_block = |block: &Block| {
        let cut = layout.get_layer(block.column_layer).cut;
        list_block_sources(layout, block, summaries, &crossing_sets[usize::from(cut)])
    };
    let tasks = layout.blocks().chunks(BLOCKS_PER_TASK).collect();
    let results = parallelism.map(tasks, |blocks| {
        Vec::from_iter(blocks.iter().map(list_for_block))
    });
    results.into_iter().flatten().collect()
}
