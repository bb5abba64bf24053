//! The on-disk state of an unfinished build, from which it resumes after any interruption.
//!
//! Finished strips are appended to work files as records that carry their own checksums. There is
//! no separate log: a strip is finished if its record exists and passes its checksums.
//!
//! - [`WorkDirectory`] names and locks the files.
//! - [`StripStore`] maps each strip to its record, for any process that reads strips.
//! - [`Journal`] belongs to the one process that writes the table and deletes obsolete files.

mod appender;
mod atomic_file;
mod background_io;
mod directory;
mod journal;
mod journal_sink;
mod partial_table;
pub mod plan_file;
mod scan;
mod strip_store;

pub use self::appender::Appender;
pub use self::atomic_file::AtomicFile;
pub use self::directory::{DirectoryLock, WorkDirectory};
pub use self::journal::{Journal, PendingGrade};
pub use self::journal_sink::JournalSink;
pub use self::scan::FileScan;
pub use self::strip_store::StripStore;
