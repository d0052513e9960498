// The kernels that play whole games.
//
// A team of work items sits at each table. A turn is a list of tasks, such as valuing one move or
// playing one rollout. In each step every item does one task, and once none is left the team's
// first item makes the move. A launch ends after so many steps, and the next goes on from there.

// A game, and the turn that is under way in it.
typedef struct {
    Game game;
    ulong candidates; // the moves that this turn's tasks value
    ulong tasks_done;
    int contestants[2]; // by seat
    int values[8 * STONES]; // by move
} Table;

typedef char launcher_leaves_room_for_a_table[sizeof(Table) <= TABLE_BYTES ? 1 : -1];

// The moves that share the highest value.
typedef struct {
    ulong moves;
    int value;
} Best;

static Best best_of(__local const Table *table, ulong moves) {
    Best best = {0, INT_MIN};
    for (; moves; moves &= moves - 1) {
        const int move = lowest_bit(moves), value = table->values[move];
        if (value > best.value) best.moves = 0;
        if (value >= best.value) best.moves |= 1UL << move;
        best.value = max(best.value, value);
    }
    return best;
}

static int within_scale(int value) { return min(max(value, -FULL_SCALE), FULL_SCALE); }

static bool is_policy_alone(ContestantAt player) {
    return (player->kind == RANDOM || player->kind == SIMPLE) && !player->rollouts;
}

// A forced move needs a value only for the notes, and judging a roll needs those of every die.
static ulong candidates_of(RulesAt rules, ContestantAt player, const Game *game, int columns) {
    if (game->winner != NOBODY || is_policy_alone(player)) return 0;
    if (columns > LOG_LUCK) return moves_for_any_die(rules, game);
    const ulong moves = legal_moves(rules, game);
    return count_bits(moves) > 1 || columns > LOG_NOTES ? moves : 0;
}

static ulong tasks_of(__local const Table *table, ContestantAt player) {
    return (ulong)count_bits(table->candidates) * max(1, player->rollouts);
}

static void do_task(RulesAt rules, ContestantAt player, __global const short *genome,
                    __global short *cells, __local Table *table, ulong task) {
    const Game game = table->game;
    const int count = count_bits(table->candidates);
    const int move = nth_move(table->candidates, task % count);
    const int value = player->rollouts ? roll_out(rules, player, game, move, task / count)
                                       : value_of(rules, player, genome, cells, &game, move);
    atomic_add(table->values + move, value);
}

// What the die gave White, as `Judge.luck_of` in agents/luck.py has it. C's division truncates
// where Python's floors, so each dividend is first raised above 0.
static int luck_of_roll(RulesAt rules, __local const Table *table, const Game *game) {
    int total = 0, fallen = 0;
    for (int die = 1; die <= 6; die++) {
        const int best = within_scale(best_of(table, moves_for_die(rules, game, die)).value);
        const int share = LUCK_SCALE * (best + FULL_SCALE) / FULL_SCALE - LUCK_SCALE;
        const int worth = LUCK_SCALE + (game->mover ? -share : share);
        total += worth;
        fallen = die == game->die ? worth : fallen;
    }
    return fallen - (total + game->die - 1) / 6;
}

// The notes of a move of self-play, as `Explorer` in agents/learning/explorer.py takes them.
static void write_notes(__global long *notes, const Game *after, int best, bool has_explored) {
    __global long *state = notes + NOTE_AFTER;
    notes[NOTE_MOVER] = 1 - after->mover;
    notes[NOTE_BEST] = within_scale(best) * LEAF_SCALE;
    notes[NOTE_EXPLORED] = has_explored;
    state[after->mover] = after->own;
    state[1 - after->mover] = after->enemy;
    state[MOVER] = after->mover;
    state[DIE] = 0;
    state[WINNER] = after->winner;
}

// Chooses a move from the values, makes it and starts the next turn. `log` is this game's.
static void end_turn(RulesAt rules, ContestantAt contestants, __local Table *table,
                     __global long *log, int columns) {
    Game game = table->game;
    ContestantAt player = contestants + table->contestants[game.mover];
    __global long *row = log + game.moves_made * columns;
    const ulong legal = legal_moves(rules, &game), key = choice_key(&game);
    const Best best = best_of(table, legal);
    const int favourite =
        is_policy_alone(player) ? policy_move(rules, player, &game) : any_of(best.moves, key);
    const bool explores = below(key, 0, EXPLORATION_SCALE) < player->exploration;
    const int move = explores ? any_of(legal, draw(key, 1)) : favourite;
    if (columns > LOG_LUCK) {
        // A row holds the luck of the roll after its move, so this turn's goes in the row before.
        const long luck = luck_of_roll(rules, table, &game);
        if (game.moves_made) vstore2((long2)(luck, -luck), 0, row - columns + LOG_LUCK);
        vstore2((long2)0, 0, row + LOG_LUCK);
    }
    advance(rules, &game, move);
    if (columns) row[LOG_MOVE] = move;
    if (columns > LOG_NOTES) write_notes(row + LOG_NOTES, &game, best.value, move != favourite);
    for (ulong moves = table->candidates; moves; moves &= moves - 1)
        table->values[lowest_bit(moves)] = 0;
    table->game = game;
    player = contestants + table->contestants[game.mover];
    table->candidates = candidates_of(rules, player, &game, columns);
    table->tasks_done = 0;
}

static bool is_any_open(__local const Table *tables, int count) {
    bool is_open = false;
    for (int index = 0; index < count; index++) is_open |= tables[index].game.winner == NOBODY;
    return is_open;
}

// Sets up a table for each row of a batch.
__kernel void seat_games(const int count, const int columns, RulesAt rules,
                         ContestantAt contestants, __global const long *states,
                         __global const long *all_counters, __global const int *seated,
                         __global Table *tables) {
    const int index = get_global_id(0);
    if (index >= count) return;
    __global const long *state = states + index * STATE_SIZE;
    __global const long *counters = all_counters + index * COUNTERS;
    const int mover = state[MOVER];
    const Game game = {state[mover], state[1 - mover], counters[LUCK], counters[CHOICE],
                       counters[GAME_HASH], mover, state[DIE], state[WINNER], counters[ROLLS],
                       counters[PLIES], 0};
    __global Table *table = tables + index;
    table->game = game;
    ContestantAt player = contestants + seated[2 * index + mover];
    table->candidates = candidates_of(rules, player, &game, columns);
    table->tasks_done = 0;
    for (int seat = 0; seat < 2; seat++) table->contestants[seat] = seated[2 * index + seat];
    for (int move = 0; move < 8 * STONES; move++) table->values[move] = 0;
}

// Plays on at the tables, which teams take in the given order, and writes how each game stands.
__kernel void play_games(const int count, const int team, const int steps, const int cell_count,
                         const int columns, RulesAt rules, ContestantAt contestants,
                         __global const short *genomes, __global const int *order,
                         __global Table *all_tables, __global short *all_cells,
                         __global long *all_logs, __global long *all_results) {
    __local Table tables[MOST_TEAMS];
    const int item = get_local_id(0), lane = item % team, place = get_global_id(0) / team;
    const int index = place < count ? order[place] : -1;
    __local Table *table = tables + item / team;
    __global short *cells = all_cells + get_group_id(0) * cell_count * CELL_STRIDE + item;
    if (lane == 0 && index >= 0) *table = all_tables[index];
    if (lane == 0 && index < 0) table->game.winner = 0;
    barrier(CLK_LOCAL_MEM_FENCE);

    for (int step = 0; step < steps && is_any_open(tables, get_local_size(0) / team); step++) {
        ulong tasks = 0;
        if (table->game.winner == NOBODY) {
            ContestantAt player = contestants + table->contestants[table->game.mover];
            const ulong task = table->tasks_done + lane;
            tasks = tasks_of(table, player);
            if (task < tasks) do_task(rules, player, genomes + player->start, cells, table, task);
        }
        barrier(CLK_LOCAL_MEM_FENCE);
        if (lane == 0 && table->game.winner == NOBODY) {
            table->tasks_done += team;
            if (table->tasks_done >= tasks)
                end_turn(rules, contestants, table, all_logs + index * LONGEST_GAME * columns,
                         columns);
        }
        barrier(CLK_LOCAL_MEM_FENCE);
    }

    if (lane == 0 && index >= 0) {
        all_tables[index] = *table;
        __global long *results = all_results + index * RESULT_COLUMNS;
        for (int seat = 0; seat < 2; seat++) results[seat] = table->game.winner != seat;
        results[RESULT_PLIES] = table->game.plies;
        results[RESULT_HASH] = table->game.hash;
        results[RESULT_MOVES] = table->game.moves_made;
    }
}

// Closes the gaps between the games' logs, with a work group for each game.
__kernel void gather_logs(const int columns, __global const long *all_logs,
                          __global const long *first_rows, __global long *gathered) {
    const int index = get_group_id(0), size = (first_rows[index + 1] - first_rows[index]) * columns;
    __global const long *log = all_logs + index * LONGEST_GAME * columns;
    for (int entry = get_local_id(0); entry < size; entry += get_local_size(0))
        gathered[first_rows[index] * columns + entry] = log[entry];
}
