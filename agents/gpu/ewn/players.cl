// The players, as agents/players and agents/search have them.

// The value of a move that wins, which is more than any network gives.
#define WON (FULL_SCALE + 1)

typedef __global const Contestant *restrict ContestantAt;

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

// Returns 1 if the mover wins the rollout of this number after the move, and otherwise -1.
static int roll_out(RulesAt rules, ContestantAt player, Game game, int move, ulong number) {
    const ulong key = draw(choice_key(&game), number);
    const int mover = game.mover;
    game.luck = draw(key, 0);
    game.choice = draw(key, 1);
    advance(rules, &game, move);
    while (game.winner == NOBODY) advance(rules, &game, policy_move(rules, player, &game));
    return game.winner == mover ? 1 : -1;
}

// Runs a tree network in the cells at `out`, and returns one of its outputs.
static int tree_output(RulesAt rules, ContestantAt tree, __global const short *genome,
                       __global short *out, ulong own, ulong enemy, int die, int output) {
    for (int index = 0; index < tree->inputs; index++) INPUT(index) = 0;
    for (int set = 0; set < tree->feature_sets; set++, genome += 3)
        write_features(rules, own, enemy, die, genome[0], &INPUT(genome[1]));
    run_tree(genome, tree->size, tree->neurons, out, CELL_STRIDE);
    return INPUT(tree->neurons - tree->outputs + output);
}

// What a move is worth to a network. A policy network scores it in the position before it.
static int value_of(RulesAt rules, ContestantAt player, __global const short *genome,
                    __global short *cells, const Game *game, int move) {
    const bool is_policy = player->kind == POLICY_TREE;
    ulong own = game->own, enemy = game->enemy;
    const int result = is_policy ? 0 : move_stone(rules, &own, &enemy, move);
    if (result) return result * WON;
    if (player->kind == SPARSE) {
        short active[1 + MAX_ACTIVE + MOST_PATTERNS];
        list_active(rules, own, enemy, active);
        __global const uint *plan = (__global const uint *)(genome + player->inputs * player->size);
        add_patterns(plan, player->plan, active);
        return sparse_value(genome, player->inputs, player->size, player->second, active);
    }
    const int die = is_policy ? game->die : 0, output = is_policy ? slot_of(rules, move) : 0;
    return tree_output(rules, player, genome, cells, own, enemy, die, output);
}
