//! Tests the block cache by admitting panels in order, with blocks of arbitrary cells.

use std::slice;
use std::sync::Arc;

use super::block_cache::BlockCache;
use super::budget::{MemoryBudget, SweepSize};
use super::next_use::NextUseTable;
use super::reservation::PanelReservation;
use crate::backend::cpu::tests::{LARGE_CAP, TestBuild};
use crate::backend::packed::PackedStrip;
use crate::backend::packed::pool::MemoryPool;
use crate::backend::{Retention, Scoring, SimdLevel, SweepRequest};
use crate::plan::Plan;

struct Fixture {
    plan: Arc<Plan>,
    cache: BlockCache,
    next_uses: NextUseTable,
}

impl Fixture {
    /// Begins a run over all of 2x4, whose grades are all saved or all unsaved.
    fn new(has_memory: bool, is_saved: bool, retention: Retention) -> Self {
        let plan = TestBuild::new("2x4").plan;
        let size = SweepSize::measure(&plan, Scoring::Points, true);
        let cap = if has_memory {
            LARGE_CAP
        } else {
            size.compute_min_cap()
        };
        let budget = MemoryBudget::new(size, cap, 1).unwrap();
        let mut cache = BlockCache::new(plan.clone(), &budget, MemoryPool::new(0, u64::MAX));
        let next_uses = NextUseTable::new(&plan, &Vec::from_iter(0..plan.layout().blocks().len()));
        let strips = 0..plan.layout().strip_count();
        let request = SweepRequest {
            strips: slice::from_ref(&strips),
            saved_grades: &vec![is_saved; plan.index.stored_grades.len()],
            retention,
            ..SweepRequest::default()
        };
        cache.begin_run(&request, &next_uses);
        Self {
            plan,
            cache,
            next_uses,
        }
    }

    fn block_count(&self) -> usize {
        self.plan.layout().blocks().len()
    }

    fn admit_block(&mut self, index: usize, is_first: bool) -> Option<PanelReservation> {
        let strips = &self.plan.layout().blocks()[index].strips;
        self.cache
            .admit_panel(index, strips, &mut self.next_uses, is_first)
    }

    /// Admits, fills and releases the block `index`. Returns its reservation, which pins blocks.
    fn compute_block(&mut self, index: usize) -> PanelReservation {
        let reservation = self.admit_block(index, true).unwrap();
        if let Some(output) = &reservation.output {
            for strip in output.packed.strips() {
                let packed =
                    PackedStrip::from_tiles(&self.plan, SimdLevel::default(), strip, |_, _| ());
                output.packed.insert_strip(strip, packed.unwrap());
            }
            output.seal();
        }
        self.cache.release_panel(index, &reservation);
        reservation
    }
}

#[test]
fn an_unsaved_block_stays_exactly_until_its_last_reader() {
    let mut fixture = Fixture::new(true, false, Retention::None);
    let mut outputs = Vec::new();
    for index in 0..fixture.block_count() {
        let reservation = fixture.compute_block(index);
        assert_eq!(
            reservation.pinned.0.len(),
            fixture.plan.summary.sources[index].len()
        );
        outputs.push(Arc::downgrade(reservation.output.as_ref().unwrap()));
        drop(reservation);
        assert!(!fixture.cache.evict_block(), "after block {index}");
    }
    assert!(outputs.iter().all(|output| output.strong_count() == 0));
}

#[test]
fn a_saved_block_is_evicted_only_when_unpinned_and_is_then_fetched() {
    let mut fixture = Fixture::new(true, true, Retention::None);
    let reservation = fixture.compute_block(0);
    assert!(!fixture.cache.evict_block());
    drop(reservation);
    assert!(fixture.cache.evict_block());

    let mut fetched = Vec::new();
    for index in 1..fixture.block_count() {
        fetched.extend(fixture.compute_block(index).fetched_blocks);
    }
    assert_eq!(fetched, [0]);
}

#[test]
fn without_memory_only_the_first_panel_is_admitted() {
    let mut fixture = Fixture::new(false, true, Retention::None);
    assert!(fixture.admit_block(0, false).is_none());
    let reservation = fixture.admit_block(0, true).unwrap();
    assert!(reservation.output.is_none());
    assert_eq!(reservation.intermediate_bytes, 0);
}

#[test]
fn eviction_gives_up_the_lowest_retained_grade_unless_everything_is_retained() {
    let top_grades = Retention::TopGrades {
        max_bytes: u64::MAX,
    };
    for (retention, expected_lowest) in [(Retention::Everything, 0), (top_grades, 2)] {
        let mut fixture = Fixture::new(true, false, retention);
        for index in 0..fixture.block_count() {
            fixture.compute_block(index);
        }
        for _ in 0..2 {
            assert_eq!(fixture.cache.evict_block(), retention == top_grades);
        }
        let retained = fixture.cache.take_retained_blocks();
        assert_eq!(retained.lowest_grade, expected_lowest);
        for (block, packed) in fixture.plan.layout().blocks().iter().zip(&retained.blocks) {
            assert_eq!(packed.is_some(), block.grade >= expected_lowest);
        }
    }
}
