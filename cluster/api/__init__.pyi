# The public names. lazy_loader reads this list too, and takes only relative imports.
# ruff: noqa: TID251
from .analysis import (
    Analysis as Analysis,
    Engine as Engine,
    MoveValue as MoveValue,
    Review as Review,
    ReviewedMove as ReviewedMove,
    ReviewedPlayer as ReviewedPlayer,
    ReviewedRoll as ReviewedRoll,
    analyse as analyse,
    review as review,
)
from .brains import (
    BrainReport as BrainReport,
    BrainStatus as BrainStatus,
    show_brain as show_brain,
    train_brain as train_brain,
)
from .contests import (
    ContestStatus as ContestStatus,
    ForfeitReport as ForfeitReport,
    GauntletResult as GauntletResult,
    MatchResult as MatchResult,
    PlayerResult as PlayerResult,
    RatedPlayer as RatedPlayer,
    SprtPoint as SprtPoint,
    TournamentResult as TournamentResult,
    match as match,
    tournament as tournament,
)
from .dashboard import Dashboard as Dashboard, dashboard as dashboard
from .diagnosis import Finding as Finding, Speed as Speed, doctor as doctor
from .evolution import (
    default_config as default_config,
    evolve as evolve,
    stored_config as stored_config,
)
from .exporting import export as export
from .fetching import fetch as fetch
from .games import (
    BadGame as BadGame,
    Forfeit as Forfeit,
    Replay as Replay,
    catalogue as catalogue,
    check as check,
    perft as perft,
    replay as replay,
)
from .networks import (
    Evaluation as Evaluation,
    Inputs as Inputs,
    evaluate as evaluate,
    inputs as inputs,
)
from .playing import (
    Ending as Ending,
    Hint as Hint,
    HintedMove as HintedMove,
    Sitting as Sitting,
    play as play,
)
from .playtests import (
    Balance as Balance,
    Doubling as Doubling,
    FirstMove as FirstMove,
    PlaytestResult as PlaytestResult,
    SeatScores as SeatScores,
    Trial as Trial,
    VariantResult as VariantResult,
    playtest as playtest,
)
from .rating import RatingPoint as RatingPoint, RunRating as RunRating, rate as rate
from .resuming import resume as resume
from .runs import (
    GenerationReport as GenerationReport,
    Individual as Individual,
    IndividualReport as IndividualReport,
    InputError as InputError,
    LudogenError as LudogenError,
    RunEntry as RunEntry,
    RunStatus as RunStatus,
    Status as Status,
    Strength as Strength,
    connect as connect,
    find_runs as find_runs,
    history as history,
    lineage as lineage,
    logs as logs,
    population as population,
    status as status,
    stop as stop,
)
from .scores import (
    LadderScore as LadderScore,
    LoggedGame as LoggedGame,
    Rivalry as Rivalry,
    Scores as Scores,
    scores as scores,
)
from .sprt import SprtReport as SprtReport, SprtResult as SprtResult, sprt as sprt
from .studies import (
    Budget as Budget,
    Measurement as Measurement,
    StudyArm as StudyArm,
    StudyPoint as StudyPoint,
    StudyResult as StudyResult,
    StudyRun as StudyRun,
    study as study,
)
from .templates import new as new
from .tuning import TuningPoint as TuningPoint, TuningResult as TuningResult, tune as tune
