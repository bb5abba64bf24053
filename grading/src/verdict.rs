//! Compares one reply with the true labels of its position.

use boxbase_game::{Line, LineSet, Position, Standing, Value};
use boxbase_play::{Choice, Fault, GameResult, Reply};

use crate::label::LabelledPosition;
use crate::rules::{Judge, Rules};

/// Whether a claim holds. The correctness of a reply is the maximum over its claims.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Correctness {
    Right,
    /// The claim holds at some scores only, and the score is unknown.
    Unknown,
    Wrong,
}

/// The claims of one reply, with the true values that are needed to judge them.
#[derive(Debug, Clone)]
pub(crate) struct Verdict {
    pub rules: Rules,
    pub position: Position,
    /// The score and mover that the solver was given.
    pub standing: Option<Standing>,
    /// The true value of the position.
    pub value: Value,
    /// The optimal moves, if all moves were looked up.
    pub best_lines: Option<LineSet>,
    pub claimed_value: Option<f64>,
    pub claimed_result: Option<f64>,
    /// The number of the claimed move, whether or not it is legal.
    pub claimed_move: Option<i64>,
    /// The true value of the claimed move, if it is legal.
    pub move_value: Option<Value>,
    /// The probability that a policy gives to optimal moves.
    pub policy_mass: Option<f64>,
    /// An illegal move, or the reason why there is no answer.
    pub fault: Option<Fault>,
    /// In an exam, the number of questions that were asked before this one.
    pub question_index: usize,
}

impl Verdict {
    /// `labels` must include the moves that [`select_lines_to_judge`] returns for `reply`.
    pub fn new(labels: &LabelledPosition, reply: Result<&Reply, &Fault>, rules: Rules) -> Self {
        let unanswered = Self {
            rules,
            position: labels.position,
            standing: labels.standing,
            value: labels.value,
            best_lines: None,
            claimed_value: None,
            claimed_result: None,
            claimed_move: None,
            move_value: None,
            policy_mass: None,
            fault: None,
            question_index: 0,
        };
        reply
            .map_err(Fault::clone)
            .and_then(|reply| unanswered.clone().with_claims(labels, reply))
            .unwrap_or_else(|fault| Self {
                fault: Some(fault),
                ..unanswered
            })
    }

    fn with_claims(mut self, labels: &LabelledPosition, reply: &Reply) -> Result<Self, Fault> {
        if reply.is_blank() {
            return Err(Fault::BadReply("it has no value, result or move".into()));
        }
        for (name, claim) in [("value", reply.value), ("result", reply.result)] {
            if let Some(number) = claim.filter(|number| !number.is_finite()) {
                return Err(Fault::BadReply(format!("the {name} is {number}")));
            }
        }
        self.standing = reply.standing;
        self.claimed_value = reply.value;
        self.claimed_result = reply.result;
        let Some(choice) = &reply.choice else {
            return Ok(self);
        };
        match choice.resolve_line(&self.position).map_err(Fault::from) {
            Ok(line) => {
                self.claimed_move = Some(line.0.into());
                self.move_value = labels.get_move_value(line);
            }
            Err(fault @ Fault::Illegal(_)) => {
                self.claimed_move = match *choice {
                    Choice::Number(number) => Some(number),
                    Choice::Place(location) => {
                        let line = self.position.board().get_line_at(location);
                        line.map(|line| line.0.into())
                    }
                    _ => None,
                };
                self.fault = Some(fault);
            }
            Err(fault) => return Err(fault),
        }
        if let Choice::Policy(weights) = choice {
            let sum_weights =
                |lines: &LineSet| lines.iter().map(|line| weights[line.index()]).sum::<f64>();
            self.policy_mass =
                Some(sum_weights(&labels.best_lines()) / sum_weights(self.position.open_lines()));
        }
        Ok(self)
    }

    /// Reinterprets the claimed value as a claimed result.
    pub fn with_value_as_result(&self) -> Self {
        Self {
            claimed_value: None,
            claimed_result: self.claimed_result.or(self.claimed_value),
            ..self.clone()
        }
    }

    /// The claimed move as a line, if its number is representable. It may be illegal.
    pub fn claimed_line(&self) -> Option<Line> {
        self.claimed_move?.try_into().ok().map(Line)
    }

    /// The mover's boxes minus the opponent's, if that is known.
    pub fn lead(&self) -> Option<i16> {
        self.standing
            .map(Standing::lead)
            .or_else(|| (self.position.boxes_taken() == 0).then_some(0))
    }

    /// The mover's result under optimal play, if it is the same at every possible lead.
    pub fn result(&self) -> Option<GameResult> {
        let mut results = self
            .iter_leads()
            .map(|lead| GameResult::new(lead, self.value));
        let first = results.next()?;
        results.all(|result| result == first).then_some(first)
    }

    /// The known lead, or else every lead that the number of taken boxes permits.
    fn iter_leads(&self) -> impl Iterator<Item = i16> + use<> {
        let leads = match self.lead() {
            Some(lead) => lead..=lead,
            None => {
                let taken_count = self.position.boxes_taken() as i16;
                -taken_count..=taken_count
            }
        };
        leads.step_by(2)
    }

    /// Judges a claim that may hold at one lead and not at another.
    fn judge_at_each_lead(&self, holds_at: impl Fn(i16) -> bool) -> Correctness {
        if self.iter_leads().all(&holds_at) {
            Correctness::Right
        } else if self.iter_leads().any(&holds_at) {
            Correctness::Unknown
        } else {
            Correctness::Wrong
        }
    }

    /// Whether a value was claimed, and is within the tolerance of `value`.
    pub fn matches_value(&self, value: Value) -> bool {
        self.claimed_value
            .is_some_and(|claimed| self.rules.is_within_tolerance(claimed, value.0))
    }

    pub fn has_wrong_value(&self) -> bool {
        self.claimed_value.is_some() && !self.matches_value(self.value)
    }

    /// Judges the claimed result as if the position had `value`. Returns `None` if no result was claimed.
    pub fn judge_result(&self, value: Value) -> Option<Correctness> {
        let claimed = self.claimed_result?;
        Some(self.judge_at_each_lead(|lead| {
            let expected = GameResult::new(lead, value).number();
            self.rules.is_within_tolerance(claimed, expected)
        }))
    }

    pub fn has_wrong_result(&self) -> bool {
        self.judge_result(self.value) == Some(Correctness::Wrong)
    }

    /// Judges whether the claimed move preserves the result. Returns `None` if there is no legal move.
    pub fn judge_move_by_result(&self) -> Option<Correctness> {
        let move_value = self.move_value?;
        Some(self.judge_at_each_lead(|lead| {
            GameResult::new(lead, move_value) == GameResult::new(lead, self.value)
        }))
    }

    fn judge_move(&self) -> Option<Correctness> {
        match self.rules.judge() {
            _ if self.move_value.is_none() => self.is_illegal().then_some(Correctness::Wrong),
            _ if self.has_optimal_move() => Some(Correctness::Right),
            Judge::Margin => Some(Correctness::Wrong),
            Judge::Result => self.judge_move_by_result(),
        }
    }

    pub fn has_optimal_move(&self) -> bool {
        self.move_value == Some(self.value)
    }

    pub fn has_wrong_move(&self) -> bool {
        self.judge_move() == Some(Correctness::Wrong)
    }

    pub fn is_illegal(&self) -> bool {
        matches!(self.fault, Some(Fault::Illegal(_)))
    }

    pub fn is_timeout(&self) -> bool {
        matches!(self.fault, Some(Fault::Hung(_)))
    }

    /// Whether the solver crashed, timed out or sent an invalid reply.
    pub fn is_unanswered(&self) -> bool {
        self.fault.is_some() && !self.is_illegal()
    }

    /// The correctness of the whole reply. Any fault is wrong, so callers count timeouts before they ask.
    pub fn correctness(&self) -> Correctness {
        if self.fault.is_some() || self.has_wrong_value() {
            return Correctness::Wrong;
        }
        self.judge_result(self.value)
            .max(self.judge_move())
            .unwrap_or(Correctness::Right)
    }

    pub fn is_wrong(&self) -> bool {
        self.correctness() == Correctness::Wrong
    }

    /// A key that sorts smaller positions first: by open lines, then by the size of the board.
    pub fn size_key(&self) -> impl Ord + use<> {
        (
            self.position.open_lines().len(),
            self.position.board().line_count(),
            self.position,
        )
    }

    /// Describes each wrong claim and the fault, if there is one.
    pub fn describe_problem(&self) -> String {
        let mut problems = Vec::new();
        if let Some(claimed) = self.claimed_value
            && self.has_wrong_value()
        {
            problems.push(format!("the value is {}, not {claimed}", self.value));
        }
        if let Some(claimed) = self.claimed_result
            && self.has_wrong_result()
        {
            problems.push(match self.result() {
                Some(result) => {
                    format!(
                        "the result is a {result} ({}), not {claimed}",
                        result.number()
                    )
                }
                None => format!("no score makes the result {claimed}"),
            });
        }
        if let Some(line) = self.claimed_line()
            && let Some(move_value) = self.move_value
            && self.has_wrong_move()
        {
            let location = self.position.board().locate_line(line);
            let value = self.value;
            let mut problem =
                format!("line {line}, {location}, is worth {move_value}, not {value}");
            if let Some(lead) = self.lead()
                && self.rules.judge() == Judge::Result
            {
                let before = GameResult::new(lead, value);
                let after = GameResult::new(lead, move_value);
                problem += &format!(", and turns a {before} into a {after}");
            }
            problems.push(problem);
        }
        problems.extend(self.fault.iter().map(Fault::to_string));
        problems.join("; ")
    }
}

/// Returns the moves whose values are needed to judge `reply`.
pub(crate) fn select_lines_to_judge(position: &Position, reply: &Reply) -> LineSet {
    match &reply.choice {
        Some(Choice::Policy(_)) => *position.open_lines(),
        Some(choice) => choice.resolve_line(position).into_iter().collect(),
        None => LineSet::EMPTY,
    }
}
