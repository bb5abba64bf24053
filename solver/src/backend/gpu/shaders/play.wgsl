// Computes one tile for each workgroup from the rows in `scratch`, and stores it. Each thread has one quarter of a row.
//
// The arithmetic is that of the CPU's kernel. GPUs have no byte-wise maximum, but the maximum of two words has the
// maximum of their top bytes. So a quarter is held four times, shifted so that each of its bytes is on top once.

struct PlayJob {
    first_workgroup: u32,
    first_lane_group: u32,
    lane_slot: u32,
    lane_class_count: u32,
    row_slot: u32,
    row_class_count: u32,
    between: u32,
    row_tables: u32,
    inner_scratch: u32,
    inner_group_count: u32,
    crossings: u32,
    crossing_count: u32,
    partial_scratch: u32,
    first_tile: u32,
}

// A crossing that some lane and some row of the tile both have.
struct ActiveCrossing {
    lane_record: u32,
    row_record: u32,
    first_quarter: u32,
    // The coins between the halves that remain, plus those that the opponent may decline.
    coins_left: u32,
    // The coins between the halves that are taken.
    coins_taken: u32,
}

// In `byte_k`, byte `k` of each word of a quarter is the top byte.
struct TopBytes {
    byte_0: vec4<u32>,
    byte_1: vec4<u32>,
    byte_2: vec4<u32>,
    byte_3: vec4<u32>,
}

const CROSSING_WORDS = 8u;
// Coins taken are counted up to the shortest chain that can be declined.
const LONG_CHAIN = 3u;

@group(0) @binding(4) var<storage, read> play_jobs: array<PlayJob>;

var<workgroup> active_crossings: array<ActiveCrossing, QUARTERS_PER_TILE>;
var<workgroup> active_crossing_count: atomic<u32>;
var<workgroup> is_wide: atomic<u32>;
var<workgroup> tile_planes: array<u32, 2>;

fn split_bytes(words: vec4<u32>) -> TopBytes {
    return TopBytes(words << vec4(24u), words << vec4(16u), words << vec4(8u), words);
}

fn join_bytes(bytes: TopBytes) -> vec4<u32> {
    let top = vec4(0xFF000000u);
    return (bytes.byte_0 >> vec4(24u)) | ((bytes.byte_1 & top) >> vec4(16u))
        | ((bytes.byte_2 & top) >> vec4(8u)) | (bytes.byte_3 & top);
}

fn select_maximum(a: TopBytes, b: TopBytes) -> TopBytes {
    return TopBytes(max(a.byte_0, b.byte_0), max(a.byte_1, b.byte_1), max(a.byte_2, b.byte_2), max(a.byte_3, b.byte_3));
}

fn select_minimum(a: TopBytes, b: TopBytes) -> TopBytes {
    return TopBytes(min(a.byte_0, b.byte_0), min(a.byte_1, b.byte_1), min(a.byte_2, b.byte_2), min(a.byte_3, b.byte_3));
}

// Returns the bits of a cell that hold points, in each byte. A long move is loony, so it has the lowest mark.
fn get_point_bits() -> vec4<u32> {
    return vec4(((0xFFu << dispatch.mark_bits) & 0xFFu) * ONES);
}

fn find_play_job(workgroup: u32) -> PlayJob {
    var first = dispatch.first_job;
    for (var count = dispatch.job_count; count > 1u; count -= count / 2u) {
        if play_jobs[first + count / 2u].first_workgroup <= workgroup {
            first += count / 2u;
        }
    }
    return play_jobs[first];
}

// Returns the mover's points after the best move of class `row` inside its half.
//
// `sources` is this thread's quarter of the first source row, and `outside` the stake outside the row's half.
fn play_inner_moves(tables: u32, row: u32, sources: u32, outside: vec4<u32>) -> TopBytes {
    var best: TopBytes;
    let starts = tables + 2u * row;
    let short_end = plan_words[starts + 2u];
    for (var offset = plan_words[starts]; offset < short_end; offset += 4u) {
        let quarters = plan_vectors[(tables + offset) / 4u] * QUARTERS_PER_ROW + sources;
        let first = select_maximum(split_bytes(scratch[quarters.x]), split_bytes(scratch[quarters.y]));
        let second = select_maximum(split_bytes(scratch[quarters.z]), split_bytes(scratch[quarters.w]));
        best = select_maximum(best, select_maximum(first, second));
    }
    let long_end = plan_words[starts + 3u];
    for (var offset = plan_words[starts + 1u]; offset < long_end; offset++) {
        let long_move = plan_words[tables + offset];
        let if_taken = scratch[(long_move >> 8u) * QUARTERS_PER_ROW + sources] & get_point_bits();
        let if_declined = ((outside + (long_move & 0xFFu) * ONES) << vec4(dispatch.mark_bits)) - if_taken;
        best = select_maximum(best, select_minimum(split_bytes(if_taken), split_bytes(if_declined)));
    }
    return best;
}

// Appends the `CrossingJob` at word `job` to `active_crossings`, if both groups have a class with its legs.
fn activate_crossing(job: u32, lane_group: u32, row_group: u32) {
    let lane_record = plan_words[job_words[job] + lane_group];
    let row_record = plan_words[job_words[job + 2u] + row_group];
    if lane_record != NONE && row_record != NONE {
        active_crossings[atomicAdd(&active_crossing_count, 1u)] = ActiveCrossing(
            job_words[job + 1u] + lane_record * LEG_RECORD_WORDS,
            job_words[job + 3u] + row_record * LEG_RECORD_WORDS,
            (job_words[job + 4u] + lane_record * job_words[job + 5u]) * QUARTERS_PER_TILE,
            job_words[job + 6u],
            job_words[job + 7u],
        );
    }
}

// Returns the mover's points after a crossing that leads to the scratch row `source`.
fn play_crossing(crossing: ActiveCrossing, source: u32, row: u32, quarter: u32) -> TopBytes {
    let cells = scratch[crossing.first_quarter + source * QUARTERS_PER_ROW + quarter];
    let row_left = get_plan_byte(crossing.row_record + LEG_COINS_LEFT, row) + crossing.coins_left;
    let row_taken = get_plan_byte(crossing.row_record + LEG_COINS_TAKEN, row) + crossing.coins_taken;
    let left = plan_vectors[(crossing.lane_record + LEG_COINS_LEFT) / 4u + quarter] + row_left * ONES;
    let taken = plan_vectors[(crossing.lane_record + LEG_COINS_TAKEN) / 4u + quarter] + min(row_taken, LONG_CHAIN) * ONES;
    // A sum of three to six reaches bit 2 when one is added.
    let is_long = (((taken + ONES) >> vec4(2u)) & vec4(ONES)) * 0xFFu;
    let if_taken = cells & (get_point_bits() | ~is_long);
    let if_declined = (((left & is_long) << vec4(dispatch.mark_bits)) - (if_taken & is_long)) | ~is_long;
    return select_minimum(split_bytes(if_taken), split_bytes(if_declined));
}

// Returns the sum of a cell and the mover's result, for each of `stakes`.
fn compute_totals(stakes: vec4<u32>) -> vec4<u32> {
    if dispatch.mark_bits == 0u {
        return stakes;
    }
    // The players' marks add up to 2, and on the full board the mark is 1.
    let has_coins = ((stakes + (0x7Fu - dispatch.penalty) * ONES) >> vec4(7u)) & vec4(ONES);
    return (stakes << vec4(dispatch.mark_bits)) + ONES + has_coins;
}

// Returns all ones in the first `lane_count` bytes of a quarter.
fn mask_lanes(lane_count: i32) -> vec4<u32> {
    let byte_counts = vec4<u32>(clamp(lane_count - vec4(0, 4, 8, 12), vec4(0), vec4(4)));
    return ~((vec4(NONE) << (byte_counts * 4u)) << (byte_counts * 4u));
}

// Stores the deltas of each thread's quarter as the tile with this directory index.
fn store_tile(tile: u32, deltas: vec4<u32>, thread: u32) {
    let high_bits = (deltas >> vec4(4u)) & vec4(LOW_NIBBLES);
    if any(high_bits != vec4(0u)) && atomicExchange(&is_wide, 1u) == 0u {
        tile_planes[1] = allocate_plane();
    }
    workgroupBarrier();
    write_plane(tile_planes[0], thread, pack_nibbles(deltas));
    if tile_planes[1] != NONE {
        write_plane(tile_planes[1], thread, pack_nibbles(high_bits));
    }
    if thread == 0u {
        directory[tile] = vec2(tile_planes[0], tile_planes[1]);
    }
}

@compute @workgroup_size(256)
fn play_tiles(
    @builtin(workgroup_id) id: vec3<u32>,
    @builtin(num_workgroups) size: vec3<u32>,
    @builtin(local_invocation_index) thread: u32,
) {
    let workgroup = get_workgroup_index(id, size);
    if workgroup >= dispatch.workgroup_count {
        return;
    }
    var low_plane = NONE;
    if thread == 0u {
        low_plane = allocate_plane();
        tile_planes[1] = NONE;
        atomicStore(&is_wide, 0u);
    }
    workgroupBarrier();

    let job = find_play_job(workgroup);
    let row_group_count = (job.row_class_count + SIDE - 1u) / SIDE;
    let tile_offset = workgroup - job.first_workgroup;
    let lane_group = job.first_lane_group + tile_offset / row_group_count;
    let row_group = tile_offset % row_group_count;
    let quarter = thread % QUARTERS_PER_ROW;
    let row = row_group * SIDE + thread / QUARTERS_PER_ROW;
    let first_lane = lane_group * SIDE + quarter * 16u;
    let lane_coins = get_quarter_coins(job.lane_slot + first_lane);
    let outside = lane_coins + job.between * ONES;

    var best: TopBytes;
    if job.row_tables != NONE && row < job.row_class_count {
        let first_source = job.inner_scratch + tile_offset / row_group_count * job.inner_group_count;
        best = play_inner_moves(job.row_tables, row, first_source * QUARTERS_PER_TILE + quarter, outside);
    }
    for (var first = 0u; first < job.crossing_count; first += QUARTERS_PER_TILE) {
        if thread == 0u {
            atomicStore(&active_crossing_count, 0u);
        }
        workgroupBarrier();
        if first + thread < job.crossing_count {
            activate_crossing(job.crossings + (first + thread) * CROSSING_WORDS, lane_group, row_group);
        }
        workgroupBarrier();
        let active_count = atomicLoad(&active_crossing_count);
        for (var index = 0u; index < active_count; index++) {
            let crossing = active_crossings[index];
            let source = plan_words[crossing.row_record + row % SIDE];
            if source != NONE {
                best = select_maximum(best, play_crossing(crossing, source, row % SIDE, quarter));
            }
        }
        workgroupBarrier();
    }

    let row_coins = get_plan_byte(0u, job.row_slot + row);
    var cells = compute_totals(outside + row_coins * ONES) - join_bytes(best);
    if job.partial_scratch != NONE {
        let partial = scratch[(job.partial_scratch + tile_offset) * QUARTERS_PER_TILE + thread];
        cells = join_bytes(select_minimum(split_bytes(cells), split_bytes(partial)));
    }
    // Lanes and rows past the end of a layer get a delta of zero, so that they never make a tile wide.
    let lane_count = select(0, i32(job.lane_class_count) - i32(first_lane), row < job.row_class_count);
    let deltas = compute_deltas(cells, halve_stakes(lane_coins, row_coins, job.between)) & mask_lanes(lane_count);
    if thread == 0u {
        tile_planes[0] = low_plane;
    }
    store_tile(job.first_tile + lane_group * row_group_count + row_group, deltas, thread);
}
