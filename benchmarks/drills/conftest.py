"""Drills on a real Ray cluster made of namespaces. They need root; see docs/clusters.md."""

import pytest
from lab import Lab


@pytest.fixture
def bare_lab(tmp_path):
    with Lab() as lab:
        yield lab
        lab.save_logs(tmp_path)


@pytest.fixture
def lab(bare_lab):
    return bare_lab.start(workers=2)
