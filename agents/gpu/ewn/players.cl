// The players, as agents/players and agents/learning/explorer.py have them.

#define WON (FULL_SCALE + 1)

typedef __global const Contestant *restrict ContestantAt;

// What the networks of one work item read, and the cells that its tree networks work in.
typedef struct {
    __global const short *genomes;
    __global Cell *cells;
} Memory;

// The moves that share the highest value so far.
typedef struct {
    ulong moves;
    int value;
} Best;

static void consider(Best *best, int move, int value) {
    if (value > best->value) best->moves = 0;
    if (value >= best->value) best->moves |= 1UL << move;
    best->value = max(best->value, value);
}

static int any_of(ulong moves, ulong key) { return nth_move(moves, scale(key, count_bits(moves))); }

static int merit_of(RulesAt rules, ContestantAt simple, ulong own, ulong enemy, int move) {
    const int target = target_of(rules, own, move);
    const int captures = standing_on(enemy, HOME - target) != 0;
    const int victim = lowest_bit(standing_on(own, target)) >> 3;
    const int wins = (target == GOAL) | (captures & (stones_left(enemy) == 1));
    const int defends = captures & (rules->distance[HOME - target] <= simple->danger);
    const int eats = simple->edible >> victim & (stones_left(own) > simple->keep);
    const int progress = 4 - rules->distance[cell_of(own, move >> 3)];
    return (wins & simple->win) * 64 + defends * 32 + eats * 16 + progress * simple->advance * 2
        + (simple->diagonal & ((move & 7) == DIAGONAL));
}

static int policy_move(RulesAt rules, ContestantAt player, const Game *game) {
    ulong moves = legal_moves(rules, game), key = choice_key(game);
    if (player->kind == RANDOM) return any_of(moves, key);
    int best = 0;
    for (; moves; moves &= moves - 1, key >>= 4) {
        const int move = lowest_bit(moves);
        const int merit = merit_of(rules, player, game->own, game->enemy, move);
        best = max(best, merit << 12 | (int)(key & 0xF) << 8 | move);
    }
    return best & 0xFF;
}

static void clear_inputs(ContestantAt tree, const Memory *memory) {
    for (int index = 0; index < tree->inputs; index++) memory->cells[index * GROUP_SIZE] = 0;
}

static void write_inputs(RulesAt rules, ContestantAt tree, const Memory *memory, int lane,
                         ulong own, ulong enemy, int die) {
    __global const short *layout = memory->genomes + tree->start;
    __global short *out = (__global short *)memory->cells + lane;
    for (int set = 0; set < tree->feature_sets; set++, layout += 3)
        write_features(rules, own, enemy, die, layout[0], &INPUT(layout[1]));
}

// Returns where the outputs start.
static __global const short *run_inputs(ContestantAt tree, const Memory *memory) {
    __global const short *code = memory->genomes + tree->start + 3 * tree->feature_sets;
    run_tree(code, tree->size, tree->neurons, memory->cells, GROUP_SIZE);
    return (__global const short *)(memory->cells + (tree->neurons - tree->outputs) * GROUP_SIZE);
}

static void ask_policy_tree(RulesAt rules, ContestantAt tree, const Memory *memory,
                            const Game *game, Best *best) {
    clear_inputs(tree, memory);
    write_inputs(rules, tree, memory, 0, game->own, game->enemy, game->die);
    __global const short *out = run_inputs(tree, memory);
    for (ulong moves = legal_moves(rules, game); moves; moves &= moves - 1)
        consider(best, lowest_bit(moves), INPUT(slot_of(rules, lowest_bit(moves))));
}

// Values some of the moves, and returns those for which there was no lane.
static ulong ask_value_tree(RulesAt rules, ContestantAt tree, const Memory *memory,
                            const Game *game, ulong moves, Best *best) {
    ulong asked = 0;
    clear_inputs(tree, memory);
    for (; moves && count_bits(asked) < TREE_LANES; moves &= moves - 1) {
        ulong own = game->own, enemy = game->enemy;
        const int move = lowest_bit(moves), result = move_stone(rules, &own, &enemy, move);
        if (result) {
            consider(best, move, result * WON);
        } else {
            write_inputs(rules, tree, memory, count_bits(asked), own, enemy, 0);
            asked |= 1UL << move;
        }
    }
    for (__global const short *out = run_inputs(tree, memory); asked; asked &= asked - 1)
        consider(best, lowest_bit(asked), *out++);
    return moves;
}

static int sparse_value_after(RulesAt rules, ContestantAt player, const Memory *memory,
                              const Game *game, int move) {
    ulong own = game->own, enemy = game->enemy;
    const int result = move_stone(rules, &own, &enemy, move);
    if (result) return result * WON;
    short active[1 + MAX_ACTIVE];
    list_active(rules, own, enemy, active);
    return sparse_value(memory->genomes + player->start, player->inputs, player->size, 0, active);
}

static void find_best(RulesAt rules, ContestantAt player, const Memory *memory, const Game *game,
                      ulong moves, Best *best) {
    if (player->kind == POLICY_TREE) {
        ask_policy_tree(rules, player, memory, game, best);
    } else if (player->kind == VALUE_TREE) {
        while (moves) moves = ask_value_tree(rules, player, memory, game, moves, best);
    } else {
        for (; moves; moves &= moves - 1) {
            const int move = lowest_bit(moves);
            consider(best, move, sparse_value_after(rules, player, memory, game, move));
        }
    }
}

// Fills in the note's move, and if it is to be kept, what a network made of it.
static void choose(RulesAt rules, ContestantAt player, const Memory *memory, const Game *game,
                   bool is_noted, Note *note) {
    if (player->kind == RANDOM || player->kind == SIMPLE) {
        note->move = policy_move(rules, player, game);
        return;
    }
    const ulong moves = legal_moves(rules, game);
    if (!is_noted && count_bits(moves) == 1) {
        note->move = lowest_bit(moves);
        return;
    }
    Best best = {0, INT_MIN};
    find_best(rules, player, memory, game, moves, &best);
    const ulong key = choice_key(game);
    const int favourite = any_of(best.moves, key);
    const bool explores = below(key, 0, WHOLE) < player->exploration;
    note->move = explores ? any_of(moves, draw(key, 1)) : favourite;
    note->explored = note->move != favourite;
    note->best = min(max(best.value, -FULL_SCALE), FULL_SCALE);
}

// 1 if the mover wins the rollout of this number after the move, and otherwise -1.
static int roll_out(RulesAt rules, ContestantAt player, const Game *root, int move, ulong number) {
    const ulong key = draw(choice_key(root), number);
    Game game = *root;
    game.luck = draw(key, 0);
    game.choice = draw(key, 1);
    advance(rules, &game, move);
    while (game.winner == NOBODY) advance(rules, &game, policy_move(rules, player, &game));
    return game.winner == root->mover ? 1 : -1;
}
