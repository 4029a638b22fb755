"""Generated tables, and short ways to train on them and price them."""

import numpy as np

from core.options import Options, PricingOptions
from core.pricing.tables import price_table
from core.tables.formats.records import table_of_columns
from core.training.run import train


def table(columns):
    lists = {name: np.asarray(values).tolist() for name, values in columns.items()}
    blanked = {name: [None if v != v else v for v in values] for name, values in lists.items()}
    return table_of_columns(blanked)


def trained(columns, **options):
    return train(table(columns), Options(**options))


def priced(model, columns, **options):
    return price_table(model, table(columns), PricingOptions(**options))


def warnings_of(prices, row=0):
    return " ".join(prices.warnings.texts[prices.warnings.index[row]])


def additive(count, seed=0):
    """A market that the linear model describes exactly, but for noise."""
    rng = np.random.default_rng(seed)
    area, age = rng.uniform(40, 200, count).round(1), rng.integers(0, 60, count)
    town = rng.integers(0, 4, count)
    price = 300 + 2.5 * area - 1.5 * age + 30 * town + rng.normal(0, 15, count)
    return {"area": area, "age": age, "town": np.array(list("abcd"))[town], "price": price}


def curved(count, seed=0):
    """A market in which effects multiply and bend, and prices rise over three years."""
    rng = np.random.default_rng(seed)
    area, age = rng.lognormal(4.4, 0.4, count).round(1), rng.integers(0, 80, count)
    town, day = rng.integers(0, 6, count), rng.integers(0, 1095, count)
    lat, lon = rng.uniform(52.0, 52.2, count).round(5), rng.uniform(4.0, 4.3, count).round(5)
    place = 0.3 * np.sin(40 * lat) * np.cos(25 * lon)
    effects = 0.2 * town + ((age - 40) / 60) ** 2 + day / 4000 + place
    return {
        "area": area,
        "age": age,
        "town": np.array(list("abcdef"))[town],
        "latitude": lat,
        "longitude": lon,
        "sale_date": (np.datetime64("2020-01-01") + day.astype("m8[D]")).astype(str),
        "price": (3000 * area**0.9 * np.exp(effects + rng.normal(0, 0.08, count))).round(),
    }
