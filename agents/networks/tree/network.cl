// Tree networks in OpenCL C 1.2: one work item runs one program.
// program.py describes the instructions, and reference.py defines the operations.
// WIDE(name) adds to a name the number of positions that go through together, or nothing for one.

enum { IDENTITY, SINE, LOG, SQUARE, ROOT, TANGENT, NEGATE, FIRST_BINARY };
enum { AVERAGE, DIVIDE, SUBTRACT, MULTIPLY, MAXIMUM, MINIMUM, PARABOLOID };
enum { OPCODE, CELL, FROM, OFFSET, FACTOR, INSTRUCTION_SIZE };

typedef WIDE(int) Lanes;
typedef WIDE(short) Cell;

static Lanes clamped(Lanes x) { return min(max(x, (Lanes)-FULL_SCALE), (Lanes)FULL_SCALE); }

static Lanes size_of(Lanes x) { return x < 0 ? -x : x; }

static Lanes with_sign_of(Lanes size, Lanes x) { return x < 0 ? -size : size; }

// A device's sqrt may be a few ulp out, so the guess is corrected in integers.
static Lanes whole_root(Lanes x) {
    Lanes root = WIDE(convert_int)(sqrt(WIDE(convert_float)(x)));
    root = root * root > x ? root - 1 : root;
    return (root + 1) * (root + 1) <= x ? root + 1 : root;
}

static Lanes sine(Lanes x) {
    Lanes arch = (x * (FULL_SCALE - size_of(x)) >> 8) * 6711 >> 16;
    return clamped(arch * (50790 + (size_of(arch) * 1510 >> 10)) >> 16);
}

static Lanes logarithm(Lanes x) {
    Lanes number = size_of(x) + 1;
    Lanes power = 31 - clz(number);
    Lanes part = (number << 12 >> power) - 4096;
    Lanes bent = 4096 * power + part + ((part * (4096 - part) >> 12) * 355 >> 10);
    return with_sign_of(bent * 12040 >> 16, x);
}

static Lanes tangent(Lanes x) {
    Lanes square = x * x >> 12;
    return x * (51557 + ((26371 + (square * 29940 >> 16)) * square >> 16)) >> 16;
}

static Lanes unary(int operation, Lanes x) {
    switch (operation) {
    case IDENTITY: return x;
    case SINE: return sine(x);
    case LOG: return logarithm(x);
    case SQUARE: return min(x * x >> 13, (Lanes)FULL_SCALE);
    case ROOT: return with_sign_of(whole_root(size_of(x) * 1024) * 25 >> 3, x);
    case TANGENT: return tangent(x);
    default: return -x;
    }
}

static Lanes binary(int operation, Lanes a, Lanes b) {
    switch (operation) {
    case AVERAGE: return (a + b) >> 1;
    case DIVIDE: return clamped(a * 1000 / (b != 0 ? b : (Lanes)1000));
    case SUBTRACT: return clamped(a - b);
    case MULTIPLY: return clamped(a * b >> 13);
    case MAXIMUM: return max(a, b);
    case MINIMUM: return min(a, b);
    case PARABOLOID: return (a * a - b * b) / FULL_SCALE;
    default: return (b * b - a * a) / FULL_SCALE;
    }
}

// The inputs are the first cells, which lie a stride apart, and the outputs the last neurons.
static void run_tree(__global const short *code, int instructions, int neurons,
                     __global Cell *cells, int stride) {
    Lanes value = 0;
    for (int index = 0; index < instructions; index++) {
        __global const short *instruction = code + index * INSTRUCTION_SIZE;
        __global Cell *cell = cells + instruction[CELL] * stride;
        const int opcode = instruction[OPCODE], shift = instruction[OFFSET];
        if (opcode < FIRST_BINARY) {
            *cell = WIDE(convert_short)(value);
            const Lanes source = WIDE(convert_int)(cells[instruction[FROM] * stride]) + shift;
            value = unary(opcode, clamped(source * (int)instruction[FACTOR] >> 12));
        } else {
            value = binary(opcode - FIRST_BINARY, WIDE(convert_int)(*cell), value);
        }
    }
    cells[(neurons - 1) * stride] = WIDE(convert_short)(value);
}
