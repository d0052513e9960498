"""What tests may need of the machine. Where it is missing they skip, which in CI is a failure."""

import os
import secrets
import shutil
import subprocess

import pytest

# No test may reach a cluster that the developer happens to use.
os.environ.pop("RAY_ADDRESS", None)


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


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    """A file's tests share fixtures, so they go to one process, but for those on the shared Ray."""
    for item in items:
        part = "-on-ray" if "shared_ray" in item.fixturenames else ""
        item.add_marker(pytest.mark.xdist_group(item.path.stem + part))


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
