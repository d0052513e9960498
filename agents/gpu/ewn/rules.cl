// EWN's rules and dice, as games/ewn/rules.py, games/rng.py and arena/batch.py have them.
// launcher.py writes out the constants, and the records Rules and Contestant.
//
// A set of moves is a word with a bit for each move, so that a game fits in registers.

#define EACH_BYTE 0x010101010101UL
#define ALL_GONE (GONE * EACH_BYTE)

typedef __global const Rules *restrict RulesAt;

// `own` are the stones of the side to move. The rest is as in a batch's states and counters.
typedef struct {
    ulong own, enemy, luck, choice, hash;
    int mover, die, winner, rolls, plies, moves_made;
} Game;

static ulong draw(ulong key, ulong counter) {
    ulong word = key + (counter + 1) * 0x9E3779B97F4A7C15UL;
    word = (word ^ word >> 30) * 0xBF58476D1CE4E5B9UL;
    word = (word ^ word >> 27) * 0x94D049BB133111EBUL;
    return word ^ word >> 31;
}

static int scale(ulong bits, int bound) { return (bits >> 32) * bound >> 32; }

static int below(ulong key, int counter, int bound) { return scale(draw(key, counter), bound); }

static int count_bits(ulong bits) { return popcount(bits); }

static int lowest_bit(ulong bits) { return popcount(~bits & (bits - 1)); }

static int nth_move(ulong moves, int index) {
    for (; index > 0; index--) moves &= moves - 1;
    return lowest_bit(moves);
}

static int cell_of(ulong stones, int stone) { return stones >> 8 * stone & 0xFF; }

static int alive_mask(ulong stones) {
    return ((~stones & ALL_GONE) >> 7) * 0x0102040810204080UL >> 56 & 0x3F;
}

static int stones_left(ulong stones) { return count_bits(~stones & ALL_GONE); }

static ulong standing_on(ulong stones, int cell) {
    const ulong difference = stones ^ cell * EACH_BYTE;
    return ~(((difference & 0x7F * EACH_BYTE) + 0x7F * EACH_BYTE) | difference) & ALL_GONE;
}

static ulong without(ulong stones, int cell) {
    const ulong hit = standing_on(stones, cell);
    return (stones | hit) & ~(hit - (hit >> 7));
}

static int target_of(RulesAt rules, ulong stones, int move) {
    return rules->step[cell_of(stones, move >> 3)][move & 7];
}

static ulong steps_of(RulesAt rules, ulong own, ulong enemy, int stone) {
    const int directions = rules->backward_capture ? ALL_DIRECTIONS : FORWARD_DIRECTIONS;
    uint steps = 0;
    for (int direction = 0; direction < directions; direction++) {
        const int target = target_of(rules, own, 8 * stone + direction);
        const bool is_open = target != OFF_BOARD
            && (direction < FORWARD_DIRECTIONS
                || (standing_on(own, target) | standing_on(enemy, HOME - target)));
        steps |= (uint)is_open << direction;
    }
    return (ulong)steps << 8 * stone;
}

static ulong moves_for_die(RulesAt rules, const Game *game, int die) {
    __global const int *stones = rules->movable[alive_mask(game->own)][die - 1];
    return steps_of(rules, game->own, game->enemy, stones[0])
        | steps_of(rules, game->own, game->enemy, stones[1]);
}

static ulong legal_moves(RulesAt rules, const Game *game) {
    return moves_for_die(rules, game, game->die);
}

static ulong moves_for_any_die(RulesAt rules, const Game *game) {
    ulong moves = 0;
    for (int stone = 0; stone < STONES; stone++)
        if (cell_of(game->own, stone) != GONE)
            moves |= steps_of(rules, game->own, game->enemy, stone);
    return moves;
}

static int slot_of(RulesAt rules, int move) {
    return rules->backward_capture ? move : FORWARD_DIRECTIONS * (move >> 3) + (move & 7);
}

// Returns 1 if the move wins, -1 if it loses, and 0 if the game goes on.
static int move_stone(RulesAt rules, ulong *own, ulong *enemy, int move) {
    const int target = target_of(rules, *own, move), byte = move & ~7;
    const ulong landing = rules->black_hole && target == CENTRE ? GONE : target;
    *enemy = without(*enemy, HOME - target);
    *own = (without(*own, target) & ~(0xFFUL << byte)) | landing << byte;
    return target == GOAL || *enemy == ALL_GONE ? 1 : -(*own == ALL_GONE);
}

static ulong choice_key(const Game *game) { return draw(game->choice, game->plies); }

// Make the move, pass the turn and roll the die.
static void advance(RulesAt rules, Game *game, int move) {
    ulong own = game->own, enemy = game->enemy;
    const int result = move_stone(rules, &own, &enemy, move);
    game->winner = result ? game->mover ^ (result < 0) : NOBODY;
    game->own = enemy;
    game->enemy = own;
    game->mover ^= 1;
    game->plies++;
    game->moves_made++;
    game->hash = draw(game->hash, move);
    game->die = 1 + below(game->luck, game->rolls++, 6);
}
