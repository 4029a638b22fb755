"""One fit of either kind, with its progress reported."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from core.columns.description import Column
from core.descent import Descent
from core.estimator import Estimate, Estimator, Kind, Progress, estimate_in_chunks
from core.flexible.fitting import fit_flexible
from core.linear.fitting import LinearFit, fit_linear
from core.options import Options
from core.training.market import Market, Rule
from core.training.trial import Trial


@dataclass
class Fitter:
    columns: Sequence[Column]
    options: Options
    progress: Progress
    planned: int  # Stages in all.
    done: int = 0
    stage: str = ""

    def begin(self, stage: str) -> None:
        self.stage, self.done = stage, self.done + 1
        self._tell(None)

    def linear(self, market: Market, *, trial: bool = False) -> LinearFit:
        fit = fit_linear(self.columns, market.sample, market.sales, self.options, trial=trial)
        self._tell(fit.descent.costs[-1])
        return fit

    def flexible(self, market: Market) -> tuple[Estimator, Descent]:
        factor = self.options.cost_factor
        estimator, descent = fit_flexible(
            self.columns, market.sample, market.sales, lambda cost: self._tell(factor * cost)
        )
        return estimator, replace(descent, costs=[factor * cost for cost in descent.costs])

    def trial(self, market: Market, unseen: Rule, *, flexible: bool) -> Trial:
        """Fit without the `unseen` sales, and price them."""
        rest, sales = market.without(unseen), market.sample.take(unseen(market.sample))
        estimators: list[Estimator] = [self.linear(rest, trial=True).estimator]
        if flexible:
            estimators.append(self.flexible(rest)[0])
        estimates: dict[Kind, Estimate] = {
            each.kind: estimate_in_chunks(each, sales.houses) for each in estimators
        }
        return Trial(sales, estimates)

    def _tell(self, cost: float | None) -> None:
        self.progress(self.stage, self.done / (self.planned + 1), cost)
