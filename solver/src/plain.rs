//! Wilson's sweep over all subsets of the open lines, with one byte for each. It defines every value.

use boxbase_game::{Graph, Position, Value};

use crate::error::Error;
use crate::progress::Monitor;

const STATES_PER_REPORT: usize = 1 << 18;

/// The most open lines that the plain sweep accepts. It needs two to that power in bytes.
pub const MAX_LINES: usize = 32;

/// Returns the value of every state of `graph`, where bit `i` of an index is set if string `i` is
/// uncut. Returns `None` if there are more than [`MAX_LINES`] strings or values may not fit a byte.
pub fn sweep_graph(graph: &Graph) -> Option<Vec<i8>> {
    sweep_with_monitor(graph, &Monitor::silent()).ok().flatten()
}

/// Like [`sweep_graph`], and reports the swept states to `monitor`.
fn sweep_with_monitor(graph: &Graph, monitor: &Monitor<'_>) -> Result<Option<Vec<i8>>, Error> {
    let strings = graph.strings();
    let coins = (0..Graph::GROUND).filter(|coin| strings.as_flattened().contains(coin));
    let stake = coins.count() + usize::from(graph.penalty().size());
    if strings.len() > MAX_LINES || stake > i8::MAX as usize {
        return Ok(None);
    }
    let compute_string_mask = |end| match end {
        Graph::GROUND => 0,
        coin => (0..strings.len())
            .filter(|&index| strings[index].contains(&coin))
            .map(|index| 1 << index)
            .sum(),
    };
    // For each end of each string, the mask of all strings of the coin there.
    let end_masks: Vec<[usize; 2]> = strings
        .iter()
        .map(|ends| ends.map(compute_string_mask))
        .collect();

    let mut values = vec![graph.penalty().value().0 as i8; 1 << strings.len()];
    monitor.set_total(values.len() as u64);
    for state in 1..values.len() {
        if state % STATES_PER_REPORT == 0 {
            monitor.advance(STATES_PER_REPORT as u64);
            monitor.check_cancelled()?;
        }
        let mut best = i8::MIN;
        let mut untried = state;
        while let Some(string) = untried.lowest_one() {
            let bit = 1 << string;
            untried ^= bit;
            let ends = end_masks[string as usize].iter();
            let taken_count = ends.filter(|&&mask| state & mask == bit).count() as i8;
            let child = values[state ^ bit];
            best = best.max(if taken_count == 0 {
                -child
            } else {
                taken_count + child
            });
        }
        values[state] = best;
    }
    Ok(Some(values))
}

/// The value of every state below a root.
pub struct PlainSweep {
    root: Position,
    /// Bit `i` of an index is set if the root's `i`-th open line is still open.
    values: Vec<i8>,
}

impl PlainSweep {
    /// Sweeps back from the full board to `root`. Returns `None` if `root` has more than
    /// [`MAX_LINES`] open lines, or its values may not fit a byte.
    pub fn new(root: &Position) -> Option<Self> {
        Self::with_monitor(root, &Monitor::silent()).ok().flatten()
    }

    /// Like [`Self::new`], and reports the swept states to `monitor`.
    ///
    /// # Errors
    /// If `monitor` cancels the sweep.
    pub fn with_monitor(root: &Position, monitor: &Monitor<'_>) -> Result<Option<Self>, Error> {
        let values = sweep_with_monitor(&Graph::from(root), monitor)?;
        Ok(values.map(|values| Self {
            root: *root,
            values,
        }))
    }

    /// The number of states, which is two to the power of the root's open lines.
    pub fn state_count(&self) -> usize {
        self.values.len()
    }

    /// Returns the position and the value of the state `index`, which is below [`Self::state_count`].
    pub fn get_state(&self, index: usize) -> (Position, Value) {
        let lines = self.root.moves().enumerate();
        let open_lines = lines
            .filter(|(bit, _)| index >> bit & 1 == 1)
            .map(|(_, line)| line);
        (
            self.root.restrict_to(&open_lines.collect()),
            Value(self.values[index].into()),
        )
    }

    /// Returns the value of `position`, if it is below the root.
    pub fn get_value(&self, position: &Position) -> Option<Value> {
        let lines = self.root.moves().enumerate();
        let open_lines = lines.filter(|&(_, line)| position.open_lines().contains(line));
        let index: usize = open_lines.map(|(bit, _)| 1 << bit).sum();
        self.root
            .can_reach(position)
            .then(|| Value(self.values[index].into()))
    }
}
