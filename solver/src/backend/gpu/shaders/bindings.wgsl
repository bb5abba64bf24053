// The buffers and job records that all kernels share. `jobs.rs` declares the same records for the host.
//
// A tile has 64 rows of 64 lanes. Unpacked, a cell is a byte and a row is four *quarters* of 16 lanes.

const SIDE = 64u;
const QUARTERS_PER_ROW = 4u;
const QUARTERS_PER_TILE = SIDE * QUARTERS_PER_ROW;
const NONE = 0xFFFFFFFFu;
// Multiplying a byte by this repeats it in each byte of a word.
const ONES = 0x01010101u;

// Word offsets in the record of a crossing leg for one group of classes: see `move_tables.rs`.
const LEG_COINS_LEFT = 64u;
const LEG_COINS_TAKEN = 80u;
const LEG_RECORD_WORDS = 96u;

// An entry of a list of source groups holds the index of the group in its layer, below the position of that layer.
const GROUP_INDEX_BITS = 24u;

// The parameters of one dispatch.
struct Dispatch {
    first_job: u32,
    job_count: u32,
    workgroup_count: u32,
    mark_bits: u32,
    penalty: u32,
}

var<immediate> dispatch: Dispatch;

// The move tables, as words and as vectors. They start with the coins of each class, one byte for each slot.
@group(0) @binding(0) var<storage, read> plan_words: array<u32>;
@group(0) @binding(1) var<storage, read> plan_vectors: array<vec4<u32>>;
// The variable-length parts of the jobs.
@group(0) @binding(2) var<storage, read> job_words: array<u32>;
// Unpacked tiles, which the load kernel writes and the play kernel reads.
@group(0) @binding(5) var<storage, read_write> scratch: array<vec4<u32>>;

// A dispatch has two dimensions only because each is limited to 65,535 workgroups.
fn get_workgroup_index(id: vec3<u32>, size: vec3<u32>) -> u32 {
    return id.y * size.x + id.x;
}

// Returns byte `index` of the bytes that start at word `offset` of the move tables.
fn get_plan_byte(offset: u32, index: u32) -> u32 {
    return extractBits(plan_words[offset + index / 4u], index % 4u * 8u, 8u);
}

// Returns the coins of the 16 classes from `slot` on.
fn get_quarter_coins(slot: u32) -> vec4<u32> {
    return plan_vectors[slot / 16u];
}
