import tempfile

import pytest
from processes import Shell
from tiny_runs import TINY


@pytest.fixture(params=TINY)
def each_recipe(request):
    return request.param


@pytest.fixture
def shell(tmp_path):
    # Ludogen passes over a temporary folder whose path is too long for Ray's sockets.
    with tempfile.TemporaryDirectory(prefix="", dir="/tmp") as temp:
        shell = Shell(tmp_path, temp)
        yield shell
        shell.close()
