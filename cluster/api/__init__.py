"""Ludogen from Python. These names are public, and stay compatible between releases."""

from typing import TYPE_CHECKING

from ludogen.cluster.api.public import publishing
from ludogen.games.core.lazy import lazy_exports

if TYPE_CHECKING:
    from ludogen.agents.analysis.review import (
        Review as Review,
        ReviewedMove as ReviewedMove,
        ReviewedPlayer as ReviewedPlayer,
        ReviewedRoll as ReviewedRoll,
    )
    from ludogen.agents.evolution.population import Individual as Individual
    from ludogen.agents.gpu.speed import Speed as Speed
    from ludogen.cluster.api.analysis import (
        Analysis as Analysis,
        MoveValue as MoveValue,
        analyse as analyse,
    )
    from ludogen.cluster.api.brains import show_brain as show_brain, train_brain as train_brain
    from ludogen.cluster.api.diagnosis import Finding as Finding, doctor as doctor
    from ludogen.cluster.api.exporting import export as export
    from ludogen.cluster.api.fetching import fetch as fetch
    from ludogen.cluster.api.listing import catalogue as catalogue
    from ludogen.cluster.api.matches import (
        connect as connect,
        match as match,
        tournament as tournament,
    )
    from ludogen.cluster.api.networks import (
        Evaluation as Evaluation,
        Inputs as Inputs,
        evaluate as evaluate,
        inputs as inputs,
    )
    from ludogen.cluster.api.playing import play as play, scores as scores
    from ludogen.cluster.api.positions import (
        Engine as Engine,
        Replay as Replay,
        check as check,
        perft as perft,
        replay as replay,
    )
    from ludogen.cluster.api.rating import rate as rate
    from ludogen.cluster.api.resuming import resume as resume
    from ludogen.cluster.api.reviewing import review as review
    from ludogen.cluster.api.runs import (
        default_config as default_config,
        evolve as evolve,
        stored_config as stored_config,
    )
    from ludogen.cluster.api.sequential import sprt as sprt
    from ludogen.cluster.api.serving import dashboard as dashboard
    from ludogen.cluster.api.starting import new as new
    from ludogen.cluster.api.studies import study as study
    from ludogen.cluster.api.tuning import tune as tune
    from ludogen.cluster.api.watching import (
        RunEntry as RunEntry,
        find_runs as find_runs,
        history as history,
        lineage as lineage,
        logs as logs,
        population as population,
        status as status,
        stop as stop,
    )
    from ludogen.cluster.dashboard.server import Dashboard as Dashboard
    from ludogen.cluster.play.ending import Ending as Ending
    from ludogen.cluster.play.hints import Hint as Hint, HintedMove as HintedMove
    from ludogen.cluster.play.scores import (
        LadderScore as LadderScore,
        LoggedGame as LoggedGame,
        Rivalry as Rivalry,
        Scores as Scores,
    )
    from ludogen.cluster.play.sitting import Sitting as Sitting
    from ludogen.cluster.store.kinds import Status as Status
    from ludogen.cluster.store.rating import RatingPoint as RatingPoint, RunRating as RunRating
    from ludogen.cluster.store.reports import (
        BrainReport as BrainReport,
        BrainStatus as BrainStatus,
        GenerationReport as GenerationReport,
        IndividualReport as IndividualReport,
        RunStatus as RunStatus,
        Strength as Strength,
    )
    from ludogen.cluster.store.results import (
        ContestStatus as ContestStatus,
        ForfeitReport as ForfeitReport,
        GauntletResult as GauntletResult,
        MatchResult as MatchResult,
        PlayerResult as PlayerResult,
        RatedPlayer as RatedPlayer,
        SprtPoint as SprtPoint,
        SprtReport as SprtReport,
        SprtResult as SprtResult,
        TournamentResult as TournamentResult,
    )
    from ludogen.cluster.store.study_results import (
        Budget as Budget,
        Measurement as Measurement,
        StudyArm as StudyArm,
        StudyPoint as StudyPoint,
        StudyResult as StudyResult,
        StudyRun as StudyRun,
    )
    from ludogen.cluster.store.tuning_results import (
        TuningPoint as TuningPoint,
        TuningResult as TuningResult,
    )
    from ludogen.games.core.errors import InputError as InputError, LudogenError as LudogenError
    from ludogen.games.records.record import BadGame as BadGame, Forfeit as Forfeit
else:
    __all__, __getattr__, __dir__ = lazy_exports(__name__)
    __getattr__ = publishing(__getattr__)
