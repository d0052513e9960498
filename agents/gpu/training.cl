// One step of training, as agents/learning/backprop.py and adam.py take it. Every sum has the same
// order as there, so that every bit is the same. The host defines the names in capitals.

#pragma OPENCL FP_CONTRACT OFF

// The rows after the facts', counted from the first of them. The links follow, and TOP is the last.
#define BIASES 0
#define DIRECT 1
#define LINKS 2

float rectify(float sum) {
    sum = sum > 0 ? sum : 0;
    return sum < LARGEST ? sum : LARGEST;
}

float squash(float logit) {
    float z = fabs(logit), p = z + z * z * (1 + z * TWO_THIRDS);
    return (logit > 0 ? p : -p) / (1 + p);
}

// Adds the second half of the numbers to the first, until one is left.
float total(float *numbers, int count) {
    for (int span = count / 2; span; span /= 2)
        for (int at = 0; at < span; at++) numbers[at] += numbers[at + span];
    return numbers[0];
}

// A work group takes one example. It writes the example's term, its units, and its gradient of the
// row TOP, whose last number is the error of the output.
__kernel void find_example_terms(
    int step, int batch, int facts, int hidden, int second, __global const float *weights,
    __global float *terms, __global float *all_units, __global float *tops, int columns,
    __global const short *examples, __global const float *targets, __global float *errors
) {
    __local float units[MAX_HIDDEN], blocks[MAX_HIDDEN / WIDTH], upper[SECOND_UNITS];
    int example = get_group_id(0), item = get_local_id(0), items = get_local_size(0);
    __global const short *active = examples + (step * batch + example) * columns + FACTS;
    __global const float *direct = weights + (facts + DIRECT) * hidden;
    __global const float *links = weights + (facts + LINKS) * hidden, *top = links + second * hidden;
    __global float *own_top = tops + example * (2 * second + 1);
    float products[WIDTH], upper_errors[SECOND_UNITS];

    for (int unit = item; unit < hidden; unit += items) {
        float sum = weights[(facts + BIASES) * hidden + unit];
        for (int index = 1; index <= active[0]; index++)
            sum += weights[active[index] * hidden + unit];
        all_units[example * hidden + unit] = units[unit] = rectify(sum);
    }
    barrier(CLK_LOCAL_MEM_FENCE);

    for (int block = item; block < hidden / WIDTH; block += items) {
        for (int at = 0; at < WIDTH; at++)
            products[at] = units[block * WIDTH + at] * direct[block * WIDTH + at];
        blocks[block] = total(products, WIDTH);
    }
    for (int at = item; at < second; at += items) {
        float sum = top[at];
        for (int unit = 0; unit < hidden; unit++)
            if (units[unit] > 0) sum += links[SECOND_UNITS * unit + at] * units[unit];
        upper[at] = rectify(sum);
    }
    barrier(CLK_LOCAL_MEM_FENCE);

    float logit = 0;
    for (int block = 0; block < hidden / WIDTH; block++) logit += blocks[block];
    if (second) {
        for (int at = 0; at < SECOND_UNITS; at++) products[at] = upper[at] * top[SECOND_UNITS + at];
        logit += total(products, SECOND_UNITS);
    }
    float error = squash(logit + top[2 * second]) - targets[step * batch + example];
    for (int at = 0; at < SECOND_UNITS; at++)
        upper_errors[at] = second && upper[at] > 0 ? top[SECOND_UNITS + at] * error : 0;
    if (item == 0) {
        for (int at = 0; at < second; at++) {
            own_top[at] = upper_errors[at];
            own_top[SECOND_UNITS + at] = upper[at] * error;
        }
        errors[step * batch + example] = own_top[2 * second] = error;
    }
    for (int unit = item; unit < hidden; unit += items) {
        float back = 0;
        if (second && units[unit] > 0) {
            for (int at = 0; at < SECOND_UNITS; at++)
                products[at] = links[SECOND_UNITS * unit + at] * upper_errors[at];
            back = total(products, SECOND_UNITS);
        }
        terms[example * hidden + unit] = units[unit] > 0 ? back + direct[unit] * error : 0;
    }
}

// A work item adds up one weight's gradient over one part of the batch, in a row after the facts'.
__kernel void find_part_terms(
    int batch, int part, int hidden, int second, __global float *terms,
    __global const float *all_units, __global const float *tops
) {
    int item = get_global_id(0), other_rows = LINKS + second + 1, top_size = 2 * second + 1;
    int column = item % hidden, row = item / hidden % other_rows;
    int first = item / hidden / other_rows * part, link = (row - LINKS) * hidden + column;
    if (first >= batch) return;
    float sum = 0;
    for (int example = first; example < min(first + part, batch); example++) {
        __global const float *units = all_units + example * hidden, *top = tops + example * top_size;
        if (row == BIASES) sum += terms[example * hidden + column];
        else if (row == DIRECT) sum += units[column] * top[2 * second];
        else if (row < LINKS + second) sum += top[link % SECOND_UNITS] * units[link / SECOND_UNITS];
        else if (column < top_size) sum += top[column];
    }
    terms[batch * hidden + item] = sum;
}

// A work item updates one weight, in one of the rows that the step visits.
__kernel void visit_rows(
    int step, int first_visit, int last_visit, int steps, int rows, int hidden,
    __global float *state, __global const float *terms, __global const int *visits,
    __global const int *term_numbers, __global const float *all_factors
) {
    int number = first_visit + get_global_id(0) / hidden, unit = get_global_id(0) % hidden;
    if (number > last_visit) return;
    __global const int *visit = visits + 3 * number;
    __global const float *factors = all_factors + (step * steps + visit[GAP] - 1) * FACTORS;
    __global float *own = state + visit[ROW] * hidden + unit;
    int layer = rows * hidden;

    float slope = TINY;
    for (int at = visit[FIRST_TERM]; at < visit[3 + FIRST_TERM]; at++)
        slope += terms[term_numbers[at] * hidden + unit];
    float trend = own[MOMENTUM * layer] * BETA + slope * ONE_MINUS_BETA;
    float square = own[SQUARES * layer] * factors[OLD_SQUARE] + slope * slope * factors[NEW_SQUARE];
    float change = trend / (sqrt(square) + EPSILON) * factors[PUSH];
    float weight = own[WEIGHTS * layer] * factors[KEPT_WEIGHT] - change;
    weight = weight > -LARGEST ? weight : -LARGEST;
    weight = weight < LARGEST ? weight : LARGEST;
    own[WEIGHTS * layer] = weight;
    own[MOMENTUM * layer] = trend * factors[KEPT_MOMENTUM];
    own[SQUARES * layer] = square * factors[KEPT_SQUARE];
    if (factors[TO_MEAN] > 0) own[MEAN * layer] += (weight - own[MEAN * layer]) * factors[TO_MEAN];
}
