"""An engine for UCI or GTP that logs what it is sent, and answers as its script says.

scripted_engine.py uci|gtp LOG [WORD...]

Each word is the answer to one request for a move in a game: a move, perhaps with a score as in
e2e4/35; or crash, hang or flood; or slow/SECONDS/MOVE. A word dead/A1/B2 lists dead stones.
In UCI, the move a2a3+a7a6 is the first for White and the second for Black.
"""

import os
import sys
import time

protocol, log, *words = sys.argv[1:]
dead = [point for word in words if word.startswith("dead/") for point in word.split("/")[1:]]
script, asked = [word for word in words if not word.startswith("dead/")], 0
OPTIONS = """option name Skill Level type spin default 20 min 0 max 20
option name Threads type spin default 1 min 1 max 8
option name Style type combo default Calm var Calm var Very Wild
option name Book File type string default <empty>"""


def next_move():
    global asked
    word, asked = script[asked % len(script)].split("/"), asked + 1
    if word[0] == "slow":
        time.sleep(float(word[1]))
        return word[2:]
    if word == ["crash"]:
        sys.exit("out of cheese")
    if word == ["hang"]:
        time.sleep(600)
    while word == ["flood"]:
        print("info string " + "x" * 10_000)
    return word


def uci(command):
    global plies
    if command == "position":
        plies = len(line.partition("moves")[2].split())
    if command == "go":
        moves, *score = next_move()
        move = moves.split("+")[-(plies % 2)]
        return (
            "".join(f"info depth 3 score cp {cp} nodes 77\n" for cp in score) + f"bestmove {move}"
        )
    return {"uci": f"{OPTIONS}\nuciok", "isready": "readyok"}.get(command)


def gtp(command):
    listed = "genmove\ntime_left\nlevel" + "\nfinal_status_list" * bool(dead)
    answers = {"list_commands": listed, "final_status_list": " ".join(dead)}
    return f"= {next_move()[0] if command == 'genmove' else answers.get(command, '')}\n"


print("A banner, as many engines have", flush=True)
for line in sys.stdin:
    with open(log, "a") as file:  # noqa: PTH123
        file.write(f"{os.getpid()} {line}")
    command = line.split()[0]
    asked = 0 if command in ("ucinewgame", "clear_board") else asked
    if answer := (uci if protocol == "uci" else gtp)(command):
        print(answer, flush=True)
