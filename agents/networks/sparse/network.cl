// Sparse networks in OpenCL C 1.2: one work item values one position, 32 hidden units at a time.
// genome.py describes the genome, and reference.py defines the result.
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

static int sparse_value(__global const short *weights, int rows, int hidden,
                        FEATURE_SPACE const short *active) {
    __global const short *biases = weights + (rows - 3) * hidden;
    int16 logits = 0;
    for (int chunk = 0; chunk < hidden / 16; chunk += 2) {
        int16 low = units_at(biases, chunk), high = units_at(biases, chunk + 1);
        for (int index = 1; index <= active[0]; index++) {
            __global const short *row = weights + active[index] * hidden;
            low += units_at(row, chunk);
            high += units_at(row, chunk + 1);
        }
        logits += rectified(low) * units_at(biases + hidden, chunk) >> 10;
        logits += rectified(high) * units_at(biases + hidden, chunk + 1) >> 10;
    }
    int lanes[16], logit = 4 * biases[2 * hidden];
    vstore16(logits, 0, lanes);
    for (int lane = 0; lane < 16; lane++) logit += lanes[lane];
    return squash(logit);
}
