// Stores finished tiles at four bits a cell, and allocates their memory.
//
// A stored cell is its delta from a base just below half of its stake. A *plane* holds four bits of each cell of a
// tile. Every tile has a low plane, and a tile with a delta above 15 also has a high plane. `shader.rs` appends the
// buffers of planes, and `read_plane` and `write_plane`, which select a buffer by the high bits of a plane number.

struct FreeList {
    count: atomic<u32>,
    planes: array<u32>,
}

// The low and the high plane of each tile. The tiles of a block are consecutive, strip by strip.
@group(0) @binding(6) var<storage, read_write> directory: array<vec2<u32>>;
@group(0) @binding(7) var<storage, read_write> free_list: FreeList;

const LOW_NIBBLES = 0x0F0F0F0Fu;
const BASE_OFFSET = 7u;

// Adds each byte modulo 256, with no carry between bytes.
fn add_bytes(a: vec4<u32>, b: vec4<u32>) -> vec4<u32> {
    let low_bits = vec4(0x7F7F7F7Fu);
    return ((a & low_bits) + (b & low_bits)) ^ ((a ^ b) & ~low_bits);
}

// Returns the bases of a quarter plus `BASE_OFFSET`, given the parts of its stakes.
fn halve_stakes(lane_coins: vec4<u32>, row_coins: u32, between: u32) -> vec4<u32> {
    return ((lane_coins >> vec4(1u)) & vec4(0x7F7F7F7Fu)) + (row_coins / 2u + between / 2u) * ONES;
}

fn compute_deltas(cells: vec4<u32>, half_stakes: vec4<u32>) -> vec4<u32> {
    return add_bytes(cells, vec4(0x80808080u + BASE_OFFSET * ONES) - half_stakes) ^ vec4(0x80808080u);
}

fn restore_cells(deltas: vec4<u32>, half_stakes: vec4<u32>) -> vec4<u32> {
    return add_bytes(deltas, half_stakes + (0x80u - BASE_OFFSET) * ONES) ^ vec4(0x80808080u);
}

// Packs the low four bits of each byte.
fn pack_nibbles(bytes: vec4<u32>) -> vec2<u32> {
    let nibbles = bytes & vec4(LOW_NIBBLES);
    return nibbles.xy | (nibbles.zw << vec2(4u));
}

fn unpack_nibbles(packed: vec2<u32>) -> vec4<u32> {
    return vec4(packed, packed >> vec2(4u)) & vec4(LOW_NIBBLES);
}

// Returns the cells of one row of a block's strip.
//
// `strip` is the directory index of the strip's first tile, and `lane_slot` the slot of its first lane.
// `row` counts from the top of the strip, whose first row has the slot `row_slot`.
fn read_row(strip: u32, lane_slot: u32, row: u32, row_slot: u32, between: u32) -> array<vec4<u32>, 4> {
    let planes = directory[strip + row / SIDE];
    let row_coins = get_plan_byte(0u, row_slot + row);
    let first_quarter = row % SIDE * QUARTERS_PER_ROW;
    let low = read_plane(planes.x, first_quarter);
    var high: array<vec2<u32>, 4>;
    if planes.y != NONE {
        high = read_plane(planes.y, first_quarter);
    }
    return array(
        unpack_quarter(low[0], high[0], halve_stakes(get_quarter_coins(lane_slot), row_coins, between)),
        unpack_quarter(low[1], high[1], halve_stakes(get_quarter_coins(lane_slot + 16u), row_coins, between)),
        unpack_quarter(low[2], high[2], halve_stakes(get_quarter_coins(lane_slot + 32u), row_coins, between)),
        unpack_quarter(low[3], high[3], halve_stakes(get_quarter_coins(lane_slot + 48u), row_coins, between)),
    );
}

fn unpack_quarter(low: vec2<u32>, high: vec2<u32>, half_stakes: vec4<u32>) -> vec4<u32> {
    return restore_cells(unpack_nibbles(low) | (unpack_nibbles(high) << vec4(4u)), half_stakes);
}

// The host adds planes before the free list can run out. No dispatch both allocates and frees.
fn allocate_plane() -> u32 {
    return free_list.planes[atomicSub(&free_list.count, 1u) - 1u];
}

fn free_plane(plane: u32) {
    free_list.planes[atomicAdd(&free_list.count, 1u)] = plane;
}

// Each job of the next two kernels is two words: the first item of a range, and a count of at most 256.

// Adds ranges of new planes to the free list.
@compute @workgroup_size(256)
fn add_planes(
    @builtin(workgroup_id) id: vec3<u32>,
    @builtin(num_workgroups) size: vec3<u32>,
    @builtin(local_invocation_index) thread: u32,
) {
    let index = get_workgroup_index(id, size);
    let job = dispatch.first_job + 2u * index;
    if index < dispatch.workgroup_count && thread < job_words[job + 1u] {
        free_plane(job_words[job] + thread);
    }
}

// Frees the planes of ranges of directory entries.
@compute @workgroup_size(256)
fn free_tiles(
    @builtin(workgroup_id) id: vec3<u32>,
    @builtin(num_workgroups) size: vec3<u32>,
    @builtin(local_invocation_index) thread: u32,
) {
    let index = get_workgroup_index(id, size);
    let job = dispatch.first_job + 2u * index;
    if index < dispatch.workgroup_count && thread < job_words[job + 1u] {
        let planes = directory[job_words[job] + thread];
        free_plane(planes.x);
        if planes.y != NONE {
            free_plane(planes.y);
        }
    }
}
