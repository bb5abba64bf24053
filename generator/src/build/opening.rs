//! Encodes the top grades of a table as an opening table.

use std::path::Path;

use boxbase_formats::index::Lookup;
use boxbase_formats::table::{OpeningWriter, Table};
use boxbase_solver::plan::Cut;
use boxbase_solver::{Progress, spans};
use rayon::prelude::*;

use crate::error::Error;
use crate::work::Appender;

/// The number of pages that each thread encodes between two writes: tens of milliseconds of work.
const PAGES_PER_THREAD: usize = 256;

/// Writes and syncs, at `path`, the opening table with the root's grade of `source` and the `depth`
/// grades below it. `report` receives the progress in pages.
pub fn write_opening_table(
    source: &Table,
    depth: usize,
    path: &Path,
    mut report: impl FnMut(Progress) -> Result<(), Error>,
) -> Result<(), Error> {
    let index = source.index();
    let cut = Cut::choose(&index.root)?;
    if cut.halves != index.halves {
        return Err(Error::LayoutMismatch(source.path().into()));
    }
    let writer = OpeningWriter::new(source, index.root.grade() - depth, cut.symmetries)?;
    let file = Appender::open(path.into(), 0)?;
    file.append(vec![writer.header().into()])?;
    let mut page_offsets = vec![writer.header().len() as u64];

    let page_count = writer.page_count();
    let total = page_count as u64;
    let batch_size = PAGES_PER_THREAD * rayon::current_num_threads();
    report(Progress { done: 0, total })?;
    for start in (0..page_count).step_by(batch_size) {
        let end = page_count.min(start + batch_size);
        let pages = spans::run_parallel(|parent| {
            let encode_page = |page| spans::run_task(parent, || writer.encode_page(page));
            (start..end)
                .into_par_iter()
                .map(encode_page)
                .collect::<Result<_, _>>()
        })?;
        page_offsets.extend(file.append(pages)?.iter().map(|range| range.end));
        let done = end as u64;
        report(Progress { done, total })?;
    }
    file.append(vec![writer.encode_trailer(&page_offsets)])?;
    file.flush()?;
    file.sync()
}
