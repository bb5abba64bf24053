//! Grades a stream of recorded answers.

use boxbase_query::{Found, Question, Tablebase};

use crate::claims::Claim;
use crate::error::Error;
use crate::label::{LabelledPosition, limit_solve_time};
use crate::report::{Report, ReportBuilder};
use crate::rules::GradingOptions;
use crate::verdict::{Verdict, select_lines_to_judge};

/// Number of claims in one lookup. A table reads each tile once per batch, so large batches are faster.
const BATCH_SIZE: usize = 1 << 17;
/// Unless failures are exported, best moves are looked up for this many, to measure what they have in common.
const MAX_CLASSIFIED_FAILURES: usize = 1000;
/// The longest solve, in estimated seconds, that classifying one failure may cause.
const MAX_CLASSIFICATION_SECONDS: f64 = 0.1;

/// Grades `claims` in constant memory, on the current rayon pool.
///
/// # Errors
/// The first error in `claims`; or if there are no claims, a table is damaged, or the failures cannot be written.
pub fn grade(
    tablebase: &Tablebase,
    claims: impl IntoIterator<Item = Result<Claim, Error>>,
    options: impl Into<GradingOptions>,
) -> Result<Report, Error> {
    let options = options.into();
    let make_question = |claim: &Claim| {
        let lines = select_lines_to_judge(&claim.position, &claim.reply);
        Question::moves(&claim.position, &lines)
    };
    let judge_claim = |claim: &Claim, found: Found| {
        let labels = LabelledPosition::new(&found, claim.reply.standing);
        Verdict::new(&labels, Ok(&claim.reply), options.rules)
    };
    let mut builder = ReportBuilder::new(&options)?;
    let mut best_move_lookup = BestMoveLookup::new(tablebase, &options);
    let mut claims = claims.into_iter().fuse();
    loop {
        let batch: Vec<_> = claims.by_ref().take(BATCH_SIZE).collect::<Result<_, _>>()?;
        if batch.is_empty() {
            return builder.build(tablebase);
        }
        for claim in &batch {
            builder.add_unchecked_fields(&claim.reply.unread);
        }
        let mut verdicts = tablebase.map_batch(&batch, make_question, judge_claim);
        let failures = verdicts.iter_mut().flatten();
        best_move_lookup
            .fill_best_lines(failures.filter(|verdict| builder.is_possible_failure(verdict)))?;
        for verdict in verdicts {
            match verdict {
                Ok(verdict) => builder.add_verdict(verdict)?,
                Err(error) => builder.add_lookup_error(error)?,
            }
        }
    }
}

/// Looks up the best moves of failures. Judging a claim needs only the claimed move, which is much cheaper.
struct BestMoveLookup {
    tablebase: Tablebase,
    /// Number of failures that may still be looked up.
    remaining_count: usize,
}

impl BestMoveLookup {
    fn new(tablebase: &Tablebase, options: &GradingOptions) -> Self {
        match options.failures_path {
            Some(_) => Self {
                tablebase: tablebase.clone(),
                remaining_count: usize::MAX,
            },
            None => Self {
                tablebase: limit_solve_time(tablebase, MAX_CLASSIFICATION_SECONDS),
                remaining_count: MAX_CLASSIFIED_FAILURES,
            },
        }
    }

    /// Sets `best_lines` in each of `failures` whose moves are within reach.
    fn fill_best_lines<'a>(
        &mut self,
        failures: impl Iterator<Item = &'a mut Verdict>,
    ) -> Result<(), Error> {
        let failures: Vec<_> = failures.take(self.remaining_count).collect();
        self.remaining_count -= failures.len();
        let results = self.tablebase.map_batch(
            &failures,
            |failure| Question::all_moves(&failure.position),
            |_, found| LabelledPosition::new(&found, None).best_lines(),
        );
        for (failure, result) in failures.into_iter().zip(results) {
            match result {
                Ok(best_lines) => failure.best_lines = Some(best_lines),
                Err(boxbase_query::Error::OutOfReach(_)) => {}
                Err(error) => return Err(error.into()),
            }
        }
        Ok(())
    }
}
