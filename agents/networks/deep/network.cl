// Deep networks in OpenCL C 1.2: one work item values one position, 16 hidden units at a time.
// genome.py describes the genome, simd.py pairs its links, and reference.py defines the result.
// Sums are unsigned, since they may wrap. `squash` and `rectified` are the sparse networks'.

#define DEEP_SECOND 32

static uint16 widened(short16 weights) { return as_uint16(convert_int16(weights)); }

static uint lane_total(uint16 lanes) {
    uint each[16], total = 0;
    vstore16(lanes, 0, each);
    for (int lane = 0; lane < 16; lane++) total += each[lane];
    return total;
}

// What a pair of units adds to 16 of the second layer. Oclgrind crashes on `.even` and `.odd`.
static uint16 linked(__global const short16 *links, uint even, uint odd) {
    const int16 pairs = *(__global const int16 *)links;
    return even * as_uint16(pairs << 16 >> 16) + odd * as_uint16(pairs >> 16);
}

// `chunks` is the length of a row, in sixteens.
static int deep_value(__global const short16 *weights, int rows, int chunks,
                      __global const short *active) {
    __global const short16 *top = weights + (rows - 1) * chunks;
    __global const short16 *links = top - DEEP_SECOND * chunks;
    __global const short16 *direct = links - chunks, *biases = direct - chunks;
    uint16 low = widened(top[0]) << 12, high = widened(top[1]) << 12, logits = 0;
    for (int chunk = 0; chunk < chunks; chunk++) {
        short16 sums = biases[chunk];
        for (int index = 1; index <= active[0]; index++)
            sums = add_sat(sums, weights[active[index] * chunks + chunk]);
        const uint16 units = widened(max(sums, (short16)0));
        logits += units * widened(direct[chunk]);
        uint lanes[16];
        vstore16(units, 0, lanes);
        for (int lane = 0; lane < 16; lane += 2, links += 4) {
            low += linked(links, lanes[lane], lanes[lane + 1]);
            high += linked(links + 2, lanes[lane], lanes[lane + 1]);
        }
    }
    logits += as_uint16(rectified(as_int16(low) >> 12)) * widened(top[2]);
    logits += as_uint16(rectified(as_int16(high) >> 12)) * widened(top[3]);
    return squash(as_int(lane_total(logits) + (widened(top[4]).s0 << 12)) >> 10);
}

__kernel void evaluate_deep(const int positions, const int width, __global const int *networks,
                            __global const short *features, __global short *results,
                            const int rows, const int hidden, __global const short16 *bank) {
    const int position = get_global_id(0), chunks = hidden / 16;
    if (position >= positions) return;
    __global const short16 *weights = bank + (size_t)networks[position] * rows * chunks;
    results[position] = deep_value(weights, rows, chunks, features + position * width);
}
