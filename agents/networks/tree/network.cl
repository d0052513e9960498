// Tree networks in OpenCL C 1.2: one work item runs one program.
// program.py describes the instructions, and reference.py defines the operations.

enum { IDENTITY, SINE, LOG, SQUARE, ROOT, TANGENT, NEGATE, FIRST_BINARY };
enum { AVERAGE, DIVIDE, SUBTRACT, MULTIPLY, MAXIMUM, MINIMUM, PARABOLOID };
enum { OPCODE, CELL, FROM, OFFSET, FACTOR, INSTRUCTION_SIZE };

static int clamped(int x) { return min(max(x, -FULL_SCALE), FULL_SCALE); }

static int size_of(int x) { return x < 0 ? -x : x; }

static int with_sign_of(int size, int x) { return x < 0 ? -size : size; }

// A device's sqrt may be a few ulp out, so the guess is corrected in integers.
static int whole_root(int x) {
    int root = sqrt((float)x);
    root = root * root > x ? root - 1 : root;
    return (root + 1) * (root + 1) <= x ? root + 1 : root;
}

static int sine(int x) {
    int arch = (x * (FULL_SCALE - size_of(x)) >> 8) * 6711 >> 16;
    return clamped(arch * (50790 + (size_of(arch) * 1510 >> 10)) >> 16);
}

static int logarithm(int x) {
    int number = size_of(x) + 1;
    int power = 31 - clz(number);
    int part = (number << 12 >> power) - 4096;
    int bent = 4096 * power + part + ((part * (4096 - part) >> 12) * 355 >> 10);
    return with_sign_of(bent * 12040 >> 16, x);
}

static int tangent(int x) {
    int square = x * x >> 12;
    return x * (51557 + ((26371 + (square * 29940 >> 16)) * square >> 16)) >> 16;
}

static int unary(int operation, int x) {
    switch (operation) {
    case IDENTITY: return x;
    case SINE: return sine(x);
    case LOG: return logarithm(x);
    case SQUARE: return min(x * x >> 13, FULL_SCALE);
    case ROOT: return with_sign_of(whole_root(size_of(x) * 1024) * 25 >> 3, x);
    case TANGENT: return tangent(x);
    default: return -x;
    }
}

static int binary(int operation, int a, int b) {
    switch (operation) {
    case AVERAGE: return (a + b) >> 1;
    case DIVIDE: return clamped(a * 1000 / (b != 0 ? b : 1000));
    case SUBTRACT: return clamped(a - b);
    case MULTIPLY: return clamped(a * b >> 13);
    case MAXIMUM: return max(a, b);
    case MINIMUM: return min(a, b);
    case PARABOLOID: return (a * a - b * b) / FULL_SCALE;
    default: return (b * b - a * a) / FULL_SCALE;
    }
}

// Cells lie `stride` apart. The inputs are the first of them, and the outputs the last neurons.
static void run_tree(__global const short *code, int instructions, int neurons,
                     __global short *cells, int stride) {
    int value = 0;
    for (int index = 0; index < instructions; index++) {
        __global const short *instruction = code + index * INSTRUCTION_SIZE;
        __global short *cell = cells + instruction[CELL] * stride;
        const int opcode = instruction[OPCODE], shift = instruction[OFFSET];
        if (opcode < FIRST_BINARY) {
            *cell = value;
            const int source = cells[instruction[FROM] * stride] + shift;
            value = unary(opcode, clamped(source * instruction[FACTOR] >> 12));
        } else {
            value = binary(opcode - FIRST_BINARY, *cell, value);
        }
    }
    cells[(neurons - 1) * stride] = value;
}
