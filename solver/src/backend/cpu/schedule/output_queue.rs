//! Reorders finished strips, so that the sink gets them in ascending order and in batches.

use std::collections::{BTreeMap, VecDeque};
use std::ops::Range;

use crate::backend::FinishedStrips;

pub struct OutputQueue {
    /// The undelivered strips of each panel, in ascending order.
    undelivered: VecDeque<Range<usize>>,
    /// The finished strips that wait for earlier ones, by their first strip.
    finished: BTreeMap<usize, FinishedStrips>,
    /// The size in bytes of all records that are finished but not delivered.
    backlog_bytes: u64,
    /// The batch that the sink is processing.
    delivery: Option<Delivery>,
}

struct Delivery {
    end_strip: usize,
    bytes: u64,
}

impl OutputQueue {
    /// `panels` has the strips of each panel, in ascending order.
    pub fn new(panels: impl Iterator<Item = Range<usize>>) -> Self {
        Self {
            undelivered: panels.collect(),
            finished: BTreeMap::new(),
            backlog_bytes: 0,
            delivery: None,
        }
    }

    /// The first strip that has not been delivered, or `None` at the end of the run.
    pub fn next_strip(&self) -> Option<usize> {
        self.undelivered.front().map(|strips| strips.start)
    }

    pub fn backlog_bytes(&self) -> u64 {
        self.backlog_bytes
    }

    pub fn is_delivering(&self) -> bool {
        self.delivery.is_some()
    }

    /// Whether [`Self::begin_delivery`] would return a batch.
    pub fn can_deliver(&self) -> bool {
        let first_finished = self.finished.first_key_value().map(|(&strip, _)| strip);
        !self.is_delivering() && first_finished.is_some() && first_finished == self.next_strip()
    }

    pub fn push(&mut self, finished: FinishedStrips) {
        debug_assert!(
            self.next_strip()
                .is_some_and(|next| next <= finished.strips.start)
        );
        self.backlog_bytes += count_record_bytes(&finished);
        let previous = self.finished.insert(finished.strips.start, finished);
        debug_assert!(previous.is_none(), "{previous:?} was finished twice");
    }

    /// Removes all consecutive finished strips at the front of the first undelivered panel.
    pub fn begin_delivery(&mut self) -> Option<FinishedStrips> {
        if !self.can_deliver() {
            return None;
        }
        let panel_end = self.undelivered.front()?.end;
        let (_, mut batch) = self.finished.pop_first()?;
        while batch.strips.end < panel_end
            && let Some(next) = self.finished.remove(&batch.strips.end)
        {
            batch.strips.end = next.strips.end;
            batch.records.extend(next.records);
        }
        self.delivery = Some(Delivery {
            end_strip: batch.strips.end,
            bytes: count_record_bytes(&batch),
        });
        Some(batch)
    }

    /// Records that the sink has returned. Returns whether that completed a panel.
    pub fn end_delivery(&mut self) -> bool {
        let delivery = self.delivery.take().expect("a delivery has begun");
        self.backlog_bytes -= delivery.bytes;
        self.undelivered[0].start = delivery.end_strip;
        let completed = self
            .undelivered
            .pop_front_if(|strips| Range::is_empty(strips));
        completed.is_some()
    }
}

fn count_record_bytes(finished: &FinishedStrips) -> u64 {
    finished
        .records
        .iter()
        .map(|record| record.len() as u64)
        .sum()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn create_finished(strips: Range<usize>) -> FinishedStrips {
        let records = strips.clone().map(|strip| vec![strip as u8; 10]).collect();
        FinishedStrips { strips, records }
    }

    #[test]
    fn batches_are_in_order_and_end_with_their_panel() {
        let mut queue = OutputQueue::new([0..3, 3..4, 7..8].into_iter());
        for strips in [7..8, 3..4, 1..3] {
            queue.push(create_finished(strips));
            assert!(!queue.can_deliver());
        }
        queue.push(create_finished(0..1));
        assert_eq!(queue.backlog_bytes(), 50);

        for strips in [0..3, 3..4, 7..8] {
            let batch = queue.begin_delivery().unwrap();
            assert_eq!(batch.strips, strips);
            assert_eq!(batch.records, create_finished(strips).records);
            assert!(queue.begin_delivery().is_none());
            assert!(queue.end_delivery());
        }
        assert_eq!(queue.next_strip(), None);
        assert_eq!(queue.backlog_bytes(), 0);
    }
}
