// The kernels. Each plays its games to the end, or else for so many steps, and can take them up
// again: a GPU that also drives a screen is reset if one launch lasts for seconds.

#define ARGUMENTS                                                                                  \
    const int count, const int steps, const int cells, const int is_noted, RulesAt rules,          \
        ContestantAt contestants, __global const short *genomes, __global Game *games,             \
        __global Cell *all_cells, __global Note *notes, __global int *all_totals

// A group's cells are [cell, item], so that neighbouring work items touch neighbouring memory.
static __global Cell *cells_of_item(__global Cell *all_cells, int cells) {
    return all_cells + get_group_id(0) * cells * GROUP_SIZE + get_local_id(0);
}

static int contestant_to_move(const Game *game) { return game->mover ? game->black : game->white; }

// notes is [move, game], and starts at this game's column. It is null if none are wanted.
static void make_move(RulesAt rules, Game *game, Note *note, __global Note *notes, int count) {
    note->seat = game->mover;
    advance(rules, game, note->move);
    note->own = game->enemy;
    note->enemy = game->own;
    if (notes) notes[game->made * count] = *note;
    game->made++;
}

// A work item plays a game, and a step is a move.
__kernel void play_alone(ARGUMENTS) {
    const int index = get_global_id(0);
    if (index >= count) return;
    const Memory memory = {genomes, cells_of_item(all_cells, cells)};
    Game game = games[index];
    for (int done = 0; done < steps && game.winner == NOBODY; done++) {
        Note note = {0, 0, 0, 0, 0, 0};
        choose(rules, contestants + contestant_to_move(&game), &memory, &game, is_noted, &note);
        make_move(rules, &game, &note, is_noted ? notes + index : 0, count);
    }
    games[index] = game;
}

// A lone move needs no rollouts.
static ulong rollouts_due(ContestantAt player, ulong moves) {
    return count_bits(moves) > 1 ? (ulong)player->rollouts * count_bits(moves) : 0;
}

static void roll_out_share(RulesAt rules, ContestantAt player, const Game *game,
                           __local int *totals) {
    const ulong moves = legal_moves(rules, game), task = game->rollouts + get_local_id(0);
    if (task >= rollouts_due(player, moves)) return;
    const int index = task % count_bits(moves);
    const ulong number = task / count_bits(moves);
    atomic_add(totals + index, roll_out(rules, player, game, nth_move(moves, index), number));
}

// Count the group's rollouts in, and choose a move if they were the last.
static bool conclude(RulesAt rules, ContestantAt player, Game *game, __local int *totals,
                     Note *note) {
    ulong moves = legal_moves(rules, game);
    game->rollouts += GROUP_SIZE;
    if (game->rollouts < rollouts_due(player, moves)) return false;
    Best best = {0, INT_MIN};
    for (int index = 0; moves; moves &= moves - 1, index++) {
        consider(&best, lowest_bit(moves), totals[index]);
        totals[index] = 0;
    }
    game->rollouts = 0;
    note->move = any_of(best.moves, choice_key(game));
    return true;
}

// A work group plays a game. In a step each item plays a rollout, or the first makes a move.
__kernel void play_together(ARGUMENTS) {
    __local Game shared;
    __local int totals[MAX_MOVES];
    const int index = get_group_id(0);
    const bool leads = get_local_id(0) == 0;
    if (leads) {
        shared = games[index];
        for (int move = 0; move < MAX_MOVES; move++)
            totals[move] = all_totals[index * MAX_MOVES + move];
    }
    barrier(CLK_LOCAL_MEM_FENCE);
    for (int done = 0; done < steps && shared.winner == NOBODY; done++) {
        const Game root = shared;
        if (contestants[contestant_to_move(&root)].rollouts)
            roll_out_share(rules, contestants + contestant_to_move(&root), &root, totals);
        barrier(CLK_LOCAL_MEM_FENCE);
        if (leads) {
            Game game = shared;
            Note note = {0, 0, 0, 0, 0, 0};
            const Memory memory = {genomes, cells_of_item(all_cells, cells)};
            ContestantAt player = contestants + contestant_to_move(&game);
            if (!player->rollouts) choose(rules, player, &memory, &game, is_noted, &note);
            if (!player->rollouts || conclude(rules, player, &game, totals, &note))
                make_move(rules, &game, &note, is_noted ? notes + index : 0, count);
            shared = game;
        }
        barrier(CLK_LOCAL_MEM_FENCE);
    }
    if (leads) {
        games[index] = shared;
        for (int move = 0; move < MAX_MOVES; move++)
            all_totals[index * MAX_MOVES + move] = totals[move];
    }
}
