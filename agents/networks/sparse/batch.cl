// Values a batch of positions, a work item each.

__kernel void evaluate_sparse(const int positions, const int width,
                              __global const int *networks, __global const short *features,
                              __global short *results, const int rows, const int hidden,
                              const int second, __global const short *bank) {
    const int position = get_global_id(0);
    if (position >= positions) return;
    __global const short *weights = bank + (size_t)networks[position] * rows * hidden;
    results[position] = sparse_value(weights, rows, hidden, second, features + position * width);
}
