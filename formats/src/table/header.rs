//! Encodes and parses the header of a table file, and encodes the trailer of a whole table.

use boxbase_game::Position;
use serde::{Deserialize, Serialize};

use super::array::Array;
use super::checksum::{ArrayId, CHECKSUM_BYTES, CheckedFile, ChecksumSeed, SectionId};
use super::error::Fault;
use super::storage::Storage;
use crate::index::{CutSymmetry, Edge, Half, Index, IndexError, Layer, Layout, Ranking};

const MAGIC: [u8; 8] = *b"Boxbase\n";
/// The format version of whole tables.
const WHOLE_VERSION: u32 = 1;
/// The format version of opening tables.
const OPENING_VERSION: u32 = 2;
/// The size of the magic number, the version, the description's length and their checksum.
const PREAMBLE_BYTES: usize = MAGIC.len() + 4 + 4 + CHECKSUM_BYTES;
const MAX_DESCRIPTION_BYTES: usize = 4 << 20;
/// The seed of the header's own checksums. The table's seed is derived from the header.
const HEADER_SEED: ChecksumSeed = ChecksumSeed(0);

/// The serialized form of an [`Index`].
#[derive(Serialize, Deserialize)]
struct Description {
    root: Position,
    halves: [Vec<Edge>; 2],
    layers: Vec<Layer>,
    stored_grades: Vec<bool>,
    /// The CRC-32 of the class maps, which makes the checksum seed depend on the class order.
    class_map_crc: u32,
}

/// The fields that follow the description in an opening table.
#[derive(Serialize, Deserialize)]
pub(super) struct OpeningFields {
    pub symmetries: Vec<CutSymmetry>,
    /// The number of entries in the class map.
    pub entry_count: u64,
}

/// Returns the checksum seed and the header bytes of a table. `class_maps` are the slots of its
/// class maps, and `opening` is present for an opening table.
pub(super) fn encode_header(
    index: &Index,
    class_maps: &[Vec<u32>],
    opening: Option<&OpeningFields>,
) -> Result<(ChecksumSeed, Vec<u8>), IndexError> {
    let description = Description {
        root: index.root,
        halves: index.halves.each_ref().map(|half| half.edges().to_vec()),
        layers: index.layout.layers().to_vec(),
        stored_grades: index.stored_grades.clone(),
        class_map_crc: compute_class_map_crc(class_maps),
    };
    let (version, description) = match opening {
        None => (WHOLE_VERSION, postcard::to_vec(&description)),
        Some(fields) => (OPENING_VERSION, postcard::to_vec(&(description, fields))),
    };
    let description = description.expect("postcard serializes every description");
    IndexError::check_limit(
        "the header's length in bytes",
        description.len() as u64,
        MAX_DESCRIPTION_BYTES as u64,
    )?;

    let mut bytes = MAGIC.to_vec();
    bytes.extend(version.to_le_bytes());
    bytes.extend((description.len() as u32).to_le_bytes());
    HEADER_SEED.append_checksum(SectionId::Header, &mut bytes, 0);
    bytes.extend(&description);
    HEADER_SEED.append_checksum(SectionId::Header, &mut bytes, PREAMBLE_BYTES);
    Ok((ChecksumSeed(crc32fast::hash(&description)), bytes))
}

/// Computes the CRC-32 of the concatenated slots, as little-endian integers.
fn compute_class_map_crc(class_maps: &[Vec<u32>]) -> u32 {
    let mut hasher = crc32fast::Hasher::new();
    for slots in class_maps.iter().flat_map(|slots| slots.chunks(4096)) {
        let bytes: Vec<[u8; 4]> = slots.iter().map(|slot| slot.to_le_bytes()).collect();
        hasher.update(bytes.as_flattened());
    }
    hasher.finalize()
}

/// The bytes of a whole table that precede its strips: the header and the class maps.
pub struct EncodedHeader {
    /// The seed of the table's other checksums.
    pub checksum_seed: ChecksumSeed,
    /// The encoded header and class maps.
    pub bytes: Vec<u8>,
}

impl EncodedHeader {
    /// Encodes `index` and `slots`, which gives the slot of each state by half and then by rank.
    ///
    /// # Errors
    /// If the description of `index` exceeds its size limit.
    pub fn new(index: &Index, slots: &[Vec<u32>; 2]) -> Result<Self, IndexError> {
        let (checksum_seed, mut bytes) = encode_header(index, slots, None)?;
        for (half, slots) in slots.iter().enumerate() {
            Array::<4>::encode(checksum_seed, ArrayId::ClassMap { half }, slots, &mut bytes);
        }
        Ok(Self {
            checksum_seed,
            bytes,
        })
    }
}

/// Encodes the bytes of a whole table that follow its strips. `offsets` is the start of each strip,
/// followed by the end of the last. A strip that is not stored starts where the next one does.
pub fn encode_trailer(checksum_seed: ChecksumSeed, offsets: &[u64]) -> Vec<u8> {
    let mut bytes = Vec::new();
    Array::<8>::encode(checksum_seed, ArrayId::Offsets, offsets, &mut bytes);
    bytes
}

/// A parsed and validated header.
pub struct Header {
    /// The index that the header describes.
    pub index: Index,
    /// The seed of the table's other checksums.
    pub checksum_seed: ChecksumSeed,
    /// The length of the preamble and the description in bytes, including their checksums.
    length: u64,
    class_map_crc: u32,
    pub(super) opening: Option<OpeningFields>,
}

impl Header {
    /// Reads the header of a table file, which may be unfinished.
    ///
    /// # Errors
    /// If the file is not a table, has a later format version, or has a damaged header.
    pub fn read(storage: &dyn Storage) -> Result<Self, Fault> {
        let file = CheckedFile {
            storage,
            checksum_seed: HEADER_SEED,
        };
        let preamble = Preamble::read(file)?;
        let mut buffer = vec![0; preamble.description_length + CHECKSUM_BYTES];
        let length = (PREAMBLE_BYTES + buffer.len()) as u64;
        let bytes = file.read_section(SectionId::Header, PREAMBLE_BYTES as u64, &mut buffer)?;
        let (description, rest) = postcard::take_from_bytes::<Description>(bytes)
            .map_err(|cause| Fault::Malformed(format!("invalid description: {cause}")))?;
        let opening: Option<OpeningFields> = (preamble.version == OPENING_VERSION)
            .then(|| postcard::from_bytes(rest))
            .transpose()
            .map_err(|cause| Fault::Malformed(format!("invalid opening fields: {cause}")))?;

        let class_map_crc = description.class_map_crc;
        let index = description.into_index()?;
        if let Some(fields) = &opening {
            fields.validate(&index)?;
        }
        Ok(Self {
            index,
            checksum_seed: ChecksumSeed(crc32fast::hash(bytes)),
            length,
            class_map_crc,
            opening,
        })
    }

    /// The length in bytes of the [`EncodedHeader`] of a whole table, including its class maps.
    pub fn encoded_length(&self) -> u64 {
        let rankings = self.index.rankings.iter();
        self.length
            + rankings
                .map(|ranking| Array::<4>::compute_size(ranking.state_count()))
                .sum::<u64>()
    }

    /// Returns whether both headers belong to whole tables that assign the same cells to each
    /// strip. The tables may store different grades.
    pub fn has_same_strips(&self, other: &Self) -> bool {
        self.opening.is_none()
            && other.opening.is_none()
            && self.index.root == other.index.root
            && self.index.halves == other.index.halves
            && self.index.layout.layers() == other.index.layout.layers()
            && self.class_map_crc == other.class_map_crc
    }

    /// Locates the two class maps of a whole table.
    pub(super) fn locate_class_maps(&self) -> [Array<4>; 2] {
        let lengths = self.index.rankings.each_ref().map(Ranking::state_count);
        let offsets = [
            self.length,
            self.length + Array::<4>::compute_size(lengths[0]),
        ];
        [0, 1].map(|half| Array::new(offsets[half], lengths[half], ArrayId::ClassMap { half }))
    }
}

/// The fixed-size start of a table file.
struct Preamble {
    version: u32,
    description_length: usize,
}

impl Preamble {
    fn read(file: CheckedFile<'_>) -> Result<Self, Fault> {
        let mut magic = [0; MAGIC.len()];
        match file.storage.read_bytes(0, &mut magic).map_err(Fault::from) {
            Err(fault @ Fault::Io { .. }) => return Err(fault),
            _ if magic != MAGIC => return Err(Fault::BadMagic),
            _ => {}
        }
        let mut bytes = [0; PREAMBLE_BYTES];
        let verification = file
            .read_section(SectionId::Header, 0, &mut bytes)
            .map(drop);
        let [version, length] = [2, 3].map(|word| u32::from_le_bytes(bytes.as_chunks().0[word]));
        // A later version may use another checksum, so the version is tested before the checksum.
        if version > OPENING_VERSION {
            return Err(Fault::UnsupportedVersion(version));
        }
        verification?;
        if version < WHOLE_VERSION || length as usize > MAX_DESCRIPTION_BYTES {
            return Err(Fault::Malformed(format!(
                "invalid preamble: version {version}, length {length}"
            )));
        }
        Ok(Self {
            version,
            description_length: length as usize,
        })
    }
}

impl Description {
    /// Validates the description and builds its index.
    fn into_index(self) -> Result<Index, Fault> {
        let Self {
            root,
            halves,
            layers,
            stored_grades,
            ..
        } = self;
        if !stored_grades.contains(&true) {
            let grade_count = stored_grades.len();
            return Err(Fault::Malformed(format!(
                "none of the {grade_count} grades is stored"
            )));
        }
        // The length of a run of unstored grades bounds the depth of a lookup's search.
        let mut gaps = stored_grades.split(|&is_stored| is_stored).skip(1);
        if let Some(gap) = gaps.find(|gap| gap.len() >= Index::MAX_KEEP_EVERY) {
            return Err(Fault::Malformed(format!(
                "{} consecutive grades are not stored",
                gap.len()
            )));
        }
        let [half0, half1] = halves.map(Half::new);
        let halves = [half0?, half1?];
        let rankings = [Ranking::new(&halves[0])?, Ranking::new(&halves[1])?];
        let layout = Layout::new(layers)?;
        let grade_count = stored_grades.len();
        let layout_grade_count = layout.blocks().last().map_or(0, |block| block.grade + 1);
        let root_grade_count = root.grade() + 1;
        if layout_grade_count != grade_count || root_grade_count != grade_count {
            return Err(Fault::Malformed(format!(
                "the header lists {grade_count} grades, but the layers have {layout_grade_count} \
                 and the root has {root_grade_count}"
            )));
        }
        Ok(Index {
            root,
            halves,
            rankings,
            layout,
            stored_grades,
        })
    }
}

impl OpeningFields {
    /// Checks that the fields are consistent with `index`.
    fn validate(&self, index: &Index) -> Result<(), Fault> {
        let state_count = index
            .rankings
            .iter()
            .map(|ranking| ranking.state_count() as u64)
            .sum();
        if !(1..=state_count).contains(&self.entry_count) {
            return Err(Fault::Malformed(format!(
                "the class map has {} entries for {state_count} states",
                self.entry_count
            )));
        }
        let is_invalid = |symmetry: &CutSymmetry| !symmetry.is_valid_for(&index.halves);
        if let Some(symmetry) = self.symmetries.iter().position(is_invalid) {
            return Err(Fault::Malformed(format!(
                "symmetry {symmetry} does not map edges to edges"
            )));
        }
        for (layer_index, layer) in (0..).zip(index.layout.layers()) {
            if layer.images.len() != self.symmetries.len() {
                return Err(IndexError::InconsistentLayer { layer: layer_index }.into());
            }
        }
        match index.keep_every() {
            1 => Ok(()),
            distance => Err(Fault::Malformed(format!(
                "the stored grades of an opening table are {distance} apart"
            ))),
        }
    }
}
