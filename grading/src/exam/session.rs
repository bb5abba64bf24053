//! Puts questions to an agent, and records them so that they can be replayed.

use std::sync::Arc;

use boxbase_game::{Game, Position, Standing};
use boxbase_play::{Agent, Fault, Reply, build_balanced_game};

use crate::error::Error;
use crate::label::{LabelledPosition, UnlabelledPosition};
use crate::rules::{Judge, Rules};
use crate::verdict::Verdict;

/// Maximum number of recorded questions. A failure after that many can only be confirmed on its own.
const MAX_HISTORY_LENGTH: usize = 1 << 20;

/// A question of the exam.
#[derive(Clone, Copy)]
pub(super) struct HistoryEntry {
    pub question: UnlabelledPosition,
    /// The score and mover that the agent received. Its protocol may add them to the question, or omit them.
    pub sent_standing: Option<Standing>,
    /// Whether the agent gave no answer and was therefore restarted.
    ends_process: bool,
}

pub(super) struct Session<'a> {
    agent: &'a mut dyn Agent,
    rules: Rules,
    pub is_restartable: bool,
    /// Whether the questions of the exam carry their own score and mover.
    pub has_standings: bool,
    history: Vec<HistoryEntry>,
}

impl<'a> Session<'a> {
    /// Restarts `agent`, so that the history holds every question that it has seen.
    pub fn start(agent: &'a mut dyn Agent, rules: Rules) -> Self {
        Self {
            is_restartable: agent.restart(),
            agent,
            rules,
            has_standings: false,
            history: Vec::new(),
        }
    }

    pub fn restart_agent(&mut self) {
        self.agent.restart();
    }

    /// Asks one question. The outer error ends the exam, and the inner one is the agent's fault.
    pub fn ask(&mut self, question: UnlabelledPosition) -> Result<Result<Reply, Fault>, Error> {
        let UnlabelledPosition { position, standing } = question;
        let game = standing
            .and_then(|standing| Game::from_standing(position, standing).ok())
            .unwrap_or_else(|| match self.rules.judge() {
                Judge::Margin => Game::from_position(position),
                Judge::Result => build_balanced_game(&position),
            });
        let reply = self.agent.reply(&game);
        self.agent.end_game(&game);
        match reply {
            Err(Fault::Interrupted) => Err(Error::Interrupted),
            reply => Ok(reply),
        }
    }

    /// Asks about `labels.position` without recording it. Returns the verdict and the reply's unchecked fields.
    pub fn ask_and_judge(
        &mut self,
        labels: &LabelledPosition,
    ) -> Result<(Verdict, Arc<[String]>), Error> {
        let reply = self.ask(labels.to_unlabelled())?;
        let verdict = Verdict {
            best_lines: Some(labels.best_lines()),
            question_index: self.history.len(),
            ..Verdict::new(labels, reply.as_ref(), self.rules)
        };
        if verdict.is_unanswered() {
            self.restart_agent();
        }
        Ok((verdict, reply.map(|reply| reply.unread).unwrap_or_default()))
    }

    /// Like [`Self::ask_and_judge`], but appends the question to the history.
    pub fn ask_and_record(
        &mut self,
        labels: &LabelledPosition,
    ) -> Result<(Verdict, Arc<[String]>), Error> {
        let (verdict, unchecked_fields) = self.ask_and_judge(labels)?;
        self.has_standings = labels.standing.is_some();
        if self.history.len() < MAX_HISTORY_LENGTH {
            self.history.push(HistoryEntry {
                question: labels.to_unlabelled(),
                sent_standing: verdict.standing,
                ends_process: self.is_restartable && verdict.is_unanswered(),
            });
        }
        Ok((verdict, unchecked_fields))
    }

    pub fn iter_asked_positions(&self) -> impl Iterator<Item = Position> {
        self.history.iter().map(|entry| entry.question.position)
    }

    /// Returns the questions that the same process was asked before the one at `question_index`, or `None` if the
    /// history does not reach that far.
    pub fn get_preceding_questions(&self, question_index: usize) -> Option<&[HistoryEntry]> {
        let (_, earlier) = self.history.get(..=question_index)?.split_last()?;
        earlier.rsplit(|entry| entry.ends_process).next()
    }
}
