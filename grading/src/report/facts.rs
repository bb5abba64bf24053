//! Measures which properties the failures share, compared with the right answers.

use boxbase_play::Interval;
use serde::Serialize;

use crate::theory_kind::TheoryKind;
use crate::verdict::{Correctness, Verdict};

/// Properties are measured on at most this many failures, and as many right answers.
const MAX_MEASURED_COUNT: u64 = 10_000;
/// A property must be more frequent among failures than among right answers by this margin, at 95% confidence.
const MIN_SHARE_DIFFERENCE: f64 = 0.25;
/// With no right answers to compare with, a property must hold for all failures, and for at least this many.
const MIN_UNCOMPARED_COUNT: u64 = 5;
const MAX_REPORTED_FACTS: usize = 3;

/// A property that is characteristic of the failures.
#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
pub struct SharedFact {
    /// The identifier of the property, such as `declines_loop`.
    pub property: &'static str,
    /// The property as a clause, such as "the only best move declines a loop".
    pub description: &'static str,
    /// The number of failures that have the property.
    pub count: u64,
    /// The number of failures on which it was measured.
    pub of: u64,
    /// The number of right answers whose position has the property.
    pub right_count: u64,
    /// The number of right answers on which it was measured.
    pub right_of: u64,
}

/// How a property is measured.
#[derive(Clone, Copy)]
enum Predicate {
    /// All best moves are of this kind. It is measured where the best moves are known.
    Kind(TheoryKind),
    /// A property of the position.
    Position(fn(&Verdict) -> bool),
    /// A property of the error, which a right answer cannot have.
    Error(fn(&Verdict) -> bool),
}

/// The identifier, description and predicate of each property.
const PROPERTIES: [(&str, &str, Predicate); 15] = [
    (
        "declines_chain",
        "the only best move declines a chain",
        Predicate::Kind(TheoryKind::DeclineChain),
    ),
    (
        "declines_loop",
        "the only best move declines a loop",
        Predicate::Kind(TheoryKind::DeclineLoop),
    ),
    (
        "early_sacrifice",
        "every best move is a sacrifice although a safe move exists",
        Predicate::Kind(TheoryKind::EarlySacrifice),
    ),
    (
        "hard_hearted_handout",
        "every best move is a hard-hearted handout",
        Predicate::Kind(TheoryKind::HardHeartedHandout),
    ),
    (
        "capture_order",
        "two offers are open, and every best move captures from the same one first",
        Predicate::Kind(TheoryKind::CaptureOrder),
    ),
    (
        "larger_offer",
        "every best move gives away more boxes than the smallest offer does",
        Predicate::Kind(TheoryKind::LargerOffer),
    ),
    (
        "capture_available",
        "a box can be captured",
        Predicate::Position(|verdict| verdict.position.peel().coins > 0),
    ),
    (
        "double_capture",
        "one move completes two boxes",
        Predicate::Position(|verdict| {
            let position = &verdict.position;
            position
                .moves()
                .any(|line| position.count_boxes_completed_by(line) == 2)
        }),
    ),
    (
        "oblong_board",
        "the board is not square",
        Predicate::Position(|verdict| {
            let board = verdict.position.board();
            board.rows() != board.columns()
        }),
    ),
    (
        "over_32_lines",
        "the board has more than 32 lines",
        Predicate::Position(|verdict| verdict.position.board().line_count() > 32),
    ),
    (
        "value_too_high",
        "the claimed value is too high",
        Predicate::Error(|verdict| {
            verdict.has_wrong_value() && verdict.claimed_value > Some(verdict.value.0.into())
        }),
    ),
    (
        "value_too_low",
        "the claimed value is too low",
        Predicate::Error(|verdict| {
            verdict.has_wrong_value() && verdict.claimed_value < Some(verdict.value.0.into())
        }),
    ),
    (
        "only_move_wrong",
        "the value is right and the move is wrong",
        Predicate::Error(|verdict| {
            verdict.matches_value(verdict.value) && verdict.has_wrong_move()
        }),
    ),
    (
        "only_value_wrong",
        "the move is optimal and the value is wrong",
        Predicate::Error(|verdict| verdict.has_optimal_move() && verdict.has_wrong_value()),
    ),
    (
        "illegal_move",
        "the move is illegal",
        Predicate::Error(Verdict::is_illegal),
    ),
];

/// The frequency of each property in one group of verdicts.
#[derive(Default)]
struct GroupCounts {
    verdict_count: u64,
    /// For each of [`PROPERTIES`], the number of verdicts that have it.
    hit_counts: [u64; PROPERTIES.len()],
    /// For each of [`PROPERTIES`], the number of verdicts on which it was measured.
    measured_counts: [u64; PROPERTIES.len()],
}

#[derive(Default)]
pub(super) struct FactCounter {
    wrong: GroupCounts,
    right: GroupCounts,
}

impl FactCounter {
    pub fn add_verdict(&mut self, verdict: &Verdict, correctness: Correctness) {
        let group = match correctness {
            Correctness::Right => &mut self.right,
            Correctness::Wrong => &mut self.wrong,
            Correctness::Unknown => return,
        };
        if group.verdict_count == MAX_MEASURED_COUNT {
            return;
        }
        group.verdict_count += 1;
        for (index, &(_, _, predicate)) in PROPERTIES.iter().enumerate() {
            let has_property = match predicate {
                Predicate::Kind(kind) => verdict
                    .best_lines
                    .map(|best_lines| kind.matches(&verdict.position, &best_lines)),
                Predicate::Position(test) => Some(test(verdict)),
                Predicate::Error(test) => {
                    (correctness == Correctness::Wrong).then(|| test(verdict))
                }
            };
            group.hit_counts[index] += u64::from(has_property == Some(true));
            group.measured_counts[index] += u64::from(has_property.is_some());
        }
    }

    /// Returns the properties that are significant, the strongest first.
    pub fn select_shared_facts(&self) -> Vec<SharedFact> {
        let mut facts = Vec::new();
        for (index, &(property, description, predicate)) in PROPERTIES.iter().enumerate() {
            let fact = SharedFact {
                property,
                description,
                count: self.wrong.hit_counts[index],
                of: self.wrong.measured_counts[index],
                right_count: self.right.hit_counts[index],
                right_of: self.right.measured_counts[index],
            };
            // If every answer is wrong, a property of the position may merely describe the choice of questions.
            let needs_comparison = matches!(predicate, Predicate::Position(_));
            let strength = if fact.count > 0 && fact.right_of > 0 {
                let wrong_share = Interval::new(fact.count as f64, fact.of as f64);
                let right_share = Interval::new(fact.right_count as f64, fact.right_of as f64);
                wrong_share.low - right_share.high
            } else if !needs_comparison && fact.count == fact.of.max(MIN_UNCOMPARED_COUNT) {
                MIN_SHARE_DIFFERENCE
            } else {
                continue;
            };
            if strength >= MIN_SHARE_DIFFERENCE {
                facts.push((strength, fact));
            }
        }
        facts.sort_by(|left, right| right.0.total_cmp(&left.0));
        facts.truncate(MAX_REPORTED_FACTS);
        facts.into_iter().map(|(_, fact)| fact).collect()
    }
}
