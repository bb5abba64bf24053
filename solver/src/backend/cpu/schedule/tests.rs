//! Tests the scheduler on one thread, with jobs that complete in a chosen order.

use std::slice;

use parking_lot::Mutex;
use tracing::Span;

use super::job::{Job, JobKind};
use super::scheduler::Scheduler;
use crate::backend::StripSink;
use crate::backend::cpu::CpuBackend;
use crate::backend::cpu::memory::scratch::ScratchBuffers;
use crate::backend::cpu::tests::{LARGE_CAP, TestBuild, create_pool};

/// Runs all of `build` as if 8 threads took jobs. `choose_job` gets the jobs that have been taken,
/// and returns the index of the one that runs and completes next.
fn simulate_run(
    build: &TestBuild,
    memory_cap: u64,
    mut choose_job: impl FnMut(&[Job<'_>]) -> usize,
) {
    const THREAD_COUNT: usize = 8;
    let options = build.create_options(memory_cap);
    let mut buffers =
        ScratchBuffers::new(build.plan.summary.max_group_count, options.simd_level).unwrap();
    let backend = create_pool(THREAD_COUNT)
        .install(|| CpuBackend::new(options))
        .unwrap();
    let strips = 0..build.records.len();
    let request = build.create_request(slice::from_ref(&strips));
    let context = backend.resources.create_context(&request);

    let mut next_strip = 0;
    let sink: &mut StripSink<'_> = &mut |finished| {
        assert_eq!(finished.strips.start, next_strip);
        next_strip = finished.strips.end;
        build.save_strips(finished)
    };
    let sink = Mutex::new(sink);
    let mut scheduler = Scheduler::new(context, Span::none());
    let mut taken = Vec::new();
    loop {
        while taken.len() < THREAD_COUNT && scheduler.count_ready_jobs() > 0 {
            taken.push(scheduler.take_job().expect("a job was counted as ready"));
        }
        if taken.is_empty() {
            break;
        }
        let job = taken.remove(choose_job(&taken));
        scheduler.complete_job(job.run(context, &mut buffers.as_scratch(), &sink).unwrap());
    }
    assert!(scheduler.take_job().is_none());
    scheduler.finish_run().unwrap();
    assert_eq!(
        backend.resources.cell_pool.allocated_bytes(),
        0,
        "a block outlived its last use"
    );
}

#[test]
fn any_order_of_completion_gives_the_same_records_in_order() {
    let expected = TestBuild::new("2x6")
        .run_requests(LARGE_CAP, usize::MAX)
        .unwrap();
    let min_cap = expected.compute_min_cap();
    for cap in [
        min_cap,
        min_cap + (8 << 20),
        min_cap + (15 << 20),
        LARGE_CAP,
    ] {
        for stride in [0, 1, 7919] {
            let actual = expected.to_empty();
            let mut counter = 0;
            simulate_run(&actual, cap, |jobs| {
                counter += stride;
                jobs.len() - 1 - counter % jobs.len()
            });
            assert!(
                actual.records == expected.records,
                "cap {cap}, stride {stride}"
            );
        }
    }
}

#[test]
fn cached_blocks_are_read_before_they_are_written() {
    let build = TestBuild::new("2x4");
    let mut highest_grade_before_first_write = 0;
    simulate_run(&build, LARGE_CAP, |jobs| {
        let is_delivery = |job: &Job<'_>| matches!(job.kind, JobKind::Deliver(_));
        let index = jobs.iter().position(|job| !is_delivery(job)).unwrap_or(0);
        if let JobKind::Compute { panel, .. } = &jobs[index].kind
            && build.records[0].get().is_none()
        {
            highest_grade_before_first_write = panel.block.grade;
        }
        index
    });
    assert!(highest_grade_before_first_write >= 1);
}
