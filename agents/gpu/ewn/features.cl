// EWN as a network sees it, as games/ewn/inputs.py has it.

#define SIXTH (FULL_SCALE / 6)

// A work group's cells are [cell, item], so that neighbouring items touch neighbouring memory.
#define CELL_STRIDE ((int)get_local_size(0))
#define INPUT(index) out[(index) * CELL_STRIDE]

// How many faces attack each cell, as the other side numbers them, in three bit planes.
static int3 attacks_of(RulesAt rules, ulong stones) {
    const int alive = alive_mask(stones);
    int ones = 0, twos = 0, fours = 0;
    for (int face = 0; face < 6; face++) {
        __global const int *movable = rules->movable[alive][face];
        const int cells = rules->attacks[cell_of(stones, movable[0]) & 0x1F]
            | rules->attacks[cell_of(stones, movable[1]) & 0x1F];
        fours |= twos & ones & cells;
        twos ^= ones & cells;
        ones ^= cells;
    }
    return (int3)(ones, twos, fours);
}

static int faces_onto(int3 attacks, int cell) {
    return (attacks.x >> cell & 1) + 2 * (attacks.y >> cell & 1) + 4 * (attacks.z >> cell & 1);
}

static int lean_of(RulesAt rules, ulong stones) {
    int lean = 0;
    for (int stone = 0; stone < STONES; stone++)
        lean += rules->lean[cell_of(stones, stone) & 0x1F] * (16 + stone);
    return lean;
}

// Writes how many facts are true, and then which. To avoid branches, a fact that is false is
// written too, and the next one overwrites it.
static void list_active(RulesAt rules, ulong own, ulong enemy, short *out) {
    __global const int *cells = rules->mirrors[lean_of(rules, own) < lean_of(rules, enemy)];
    int next = 1;
    for (int side = 0; side < 2; side++) {
        const ulong stones = side ? enemy : own;
        const int alive = alive_mask(stones);
        const int3 attacks = attacks_of(rules, side ? own : enemy);
        for (int stone = 0; stone < STONES; stone++) {
            const int cell = cell_of(stones, stone) & 0x1F, is_alive = alive >> stone & 1;
            const int faces = rules->face_count[alive][stone], risk = faces_onto(attacks, cell);
            const int first = (25 * side + cells[cell]) * FACTS_PER_CELL;
            out[next] = first + stone;
            out[next + 1] = first + 5 + faces;
            next += 2 * is_alive;
            out[next] = FIRST_DANGER + ((side * 5 + rules->distance[cell]) * 7 + faces) * 7 + risk;
            next += is_alive & (risk != 0);
        }
    }
    out[0] = next - 1;
}

static void write_board(ulong own, ulong enemy, __global short *out) {
    for (int stone = 0; stone < STONES; stone++) {
        const int mine = cell_of(own, stone), theirs = cell_of(enemy, stone);
        if (mine != GONE) INPUT(mine) = (stone + 5) * 1000;
        if (theirs != GONE) INPUT(HOME - theirs) = (stone + 5) * -1000;
    }
}

static void write_positions(ulong stones, __global short *out) {
    for (int stone = 0; stone < STONES; stone++) {
        const int cell = cell_of(stones, stone);
        INPUT(2 * stone) = cell == GONE ? -FULL_SCALE : (4 - cell / 5) * 2500;
        INPUT(2 * stone + 1) = cell == GONE ? -FULL_SCALE : (4 - cell % 5) * 2500;
    }
}

static void write_moves(RulesAt rules, ulong own, ulong enemy, int die, __global short *out) {
    const int faces = die ? 1 << (die - 1) : 0x3F;
    for (int stone = 0; stone < STONES; stone++)
        if (rules->faces[alive_mask(own)][stone] & faces)
            for (ulong moves = steps_of(rules, own, enemy, stone); moves; moves &= moves - 1)
                INPUT(slot_of(rules, lowest_bit(moves))) = FULL_SCALE;
}

static void write_derived(RulesAt rules, ulong own, ulong enemy, __global short *out) {
    const int alive = alive_mask(own);
    const int3 attacks = attacks_of(rules, enemy);
    int nearest = 4, threat = 0, threat_at_risk = 0, winning_faces = 0;
    for (int stone = 0; stone < STONES; stone++) {
        const int cell = cell_of(own, stone);
        if (cell == GONE) continue;
        const int steps = rules->distance[cell], faces = rules->face_count[alive][stone];
        const int risk = faces_onto(attacks, cell);
        nearest = min(nearest, steps);
        threat += faces * rules->urgency[steps];
        threat_at_risk += faces * rules->urgency[steps] * risk;
        winning_faces |= steps <= 1 ? rules->faces[alive][stone] : 0;
        INPUT(SUMMARIES + 3 * stone) = faces * SIXTH;
        INPUT(SUMMARIES + 3 * stone + 1) = (5 - steps) * 2000;
        INPUT(SUMMARIES + 3 * stone + 2) = risk * SIXTH;
    }
    INPUT(0) = stones_left(own) * SIXTH;
    INPUT(1) = (4 - nearest) * 2500;
    INPUT(2) = min(threat * 200, FULL_SCALE);
    INPUT(3) = min(threat_at_risk * 50, FULL_SCALE);
    INPUT(4) = count_bits(winning_faces) * SIXTH;
}

// The inputs must be zero beforehand. The die is 0 in the position after a move.
static void write_features(RulesAt rules, ulong own, ulong enemy, int die, int feature_set,
                           __global short *out) {
    if (feature_set == BOARD) {
        write_board(own, enemy, out);
        INPUT(25) = die * SIXTH;
    } else if (feature_set == POSITIONS) {
        write_positions(own, out);
        write_positions(enemy, &INPUT(2 * STONES));
        INPUT(4 * STONES) = die * SIXTH;
    } else if (feature_set == MOVES) {
        write_moves(rules, own, enemy, die, out);
    } else {
        write_derived(rules, own, enemy, out);
        write_derived(rules, enemy, own, &INPUT(DERIVED_PER_SIDE));
    }
}
