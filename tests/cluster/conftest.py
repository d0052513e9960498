import tempfile

import pytest
from processes import Shell
from tiny_runs import TINY

from ludogen.cluster import api


@pytest.fixture(scope="session")
def shared_ray():
    """One embedded Ray for every test that can share it, since each takes seconds to start."""
    with api.connect(workers=3):
        yield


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


@pytest.hookimpl(trylast=True)
def pytest_collection_modifyitems(items):
    """The shared Ray lasts to the end, so the tests that expect none go first."""
    items.sort(key=lambda item: "shared_ray" in item.fixturenames)
