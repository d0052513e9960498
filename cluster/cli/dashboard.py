"""The command that serves the dashboard."""

import contextlib
import signal
import sys
import threading
from typing import Any

import click

from ludogen.cluster import api
from ludogen.cluster.cli import options
from ludogen.cluster.cli.output import Result, command


@command("dashboard runs/ewn-1 runs/ewn-2\ndashboard --address ray://head:10001")
@click.argument("folders", nargs=-1, metavar="[DIR...]")
@options.address
@click.option(
    "--host",
    default="127.0.0.1",
    show_default=True,
    help="Where to listen. Beyond this machine, the page needs the token that is printed.",
)
@click.option("--port", type=int, help="0 takes any. [default: the first free one from 8470]")
@click.option("--game", "game_files", multiple=True, metavar="FILE.py", help="A game of your own.")
def dashboard(folders: tuple[str, ...], **arguments: Any) -> Result:
    """Serve a web page of runs and tournaments, live or ended.

    Each DIR is a run, or a folder of runs. Without any, every run that `ludogen runs` lists.
    """
    served = api.dashboard(*folders, **arguments)
    # After the result is printed, since whoever started this is waiting for the address.
    click.get_current_context().call_on_close(lambda: _serve_until_told(served))
    data = {"url": served.url, "port": served.port, "token": served.token}
    return Result(data, f"The dashboard is at {served.url}\nCtrl-C ends it, and no run.")


def _serve_until_told(served: contextlib.AbstractContextManager[Any]) -> None:
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    with contextlib.redirect_stdout(sys.stderr), served, contextlib.suppress(KeyboardInterrupt):
        threading.Event().wait()
