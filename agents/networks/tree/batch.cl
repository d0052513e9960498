// Values a batch of positions, a work item each.

// all_cells is [cell, position], so that neighbouring work items touch neighbouring memory.
__kernel void evaluate_tree(const int positions, const int inputs,
                            __global const int *networks, __global const short *features,
                            __global short *results, const int outputs, __global short *all_cells,
                            __global const short *code, __global const int *programs) {
    const int position = get_global_id(0);
    if (position >= positions) return;
    __global const int *program = programs + 3 * networks[position];
    __global short *cells = all_cells + position;
    const int first = program[0], last = program[1], neurons = program[2];

    for (int index = 0; index < inputs; index++)
        cells[index * positions] = features[position * inputs + index];
    run_tree(code + (size_t)first * INSTRUCTION_SIZE, last - first, neurons, cells, positions);
    for (int index = 0; index < outputs; index++)
        results[position * outputs + index] = cells[(neurons - outputs + index) * positions];
}
