// Sparse networks in OpenCL C 1.2: one work item values one position.
// genome.py describes the genome, simd.py pairs its links, and reference.py defines the result.
// FEATURE_SPACE names the memory in which the features lie.

static int squash(int logit) {
    const long z = min(logit < 0 ? -logit : logit, 1 << 20);
    const long p = z + (z * z >> 14) + (z * z >> 14) * z / 24576;
    const int size = FULL_SCALE * p / (p + 16384);
    return logit < 0 ? -size : size;
}

// Every row starts at a multiple of 32 bytes. vload16 could not know that, and would load short by
// short on NVIDIA's GPUs.
static int16 units_at(__global const short *row, int chunk) {
    return convert_int16(((__global const short16 *)row)[chunk]);
}

static int16 rectified(int16 sums) { return min(max(sums, (int16)0), (int16)32767); }

static uint lane_total(uint16 lanes) {
    uint each[16], total = 0;
    vstore16(lanes, 0, each);
    for (int lane = 0; lane < 16; lane++) total += each[lane];
    return total;
}

static int logit_of_one_layer(__global const short *weights, int rows, int hidden,
                              FEATURE_SPACE const short *active) {
    __global const short *biases = weights + (rows - 3) * hidden;
    int logit = 4 * biases[2 * hidden];
    for (int chunk = 0; chunk < hidden / 16; chunk += 2) {
        int16 low = units_at(biases, chunk), high = units_at(biases, chunk + 1);
        for (int index = 1; index <= active[0]; index++) {
            __global const short *row = weights + active[index] * hidden;
            low += units_at(row, chunk);
            high += units_at(row, chunk + 1);
        }
        low = rectified(low) * units_at(biases + hidden, chunk) >> 10;
        high = rectified(high) * units_at(biases + hidden, chunk + 1) >> 10;
        logit += as_int(lane_total(as_uint16(low + high)));
    }
    return logit;
}

// With two layers the sums are unsigned, since they may wrap.
static uint16 widened(short16 weights) { return as_uint16(convert_int16(weights)); }

// What a pair of units adds to 16 of the second layer. Oclgrind crashes on `.even` and `.odd`.
static uint16 linked(__global const short16 *links, uint even, uint odd) {
    const int16 pairs = *(__global const int16 *)links;
    return even * as_uint16(pairs << 16 >> 16) + odd * as_uint16(pairs >> 16);
}

// `chunks` is the length of a row, in sixteens. The second layer has 32 units.
static int logit_of_two_layers(__global const short16 *weights, int rows, int chunks,
                               FEATURE_SPACE const short *active) {
    __global const short16 *top = weights + (rows - 1) * chunks, *links = top - 32 * chunks;
    __global const short16 *direct = links - chunks, *biases = direct - chunks;
    uint16 low = widened(top[0]) << 12, high = widened(top[1]) << 12;
    uint logit = widened(top[4]).s0 << 12;
    for (int chunk = 0; chunk < chunks; chunk++) {
        short16 sums = biases[chunk];
        for (int index = 1; index <= active[0]; index++)
            sums = add_sat(sums, weights[active[index] * chunks + chunk]);
        const uint16 units = widened(max(sums, (short16)0));
        logit += lane_total(units * widened(direct[chunk]));
        uint lanes[16];
        vstore16(units, 0, lanes);
        // Unrolled, this loop takes so many registers that a GPU runs fewer work items at once.
#pragma unroll 1
        for (int lane = 0; lane < 16; lane += 2, links += 4) {
            low += linked(links, lanes[lane], lanes[lane + 1]);
            high += linked(links + 2, lanes[lane], lanes[lane + 1]);
        }
    }
    low = as_uint16(rectified(as_int16(low) >> 12)) * widened(top[2]);
    high = as_uint16(rectified(as_int16(high) >> 12)) * widened(top[3]);
    return as_int(logit + lane_total(low + high)) >> 10;
}

// `active` holds the number of true facts, and then their numbers.
static int sparse_value(__global const short *weights, int rows, int hidden, int second,
                        FEATURE_SPACE const short *active) {
    if (!second) return squash(logit_of_one_layer(weights, rows, hidden, active));
    return squash(
        logit_of_two_layers((__global const short16 *)weights, rows, hidden / 16, active));
}
