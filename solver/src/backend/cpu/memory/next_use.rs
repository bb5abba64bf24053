//! Precomputes when each block is next read, so that the block cache can evict optimally.

use crate::plan::{AccessPattern, Plan};

/// The next read of a block. A block with a greater value is evicted first.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum NextUse {
    /// The panel that is being admitted reads it.
    Now,
    /// The panel at this position in the run reads much of it.
    Panel(usize),
    /// Later panels read only small parts of it.
    Sparse,
    Never,
}

/// The next use of each block that a panel touches, as it stands after that panel.
pub struct NextUseTable {
    /// The first use of each block in the run, by block index.
    pub first_uses: Vec<NextUse>,
    /// For each panel, its own block's next use and then its sources', all in reverse order.
    stack: Vec<NextUse>,
}

impl NextUseTable {
    /// `blocks` has the block index of each panel, in the order of admission.
    pub fn new(plan: &Plan, blocks: &[usize]) -> Self {
        let mut next_uses = vec![NextUse::Never; plan.layout().blocks().len()];
        let mut stack = Vec::new();
        for (position, &block) in blocks.iter().enumerate().rev() {
            for source in plan.summary.sources[block].iter().rev() {
                let next_use = &mut next_uses[source.block];
                stack.push(*next_use);
                *next_use = match source.access {
                    AccessPattern::Sparse => NextUse::Sparse.min(*next_use),
                    _ => NextUse::Panel(position),
                };
            }
            stack.push(next_uses[block]);
        }
        Self {
            first_uses: next_uses,
            stack,
        }
    }

    /// Advances past the next panel, which has `source_count` sources. Returns the next use of the
    /// panel's block, and of each source.
    pub fn pop_panel(&mut self, source_count: usize) -> (NextUse, Vec<NextUse>) {
        let own_use = self.stack.pop().expect("each panel is admitted once");
        let source_uses = self.stack.drain(self.stack.len() - source_count..);
        (own_use, source_uses.rev().collect())
    }
}
