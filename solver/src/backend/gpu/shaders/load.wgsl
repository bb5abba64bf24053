// Unpacks stored tiles into `scratch`, so that each has a pass's lanes as its lanes and source classes as its rows.
//
// A block that has the lanes as its rows is transposed. For a crossing, each lane first selects the stored row that
// its leg leads to. The play kernel then reads whole rows for every kind of move.

const TILES_PER_LOAD = 8u;

struct LoadJob {
    first_workgroup: u32,
    first_lane_group: u32,
    lane_group_count: u32,
    source_groups: u32,
    source_group_count: u32,
    source_slot: u32,
    leg_records: u32,
    leg_groups: u32,
    blocks: u32,
    is_transposed: u32,
    between: u32,
    scratch: u32,
    scratch_stride: u32,
}

@group(0) @binding(3) var<storage, read> load_jobs: array<LoadJob>;

var<workgroup> transposed_words: array<u32, 1096>;

// The padding puts the words that neighbouring threads access in different memory banks.
fn get_transposed_index(row: u32, word: u32) -> u32 {
    return row * 17u + row / 32u * 8u + word;
}

fn find_load_job(workgroup: u32) -> LoadJob {
    var first = dispatch.first_job;
    for (var count = dispatch.job_count; count > 1u; count -= count / 2u) {
        if load_jobs[first + count / 2u].first_workgroup <= workgroup {
            first += count / 2u;
        }
    }
    return load_jobs[first];
}

// Reads one word from each of four rows, and transposes those 4 x 4 bytes.
fn transpose_words(row: u32, word: u32) -> vec4<u32> {
    let first = get_transposed_index(row, word);
    let even_rows = vec2(transposed_words[first], transposed_words[first + 34u]);
    let odd_rows = vec2(transposed_words[first + 17u], transposed_words[first + 51u]);
    let mask = vec2(0x00FF00FFu);
    let even = (even_rows & mask) | ((odd_rows << vec2(8u)) & ~mask);
    let odd = ((even_rows >> vec2(8u)) & mask) | (odd_rows & ~mask);
    let upper = vec2(even.x, odd.x);
    let lower = vec2(even.y, odd.y);
    return vec4((upper & vec2(0xFFFFu)) | (lower << vec2(16u)), (upper >> vec2(16u)) | (lower & vec2(0xFFFF0000u)));
}

fn write_transposed_quarter(row: u32, quarter: u32, cells: vec4<u32>) {
    let first = get_transposed_index(row, quarter * 4u);
    transposed_words[first] = cells.x;
    transposed_words[first + 1u] = cells.y;
    transposed_words[first + 2u] = cells.z;
    transposed_words[first + 3u] = cells.w;
}

// Each thread has one row. Writes the transpose of those rows to the scratch tile that starts at `tile`.
fn store_transposed(tile: u32, row: array<vec4<u32>, 4>, thread: u32) {
    write_transposed_quarter(thread, 0u, row[0]);
    write_transposed_quarter(thread, 1u, row[1]);
    write_transposed_quarter(thread, 2u, row[2]);
    write_transposed_quarter(thread, 3u, row[3]);
    workgroupBarrier();
    let quarter = thread % QUARTERS_PER_ROW;
    let word = thread / QUARTERS_PER_ROW;
    let a = transpose_words(quarter * 16u, word);
    let b = transpose_words(quarter * 16u + 4u, word);
    let c = transpose_words(quarter * 16u + 8u, word);
    let d = transpose_words(quarter * 16u + 12u, word);
    let first = tile + word * 4u * QUARTERS_PER_ROW + quarter;
    scratch[first] = vec4(a.x, b.x, c.x, d.x);
    scratch[first + QUARTERS_PER_ROW] = vec4(a.y, b.y, c.y, d.y);
    scratch[first + 2u * QUARTERS_PER_ROW] = vec4(a.z, b.z, c.z, d.z);
    scratch[first + 3u * QUARTERS_PER_ROW] = vec4(a.w, b.w, c.w, d.w);
    workgroupBarrier();
}

fn store_row(first_quarter: u32, row: array<vec4<u32>, 4>) {
    scratch[first_quarter] = row[0];
    scratch[first_quarter + 1u] = row[1];
    scratch[first_quarter + 2u] = row[2];
    scratch[first_quarter + 3u] = row[3];
}

// A workgroup loads up to `TILES_PER_LOAD` source groups for one group of lanes.
@compute @workgroup_size(64)
fn load_tiles(
    @builtin(workgroup_id) id: vec3<u32>,
    @builtin(num_workgroups) size: vec3<u32>,
    @builtin(local_invocation_index) thread: u32,
) {
    let workgroup = get_workgroup_index(id, size);
    if workgroup >= dispatch.workgroup_count {
        return;
    }
    let job = find_load_job(workgroup);
    let lane_offset = (workgroup - job.first_workgroup) % job.lane_group_count;
    let lane_group = job.first_lane_group + lane_offset;
    let first_source = (workgroup - job.first_workgroup) / job.lane_group_count * TILES_PER_LOAD;

    // The class that this thread's lane reads, and the `StoredBlock` that holds it.
    var lane_class = lane_group * SIDE + thread;
    var block = job.blocks;
    if job.leg_records != NONE {
        let source = plan_words[job.leg_records + lane_group * LEG_RECORD_WORDS + thread];
        lane_class = NONE;
        if source != NONE {
            let entry = plan_words[job.leg_groups + source / SIDE];
            lane_class = extractBits(entry, 0u, GROUP_INDEX_BITS) * SIDE + source % SIDE;
            block += (entry >> GROUP_INDEX_BITS) * 3u;
        }
    }
    let first_tile = job_words[block];
    let tiles_per_strip = job_words[block + 1u];
    let lane_slot = job_words[block + 2u];

    for (var source = first_source; source < min(first_source + TILES_PER_LOAD, job.source_group_count); source++) {
        let source_group = extractBits(plan_words[job.source_groups + source], 0u, GROUP_INDEX_BITS);
        let is_transposed = job.is_transposed != 0u;
        let strip = select(lane_group, source_group, is_transposed);
        // A lane with no source gets zero, which is also the result of having no move.
        var row: array<vec4<u32>, 4>;
        if lane_class != NONE && first_tile != NONE {
            row = read_row(
                first_tile + strip * tiles_per_strip,
                select(lane_slot, job.source_slot, is_transposed) + strip * SIDE,
                select(source_group * SIDE + thread, lane_class, is_transposed),
                select(job.source_slot, lane_slot, is_transposed),
                job.between,
            );
        }
        let tile = (job.scratch + lane_offset * job.scratch_stride + source) * QUARTERS_PER_TILE;
        if is_transposed {
            store_transposed(tile, row, thread);
        } else {
            store_row(tile + thread * QUARTERS_PER_ROW, row);
        }
    }
}

// Copies single cells to `scratch`, each to the first byte of a quarter. A job is a `CellProbe` of six words.
@compute @workgroup_size(64)
fn probe_cells(
    @builtin(workgroup_id) id: vec3<u32>,
    @builtin(num_workgroups) size: vec3<u32>,
    @builtin(local_invocation_index) thread: u32,
) {
    let index = get_workgroup_index(id, size) * 64u + thread;
    if index < dispatch.job_count {
        let job = dispatch.first_job + 6u * index;
        var row = read_row(job_words[job], job_words[job + 1u], job_words[job + 2u], job_words[job + 3u], job_words[job + 4u]);
        let lane = job_words[job + 5u];
        scratch[index] = vec4(row[lane / 16u][lane / 4u % 4u] >> (lane % 4u * 8u));
    }
}
