"""Training from end to end: describe the table, try fits on unseen sales, fit all, report."""

import hashlib
import math

import numpy as np

from core.columns.description import Description
from core.columns.learning import Learned, describe
from core.descent import Descent
from core.drift import Profile
from core.errors import InputError
from core.estimator import Estimator, Progress, estimate_in_chunks
from core.linear.summary import summarise
from core.model import Evidence, Model
from core.options import Options
from core.report import Baseline, FeatureDetail, Fit, Ignored, Report, Rows
from core.sales import Floats, Sales
from core.scores import error_sizes
from core.tables.reading import Table
from core.training.assessment import Assessment
from core.training.fitter import Fitter
from core.training.market import Market, folds, latest
from core.training.trial import Trial

TINY = 50  # Below this many sales, `auto` is linear.
PROFILED = 20_000
PLOTTED = 2_000
LONGEST_HISTORY = 10_000


def unreported(stage: str, share: float, cost: float | None) -> None:
    """Progress that nobody watches."""


def train(table: Table, options: Options, progress: Progress = unreported) -> Model:
    progress("reading the columns", 0.0, None)
    learned = describe_table(table, options)
    rows = Rows.of(len(learned.sales), learned.left_out)
    market = Market(learned.sales, None, fingerprint(learned.sales))
    return train_market(learned.description, market, rows, learned.warnings, options, progress)


def describe_table(table: Table, options: Options) -> Learned:
    return describe(
        table,
        target=options.target,
        include=options.include,
        exclude=options.exclude,
        positive_prices=options.auto,
        **options.spelling(),
    )


def fingerprint(sales: Sales) -> int:
    """A sum over the sales, so that neither their order nor their partitioning matters."""
    return int((sales.draw.view(np.uint64) ^ (sales.price.view(np.uint64) >> 7)).sum())


def train_market(
    description: Description,
    market: Market,
    rows: Rows,
    warnings: list[str],
    options: Options,
    progress: Progress,
) -> Model:
    columns, sample = description.features, market.sample
    rules = folds(sample, options.holdout)
    if not rules:
        raise InputError("Training needs at least two different sales. Add more and train again.")
    dated = [place for place, column in enumerate(columns) if column.is_sale_date]
    recent = latest(sample, dated[0]) if dated and options.holdout else None
    fitter = Fitter(columns, options, progress, planned=len(rules) + 1 + bool(recent))

    fitter.begin("fitting")
    linear = fitter.linear(market)  # First, since it is what refuses a diverging learning rate.
    linear_prices = estimate_in_chunks(linear.estimator, sample.houses)
    may_flex = options.auto and len(sample) >= TINY and sample.price.min() > 0
    trials = []
    for rule in rules:
        fitter.begin("trying the fit on unseen sales")
        trials.append(fitter.trial(market, rule, flexible=may_flex))
    unseen = Trial.join(trials)
    forced = may_flex and linear_prices.price.min() <= 0
    kind = "flexible" if forced else unseen.choice(np.ones(len(unseen.sales), bool))

    estimator: Estimator = linear.estimator
    descent, fitted = linear.descent, linear_prices
    if kind == "flexible":
        fitter.stage = "fitting all sales"
        estimator, descent = fitter.flexible(market)
        fitted = estimate_in_chunks(estimator, sample.houses)
    forecast = None
    if recent:
        fitter.begin("trying the fit on the latest sales")
        forecast = (recent, fitter.trial(market, recent, flexible=kind == "flexible"))

    progress("scoring", 0.95, descent.costs[-1])
    held = len(trials[0].sales) if options.holdout else 0
    assessment = Assessment(sample, unseen, held, forecast)
    coefficients, doubts = summarise(linear, options)
    metrics = assessment.metrics("linear", linear_prices, linear.rank - 1, chosen=False)
    baseline, notes = None, doubts
    if kind == "flexible":
        baseline = Baseline(**dict(coefficients), metrics=metrics)
        metrics = assessment.metrics(kind, fitted, None, chosen=not forced)
        coefficients, notes = type(coefficients)(), _unused_options(options)
    elif may_flex:
        metrics = assessment.metrics(kind, fitted, linear.rank - 1, chosen=True)

    step = math.ceil((len(descent.costs) - 1) / LONGEST_HISTORY) or 1
    identity = (sorted(column.name for column in columns), rows.used, market.fingerprint % 2**64)
    report = Report(
        **dict(coefficients),
        kind=kind,
        target=description.target.name,
        rows=rows,
        features=[FeatureDetail.of(column) for column in columns],
        ignored=[Ignored(name=name, reason=why) for name, why in description.ignored.items()],
        fit=_fit(descent),
        metrics=metrics,
        baseline=baseline,
        warnings=[*warnings, *notes, *assessment.notes(metrics, options.holdout)],
        cost_history=[*descent.costs[:-1:step], descent.costs[-1]],
        cost_history_step=step,
        fingerprint=hashlib.sha256(repr(identity).encode()).hexdigest(),
    )
    profile = Profile.learn(columns, sample.sample(PROFILED).houses)
    evidence = _evidence(description, unseen.sales, unseen.estimates[kind].price)
    return Model(description, estimator, assessment.ranges(kind), profile, evidence, report)


def _fit(descent: Descent) -> Fit:
    return Fit(
        solver=descent.solver,
        iterations=len(descent.costs) - 1,
        converged=descent.converged,
        initial_cost=descent.costs[0],
        final_cost=descent.costs[-1],
        learning_rate=descent.learning_rate,
    )


def _unused_options(options: Options) -> list[str]:
    changed = [("scaler", options.scaler != "minmax"), ("tolerance", options.tolerance)]
    return [
        f"{name} applies only to the linear baseline. Add features=linear to serve that fit."
        for name, given in changed
        if given
    ]


def _evidence(description: Description, sales: Sales, predicted: Floats) -> Evidence:
    shown = np.argsort(sales.draw)[:: math.ceil(len(sales) / PLOTTED)]
    columns = {
        column.name: values[shown]
        for column, values in zip(description.features, sales.houses, strict=True)
        if column.kind in ("latitude", "longitude") or len(description.features) == 1
    }
    r2 = error_sizes(sales.price, predicted, slopes=None).get("r2")
    return Evidence(sales.price[shown], predicted[shown], r2 and float(r2), columns)
