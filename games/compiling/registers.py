"""Where compiled rules find a game's sizes and methods, and how an image is laid out."""

from ludogen.games.compiling.words import FIRST_FREE_REGISTER, IMAGE, OTHER
from ludogen.games.foreign.rules import IMAGE_HEADER

(
    # The pointers of the class's routines, or 0 for those that it lacks or that are not compiled.
    TURN_METHOD,
    MOVES_METHOD,
    PLAY_METHOD,
    WINNER_METHOD,
    SCORES_METHOD,
    PAYOFFS_METHOD,
    ESTIMATE_METHOD,
    FACTS_METHOD,
    IS_QUICK,  # whether those routines are the quick form, which makes `writer.Assumptions`
    # What the game is like.
    SEATS,
    MOST_MOVES,
    MOST_FACTS,
    MOST_MADE,  # the moves after which a game with secrets is cut off
    HAS_CHANCE,
    NUMBERED,  # in a game with secrets, how many moves have numbers of their own; otherwise -1
    INTERESTS,  # 1 if the payoffs have the sum `TOTAL`, 2 if they are equal, and otherwise 0
    TOTAL,  # the bits of a float, as are the three after it, which are an `EstimateScale`
    MIDDLE,
    UNIT,
    STRAIGHT,
    # The memory.
    OFFSET,  # where a state has its image
    ROOM,  # the words of an image
    PINNED,  # up to this index, the instance and the arrays that are never replaced stay in place
    MAY_GROW,  # whether containers keep room to grow
    START,  # the address of the first position's image
    ANSWERS,  # the address to which lists of moves and facts are written
    IS_LOADED,  # whether the memory holds the image of the state with the key `LOADED`
    LOADED,
    QUESTIONS,  # counts them, so that Python can tell whether another thread has asked one
    # The facts.
    TABLE,  # the address of the table of their numbers
    TABLE_SHIFT,  # how far to shift a key, to get its slot there
    READ,  # the address of the list of the attributes that give facts: see `facts.list_facts`
    NEW_VALUE,  # for the fault `NEW_FACT`: the value, where it is, and the steps that lead there
    NEW_ROOT,
    NEW_DEPTH,
    STEPS,
) = range(FIRST_FREE_REGISTER, FIRST_FREE_REGISTER + 36)
MOST_STEPS = IMAGE - STEPS

# An image's header goes on from that in `foreign.rules`. Then come the instance with all that it
# holds, the sorted moves, and if chance has weights, how often each outcome is repeated.
(
    MOVES,  # the index of the first move
    MOVE_COUNT,
    USED,  # the words of the image that are in use
    RUN,  # the moves of chance since a seat's, or -1 before the first of those
    MADE,  # the moves so far, without announcements
    ANNOUNCED,  # in a game with secrets, which move a seat has chosen but not made; or -1
    IS_UNUSUAL,  # whether a set-up or a redeal has changed what the quick form takes for constant
    INSTANCE_AT,
) = range(IMAGE + IMAGE_HEADER, IMAGE + IMAGE_HEADER + 8)
SELF = INSTANCE_AT << 3 | OTHER
"""The word of the instance."""
