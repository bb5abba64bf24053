//! The checksum that follows each section of a table file.

use super::error::Fault;
use super::storage::Storage;

pub(super) const CHECKSUM_BYTES: usize = 4;
/// The multiplier of the hash of a section's ID: 2^64 divided by the golden ratio.
const HASH_MULTIPLIER: u64 = 0x9E37_79B9_7F4A_7C15;

/// The identity of a table, which is mixed into each of its checksums.
///
/// A checksum also covers the ID of its section, so an intact section fails the check if it comes
/// from another table or from another offset.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct ChecksumSeed(pub(super) u32);

/// Identifies a *section*: a byte range of the file that has its own checksum.
#[derive(Clone, Copy)]
pub(super) enum SectionId {
    Header,
    ArrayPage { array: ArrayId, page: usize },
    TileOffsets { strip: usize, page: usize },
    Tile { strip: usize, tile: usize },
    CodedPage { page: usize },
}

/// Identifies an array of integers in the file.
#[derive(Clone, Copy)]
pub(super) enum ArrayId {
    ClassMap { half: usize },
    Offsets,
    FirstKeys,
}

/// The storage of a table, with the seed that its checksums are verified against.
#[derive(Clone, Copy)]
pub(super) struct CheckedFile<'a> {
    pub storage: &'a dyn Storage,
    pub checksum_seed: ChecksumSeed,
}

impl CheckedFile<'_> {
    /// Fills `buffer` with the section at `offset` and its checksum, verifies the checksum, and
    /// returns the section without it.
    pub fn read_section(
        self,
        section: SectionId,
        offset: u64,
        buffer: &mut [u8],
    ) -> Result<&[u8], Fault> {
        self.storage.read_bytes(offset, buffer)?;
        self.checksum_seed.verify_section(section, offset, buffer)
    }
}

impl ChecksumSeed {
    /// Computes the checksum of `section`, whose content is `bytes`.
    pub(super) fn compute_checksum(self, section: SectionId, bytes: &[u8]) -> [u8; CHECKSUM_BYTES] {
        let (kind, owner, index) = match section {
            SectionId::Header => (0, 0, 0),
            SectionId::ArrayPage { array, page } => match array {
                ArrayId::ClassMap { half } => (1, half, page),
                ArrayId::Offsets => (2, 0, page),
                ArrayId::FirstKeys => (6, 0, page),
            },
            SectionId::TileOffsets { strip, page } => (3, strip, page),
            SectionId::Tile { strip, tile } => (4, strip, tile),
            SectionId::CodedPage { page } => (5, 0, page),
        };
        let id = (u64::from(self.0) << 32 | kind).wrapping_add((owner as u64) << 3);
        let id_hash =
            (id.wrapping_mul(HASH_MULTIPLIER) ^ index as u64).wrapping_mul(HASH_MULTIPLIER);
        (crc32fast::hash(bytes) ^ (id_hash >> 32) as u32).to_le_bytes()
    }

    /// Appends the checksum of `section`, whose content is `bytes[start..]`, to `bytes`.
    pub(super) fn append_checksum(self, section: SectionId, bytes: &mut Vec<u8>, start: usize) {
        let checksum = self.compute_checksum(section, &bytes[start..]);
        bytes.extend(checksum);
    }

    /// Verifies the checksum at the end of `bytes`, and returns the content before it. The error
    /// reports `offset`, the position of `bytes` in the file.
    pub(super) fn verify_section(
        self,
        section: SectionId,
        offset: u64,
        bytes: &[u8],
    ) -> Result<&[u8], Fault> {
        match bytes.split_last_chunk() {
            // Fuzzing skips the comparison, since a mutated input would never pass it.
            Some((content, checksum))
                if self.compute_checksum(section, content) == *checksum || cfg!(fuzzing) =>
            {
                Ok(content)
            }
            _ => Err(Fault::ChecksumMismatch(offset)),
        }
    }
}
