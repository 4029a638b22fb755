"""Published answers and other libraries' fits, over HTTP."""

import io
import json

import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
from sklearn.linear_model import LinearRegression

from tests.effort import LONG

MARKETS = ["ames", "california", "king_county", "melbourne", "saratoga", "shanghai", "sindian"]
MARKETS += ["singapore"]
# The dense oracles take minutes on the largest markets.
ORACLE_ROWS = 10_000 if LONG else 2_000
DIGITS = dict.fromkeys(["norris", "pontius", "longley", "wampler1", "wampler2", "wampler3"], 9)
DIGITS |= {"wampler4": 7, "wampler5": 5, "filip": 7}


def train(http, path, query=""):
    reply = http.post(f"/train?model={path.stem}&promote=true&{query}", content=path.read_bytes())
    assert reply.status_code == 201, reply.text
    return reply.json()


def theta(trained):
    return [trained["intercept"], *trained["coefficients"].values()]


def test_the_textbook_descent_is_repeated_exactly(http, data):
    query = "learning_rate=0.0001&iterations=1000&scaler=none&cost=mse"
    trained = train(http, data / "textbook/points.csv", query)
    history = http.get("/metrics?model=points").json()["cost_history"]

    assert theta(trained) == pytest.approx([0.0889365199374, 1.47774408519], rel=1e-10)
    assert [history[0], history[-1]] == pytest.approx([5565.10783448, 112.614810116], rel=1e-10)
    assert trained["fit"]["converged"] is False


def test_the_default_solver_reaches_the_textbook_optima(http, data):
    points = train(http, data / "textbook/points.csv")
    portland = train(http, data / "textbook/portland.csv", "features=linear")

    assert theta(points) == pytest.approx([7.99102098, 1.32243102], rel=1e-8)
    assert points["metrics"]["train"]["mse"] == pytest.approx(110.257383466, rel=1e-10)
    assert theta(portland) == pytest.approx([89597.9095428, 139.210674018, -8738.01911233], 1e-10)


@pytest.mark.parametrize(
    ("name", "features"), [*((name, "linear") for name in DIGITS), ("norris", "auto")]
)
def test_nist_coefficients_have_their_digits(http, data, name, features):
    certified = json.loads((data / "textbook/nist/certified.json").read_text())[name]
    trained = train(http, data / f"textbook/nist/{name}.csv", f"features={features}")

    if name != "filip" or "too ill-conditioned" not in " ".join(trained["warnings"]):
        expected = [certified["intercept"], *certified["coefficients"]]
        np.testing.assert_allclose(theta(trained), expected, rtol=10.0 ** -DIGITS[name])


def design_of(trained, sales):
    """The design matrix that the reply's coefficients name, made with pandas alone."""
    terms = {}
    for feature in trained["features"]:
        name, cells = feature["name"], sales[feature["name"]]
        if feature["kind"] == "category":
            named = [each for each in trained["coefficients"] if each.startswith(f"{name}=")]
            levels = (
                f"{name}=" + cells.str.strip().replace(["", "暂无数据"], "(blank)")
            ).str.casefold()
            own = levels.isin([each.casefold() for each in named])
            levels = levels.where(own, f"{name}=(other)".casefold())
            terms |= {each: levels.eq(each.casefold()) for each in named[1:]}
            continue
        if feature["kind"] == "date":
            values = (pd.to_datetime(cells) - pd.Timestamp(0)).dt.days
        else:
            values = pd.to_numeric(cells)
        terms[name] = values.fillna(values.median())
    return pd.DataFrame(terms).astype(float)


def priced(http, model, path):
    reply = http.post(f"/predict?model={model}&missing=impute", content=path.read_bytes())
    assert reply.status_code == 200, reply.text
    return pd.read_csv(io.BytesIO(reply.content))


@pytest.mark.parametrize("market", MARKETS)
def test_a_market_trains_and_prices_its_test_file(http, data, market):
    trained = train(http, data / f"markets/{market}.train.csv", "features=linear")
    unseen = priced(http, trained["model"], data / f"markets/{market}.test.csv")
    assert np.isfinite(unseen.predicted_price).all()
    assert unseen.predicted_price.corr(unseen.price) > 0.6


@pytest.mark.parametrize("market", MARKETS)
def test_a_linear_fit_agrees_with_scikit_learn_and_statsmodels(http, data, market, tmp_path):
    path = tmp_path / f"{market}.csv"
    sales = pd.read_csv(data / f"markets/{market}.train.csv", dtype=str, keep_default_na=False)
    sales = sales.head(ORACLE_ROWS)
    sales.to_csv(path, index=False)
    trained = train(http, path, "features=linear&holdout=0")
    seen, design = priced(http, market, path), design_of(trained, sales)
    standard = (design - design.mean()) / design.std()
    errors = pd.Series(trained["standard_errors"], dtype=float)[design.columns].dropna()

    peer = LinearRegression(tol=1e-10).fit(standard, seen.price)
    ols = sm.OLS(seen.price, sm.add_constant(standard[errors.index])).fit(method="qr")

    scores = trained["metrics"]["train"]
    near = 1e-7 * seen.price.mean()
    np.testing.assert_allclose(seen.predicted_price, peer.predict(standard), atol=near)
    assert scores["r2"] == pytest.approx(peer.score(standard, seen.price), rel=1e-9)
    assert scores["adjusted_r2"] == pytest.approx(ols.rsquared_adj, rel=1e-9)
    np.testing.assert_allclose(errors, (ols.bse / design.std())[errors.index], rtol=1e-6)
