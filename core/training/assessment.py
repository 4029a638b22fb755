"""The scores of a training: on its own sales, on the holdout, and on the latest sales."""

from dataclasses import dataclass

import numpy as np

from core.estimator import Estimate, Kind
from core.ranges import Ranges
from core.report import Metrics, Scores
from core.sales import Sales
from core.scores import score, score_bands
from core.training.market import Rule
from core.training.trial import Trial, outcomes_of

FEWEST_SCORED = 3


@dataclass(frozen=True)
class Assessment:
    sample: Sales
    unseen: Trial
    held: int  # The holdout is this many of the first unseen sales.
    forecast: tuple[Rule, Trial] | None  # Which sales are the latest, and their trial.

    def ranges(self, kind: Kind) -> Ranges:
        return self.unseen.ranges(kind, np.ones(len(self.unseen.sales), bool))

    def metrics(self, kind: Kind, fitted: Estimate, slopes: int | None, *, chosen: bool) -> Metrics:
        """If the kind was `chosen` on unseen sales, the holdout scores that choice too."""
        train = outcomes_of(fitted, self.ranges(kind), self.sample.price)
        bands, holdout = {"train": score_bands(train)}, None
        if self.held >= FEWEST_SCORED:
            rows = np.arange(len(self.unseen.sales)) < self.held
            outcomes = self.unseen.outcomes(rows, None if chosen else kind)
            holdout, bands["holdout"] = score(outcomes), score_bands(outcomes)
        latest = self._latest(kind)
        return Metrics(train=score(train, slopes), holdout=holdout, latest=latest, bands=bands)

    def notes(self, metrics: Metrics, holdout: float) -> list[str]:
        """Why a score is null."""
        notes = []
        if holdout and not metrics.holdout:
            notes.append(
                f"Holdout scores are null: too few sales, with {self.held} held out and "
                f"{FEWEST_SCORED} needed. Add sales, or raise holdout."
            )
        if metrics.train.r2 is None:
            notes.append("R² is null: every sale has the same price.")
        if metrics.train.mape is None:
            notes.append("Percentage errors and ratios are null: some prices are zero or less.")
        return notes

    def _latest(self, kind: Kind) -> Scores | None:
        if not self.forecast:
            return None
        is_latest, trial = self.forecast
        earlier = ~is_latest(self.unseen.sales)
        if len(trial.sales) < FEWEST_SCORED or not earlier.any():
            return None
        ranges = self.unseen.ranges(kind, earlier)
        return score(outcomes_of(trial.estimates[kind], ranges, trial.sales.price))
