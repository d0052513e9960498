"""The optimisers of es and cma on standard test functions, with no game."""

import numpy as np
import pytest

from ludogen.agents.evolution.strategies.centred import draw_seeds, noise
from ludogen.agents.evolution.strategies.cma import CmaEs, cholesky
from ludogen.agents.evolution.strategies.es import EsSteps, MirroredAdam
from ludogen.games.rng import Stream

SIZE, SAMPLES, SEEDS = 8, 16, range(1, 4)
ROTATION = np.linalg.qr(Stream("rotation").bell(1000, SIZE * SIZE).reshape(SIZE, SIZE))[0]
STEPS = EsSteps(step=0.04, rate=0.02, decay=0)
MARKS = np.array([1e-2, 1e-5, 1e-9])


def sphere(x):
    return x @ x


def ellipsoid(x):
    return np.logspace(0, 6, SIZE) @ x**2


def rotated_ellipsoid(x):
    return ellipsoid(ROTATION @ x)


def rosenbrock(x):
    """Moved so that the start is at its usual origin."""
    x = x - 1
    return (100 * (x[1:] - x[:-1] ** 2) ** 2 + (1 - x[:-1]) ** 2).sum()


def values_of(optimiser, function, seed):
    """Each generation's lowest."""
    random = Stream(seed)
    while True:
        seeds, gaussian = optimiser.ask(random), optimiser.gaussian
        values = np.array([function(gaussian.point(one)) for one in seeds])
        optimiser.tell(seeds, -values)
        yield values.min()


def packages_values(function, is_full, seed):
    import cma

    options = {"popsize": SAMPLES, "CMA_diagonal": not is_full, "CMA_active": False}
    peer = cma.CMAEvolutionStrategy(np.ones(SIZE), 0.3, options | {"seed": seed, "verbose": -9})
    while True:
        points = peer.ask()
        peer.tell(points, values := [function(point) for point in points])
        yield min(values)


def course(values):
    """The generations that it takes to pass each mark."""
    seen = []
    while len(seen) < 1000 and not (seen and seen[-1] < MARKS[-1]):
        seen.append(next(values))
    return (np.minimum.accumulate(seen)[:, None] >= MARKS).sum(axis=0)


@pytest.mark.parametrize(
    ("function", "is_full"),
    [
        (sphere, True),
        (rotated_ellipsoid, True),
        (rosenbrock, True),
        (sphere, False),
        (ellipsoid, False),
    ],
)
def test_cma_takes_the_course_of_the_cma_package(function, is_full):
    first = CmaEs.first_state(np.ones(SIZE), 0.3, is_full)
    own = [course(values_of(CmaEs(first, SAMPLES), function, seed)) for seed in SEEDS]
    peers = [course(packages_values(function, is_full, seed)) for seed in SEEDS]
    assert np.median(own, axis=0) == pytest.approx(np.median(peers, axis=0), rel=0.25)


@pytest.mark.parametrize("is_full", [True, False])
def test_cma_stays_finite_when_scores_are_only_noise(is_full):
    optimiser = CmaEs(CmaEs.first_state(np.ones(2), 0.3, is_full), 30, limit=8, least_step=1e-3)
    random = Stream("noise")
    for _ in range(1000):
        optimiser.tell(optimiser.ask(random), random.integers(100, 30))
        assert 1e-3 <= optimiser.state["step"] <= 8
    assert all(np.isfinite(part).all() for part in optimiser.state.values())


@pytest.mark.parametrize("is_full", [True, False])
def test_cma_converges_when_the_best_point_lies_on_the_limit(is_full):
    def pressing(x):
        x = x.clip(-1, 1)
        return sphere(x[:4]) + 4 - x[4:].sum()

    optimiser = CmaEs(CmaEs.first_state(np.zeros(SIZE), 0.3, is_full), SAMPLES, limit=1)
    assert course(values_of(optimiser, pressing, 1))[-1] < 400


def test_cholesky_agrees_with_numpy():
    matrix = ROTATION * np.logspace(0, -8, SIZE) @ ROTATION.T
    assert cholesky(matrix) == pytest.approx(np.linalg.cholesky(matrix), abs=1e-9)


def adam():
    return MirroredAdam(MirroredAdam.first_state(np.ones(SIZE)), SAMPLES, STEPS, limit=8)


def test_es_descends_and_heeds_only_ranks():
    plain, warped = adam(), adam()
    courses = values_of(plain, sphere, 1), values_of(warped, lambda x: np.exp(sphere(x)), 1)
    for _ in zip(range(200), *courses, strict=False):
        pass
    assert sphere(plain.state["centre"]) < 0.01
    assert plain.state["centre"].tolist() == warped.state["centre"].tolist()


def test_es_mirrors_its_samples_and_takes_no_step_from_ties():
    optimiser = adam()
    seeds = optimiser.ask(Stream())
    points = np.array([optimiser.gaussian.point(seed) for seed in seeds])
    assert points[::2] + points[1::2] == pytest.approx(2) and len(np.unique(points)) == points.size
    assert optimiser.tell(seeds, np.zeros(SAMPLES)) == []
    assert optimiser.state["centre"].tolist() == [1] * SIZE


def test_adams_first_step_is_as_long_as_its_rate():
    optimiser = adam()
    next(values_of(optimiser, sphere, 1))
    assert abs(optimiser.state["centre"] - 1) == pytest.approx(STEPS.rate, rel=1e-3)


def test_noise_is_standard_and_uncorrelated():
    drawn = np.array([noise(seed, SIZE) for seed in draw_seeds(Stream(), 20_000)])
    assert drawn.mean(axis=0) == pytest.approx(0, abs=0.03)
    assert np.cov(drawn.T) == pytest.approx(np.eye(SIZE), abs=0.04)
