//! Compares the GPU back end with the CPU's. These tests need an adapter, such as Mesa's lavapipe.

use std::assert_matches;
use std::ops::ControlFlow;
use std::slice;
use std::sync::LazyLock;

use boxbase_game::{Board, Penalty, Position, Symmetry};
use proptest::prelude::*;
use proptest::test_runner::RngSeed;

use super::adapter::{Gpu, find_adapter};
use super::planes::PLANE_BYTES;
use super::shader::SOURCE;
use super::system::{compare_with_cpu, create_options, run_self_test};
use super::{GpuBackend, GpuLimits};
use crate::backend::{Backend, Retention, Scoring, SweepOutput, SweepRequest, run_on_device};
use crate::device::{Device, GpuError};
use crate::error::Error;
use crate::progress::Monitor;

static GPU: LazyLock<Gpu> = LazyLock::new(|| open_gpu(SOURCE));

fn open_gpu(shader_source: &str) -> Gpu {
    Gpu::open(&find_adapter().unwrap(), shader_source).unwrap()
}

fn create_backend<'a>(gpu: &'a Gpu, root: &str) -> GpuBackend<'a> {
    GpuBackend::new(
        gpu,
        create_options(&root.parse().unwrap(), Scoring::Points).unwrap(),
    )
    .unwrap()
}

#[track_caller]
fn assert_matches_cpu(
    root: &Position,
    scoring: Scoring,
    adjust_limits: impl FnOnce(&mut GpuLimits),
) {
    let options = create_options(root, scoring).unwrap();
    let mut backend = GpuBackend::new(&GPU, options.clone()).unwrap();
    adjust_limits(&mut backend.limits);
    if let Err(error) = compare_with_cpu(&mut backend, options) {
        panic!("{root} with {scoring:?}: {error}");
    }
}

fn run_all_strips(
    backend: &mut GpuBackend<'_>,
    retention: Retention,
    monitor: &Monitor<'_>,
) -> Result<SweepOutput, Error> {
    let strips = 0..backend.options.plan.layout().strip_count();
    let request = SweepRequest {
        strips: slice::from_ref(&strips),
        retention,
        ..SweepRequest::default()
    };
    backend.run(request, monitor, &mut |_| Ok(()))
}

/// Generates a position with a grade of about 11, which a third of the time has a symmetry of its board.
fn generate_root() -> impl Strategy<Value = Position> {
    let boards =
        (2..=5usize, 3..=5usize).prop_map(|(rows, columns)| Board::new(rows, columns).unwrap());
    let penalties = prop_oneof![Just(0), -30..0i64];
    (boards, penalties, 0..24usize).prop_flat_map(|(board, penalty, symmetry_index)| {
        let empty =
            Position::new(board, board.lines()).with_penalty(Penalty::new(penalty).unwrap());
        let lines = Vec::from_iter(empty.moves());
        let symmetry = Symmetry::list_for_board(board).nth(symmetry_index);
        Just(lines).prop_shuffle().prop_map(move |lines| {
            let mut root = empty;
            for line in lines {
                let mut child = root;
                let mut image = line;
                while child.open_lines().contains(image) {
                    child = child.with_line_drawn(image);
                    image = symmetry.map_or(line, |symmetry| symmetry.map_line(board, image));
                }
                if root.grade() > 11 && child.peel().quiet == child {
                    root = child;
                }
            }
            root
        })
    })
}

proptest! {
    #![proptest_config(ProptestConfig {
        cases: 30,
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        max_shrink_iters: 0,
        ..ProptestConfig::default()
    })]

    #[test]
    #[ignore = "needs a GPU adapter"]
    fn random_roots_match_the_cpu(root in generate_root(), has_marks: bool) {
        let scoring = if has_marks { Scoring::PointsAndMarks } else { Scoring::Points };
        assert_matches_cpu(&root, scoring, |_| ());
    }
}

#[test]
#[ignore = "needs a GPU adapter"]
fn empty_boards_and_extreme_stakes_match_the_cpu() {
    let long_chains = format!("12x12@-100:{}{}", "0".repeat(156), "1".repeat(156));
    for root in [
        "1x1:1111",
        "1x1",
        "1x9",
        "2x2@-1",
        "2x5",
        "3x4",
        "3x3@-100",
        &long_chains,
    ] {
        assert_matches_cpu(&root.parse().unwrap(), Scoring::Points, |_| ());
    }
}

#[test]
#[ignore = "needs a GPU adapter"]
fn cells_split_over_many_buffers_and_batches_match_the_cpu() {
    assert_matches_cpu(&"3x4@-12".parse().unwrap(), Scoring::Points, |limits| {
        limits.buffer_bytes = 150 * PLANE_BYTES;
        limits.batch_bytes = 64 << 10;
    });
}

#[test]
#[ignore = "needs a GPU adapter"]
fn retained_grades_stay_within_their_limit() {
    let mut backend = create_backend(&GPU, "3x4@-20");
    let retention = Retention::TopGrades { max_bytes: 500_000 };
    let retained = run_all_strips(&mut backend, retention, &Monitor::silent())
        .unwrap()
        .retained;
    let blocks = backend
        .options
        .plan
        .layout()
        .blocks()
        .iter()
        .zip(&retained.blocks);
    let mut cell_bytes = 0;
    for (block, packed) in blocks {
        assert_eq!(packed.is_some(), block.grade >= retained.lowest_grade);
        cell_bytes += packed.as_ref().map_or(0, |packed| packed.cell_bytes());
    }
    assert_matches!(cell_bytes, 100_000..=500_000);
}

#[test]
#[ignore = "needs a GPU adapter"]
fn a_planted_wrong_cell_fails_the_sweep_and_the_self_test() {
    // The first cell of the root's block, which has only that cell.
    let store_call = "    store_tile(job.first_tile";
    let fault = "    if job.partial_scratch != NONE && thread == 0u && (lane_coins.x & 0xFFu) + row_coins + job.between == 24u
        && job.lane_class_count * job.row_class_count == 1u { deltas.x ^= 1u; }\n";
    let source = SOURCE
        .replace("let deltas = compute_deltas", "var deltas = compute_deltas")
        .replace(store_call, &format!("{fault}{store_call}"));
    let faulty_gpu = open_gpu(&source);
    let result = run_all_strips(
        &mut create_backend(&faulty_gpu, "3x3@-15"),
        Retention::None,
        &Monitor::silent(),
    );
    assert_matches!(result.err(), Some(Error::Gpu(GpuError::WrongResult(_))));
    assert_matches!(run_self_test(&faulty_gpu), Err(GpuError::WrongResult(_)));
    assert_eq!(run_self_test(&GPU), Ok(()));
}

#[test]
#[ignore = "needs a GPU adapter"]
fn too_little_gpu_memory_is_an_error() {
    let mut backend = create_backend(&GPU, "3x4");
    backend.limits.memory_bytes = 1 << 20;
    let result = run_all_strips(&mut backend, Retention::None, &Monitor::silent());
    assert_matches!(result.err(), Some(Error::Gpu(GpuError::OutOfMemory)));
}

#[test]
#[ignore = "needs a GPU adapter"]
fn a_lost_device_is_an_error() {
    let gpu = open_gpu(SOURCE);
    let mut backend = create_backend(&gpu, "3x4");
    // The first report comes after the sweep has allocated its buffers.
    let monitor = Monitor::new(|_| {
        gpu.device.destroy();
        ControlFlow::Continue(())
    });
    let result = run_all_strips(&mut backend, Retention::None, &monitor);
    assert_matches!(result.err(), Some(Error::Gpu(GpuError::Failed(_))));
}

#[test]
fn auto_reports_a_failed_gpu_and_continues_on_the_cpu() {
    let options = create_options(&"2x2".parse().unwrap(), Scoring::Points).unwrap();
    let mut fallback_count = 0;
    // With no hardware adapter, the GPU fails before this is called.
    let fail_on_gpu = |backend: &mut dyn Backend| match backend.name() {
        "cpu" => Ok(()),
        _ => Err(GpuError::OutOfMemory.into()),
    };
    run_on_device(Device::Auto, options, |_| fallback_count += 1, fail_on_gpu).unwrap();
    assert_eq!(fallback_count, 1);
}

#[test]
#[ignore = "needs a GPU adapter"]
fn the_progress_callback_cancels_a_sweep() {
    let monitor = Monitor::new(|_| ControlFlow::Break(()));
    let result = run_all_strips(&mut create_backend(&GPU, "3x4"), Retention::None, &monitor);
    assert_matches!(result.err(), Some(Error::Interrupted));
}
