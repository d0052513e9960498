"""What tests may need of the machine. Where it is missing they skip, which in CI is a failure."""

import gc
import os
import secrets
import shutil
import signal
import subprocess
from pathlib import Path

import pytest

# No test may reach a cluster that the developer happens to use.
os.environ.pop("RAY_ADDRESS", None)
# As in the processes that tests start: compiling makes many objects and little garbage.
gc.set_threshold(50_000)
os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
# Plain classes stay in Python unless a test asks, since compiling each takes seconds.
os.environ.setdefault("LUDOGEN_COMPILE", "0")
# A script's `&` makes a command ignore Ctrl-C, and so all that it starts. Some tests press it.
signal.signal(signal.SIGINT, signal.default_int_handler)

_STARTUP = Path(__file__).parent / "lab" / "startup"
_ON_RAY = "shared_ray"
# The long groups start first, so that no process is left to finish one alone. The second needs
# other kernels than the first, so that two processes do not begin by compiling the same.
_FIRST = (
    _ON_RAY,
    "test_conformance",
    "test_real_cluster",
    "test_compiling",
    "test_dashboard_live",
    "test_embedded",
    "test_installed",
    "test_digest",
    "test_play_dashboard",
    "test_manual_examples",
    "test_plugins",
    "test_checking",
)


@pytest.fixture(autouse=True)
def data_folder(tmp_path_factory, monkeypatch):
    """Where a person's games are logged, in place of the developer's own. It is not yet made."""
    folder = tmp_path_factory.getbasetemp() / f"data-{secrets.token_hex(6)}"
    monkeypatch.setenv("LUDOGEN_DATA_DIR", str(folder))
    return folder


def _program(name, package=None):
    path = shutil.which(name, path=os.pathsep.join([*os.get_exec_path(), "/usr/sbin", "/sbin"]))
    if path is None:
        pytest.skip(f"needs {name}: install the package {package or name}")
    return path


@pytest.fixture(scope="session")
def opencl():
    """An `OpenClEvaluator`. A device that is listed but computes wrongly is an error, no skip."""
    from ludogen.agents.gpu.devices import list_devices, open_best_device

    if not list_devices():
        pytest.skip("needs an OpenCL device: install the package pocl-opencl-icd")
    return open_best_device()


@pytest.fixture(scope="session")
def oclgrind():
    return _program("oclgrind")


@pytest.fixture(scope="session")
def strace():
    return _program("strace")


@pytest.fixture(scope="session")
def ip():
    return _program("ip", "iproute2")


@pytest.fixture(scope="session")
def git():
    return _program("git")


@pytest.fixture(scope="session")
def chromium():
    return _program("chromium")


@pytest.fixture(scope="module")
def browser(chromium):
    """Not for the session, since Playwright keeps an event loop running in this thread."""
    from browsing import open_browser

    with open_browser(chromium) as opened:
        yield opened


@pytest.fixture
def page(browser):
    from browsing import open_page

    with open_page(browser) as opened:
        yield opened


@pytest.fixture(scope="session")
def own_network():
    """The words that run a command as root of a new network, which has no way out."""
    as_root = [] if os.geteuid() == 0 else ["--map-root-user"]
    words = [_program("unshare", "util-linux"), "--net", *as_root]
    if subprocess.run([*words, "true"], capture_output=True).returncode:
        pytest.skip("needs root, or user namespaces, to make a network namespace")
    return words


@pytest.fixture(scope="session")
def shared_ray():
    """One embedded Ray for every test that can share it, since each takes seconds to start."""
    from ludogen.cluster import api

    with api.connect(workers=3):
        yield


def _group_of(item):
    """Tests that share fixtures go to one process: those on the shared Ray, or those of a file."""
    return _ON_RAY if "shared_ray" in item.fixturenames else item.path.stem


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    for item in items:
        item.add_marker(pytest.mark.xdist_group(_group_of(item)))
    ranks = {group: rank for rank, group in enumerate(_FIRST)}
    items.sort(key=lambda item: ranks.get(_group_of(item), len(ranks)))


@pytest.hookimpl(tryfirst=True)
def pytest_runtest_teardown(item, nextitem):
    """The other tests expect no Ray, so after the last that shares it every fixture ends."""
    if nextitem and _group_of(item) == _ON_RAY != _group_of(nextitem):
        item.session._setupstate.teardown_exact(None)


def pytest_collection_finish():
    """Only now, so that it is for the commands and actors that tests start, not for the tests."""
    paths = filter(None, [os.environ.get("PYTHONPATH"), str(_STARTUP)])
    os.environ["PYTHONPATH"] = os.pathsep.join(paths)


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport():
    return _failed_if_skipped_in_ci((yield))


@pytest.hookimpl(wrapper=True)
def pytest_make_collect_report():
    return _failed_if_skipped_in_ci((yield))


def _failed_if_skipped_in_ci(report):
    if report.skipped and not hasattr(report, "wasxfail") and os.environ.get("CI") == "true":
        report.outcome, report.longrepr = "failed", f"CI allows no skip. {report.longrepr[-1]}"
    return report
