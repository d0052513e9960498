// `add_patterns` of patterns.py, in OpenCL C 1.2, for a grid of up to PATTERN_CELLS cells.
// The constants whose names start with PLAN_ describe `Patterns.plan`, which has `length` words.

static void add_patterns(__global const uint *plan, int length, short *active) {
    const int own = active[0];
    for (__global const uint *end = plan + length; plan < end;) {
        const uint cells = plan[1], base = plan[3], ways = plan[4];
        const uint placements = plan[6], places = plan[7];
        __global const uint *marks = plan + PLAN_HEADER, *laid = marks + plan[2];
        __global const uint *way_of_code = laid + placements * places;
        uchar board[PATTERN_CELLS];
        for (uint cell = 0; cell < cells; cell++) board[cell] = 0;
        uint view = 0;
        for (int index = 1; index <= own; index++) {
            const uint mark = marks[active[index]], cell = mark & PLAN_CELL_MASK;
            const uint digit = mark >> PLAN_DIGIT_SHIFT & PLAN_DIGIT_MASK;
            if (digit) board[cell] = max((uint)board[cell], digit);
            view = max(view, mark >> PLAN_VIEW_SHIFT);
        }
        const uint first = plan[0] + view * plan[5];
        for (uint placement = 0; placement < placements; placement++) {
            uint code = 0;
            for (uint place = 0; place < places; place++) code = code * base + board[*laid++];
            const uint way = way_of_code[code];
            if (way) active[++active[0]] = first + placement * ways + way - 1;
        }
        plan = way_of_code + ways + 1 + places * (base - 1);
    }
}
