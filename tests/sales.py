"""Generated sales, from an exact line to a market with every kind of column."""

import numpy as np
import pandas as pd

HOUSE = {
    "area": 88.5,
    "rooms": 2,
    "district": "North",
    "sold": "2021-06-01",
    "garden": 12,
}  # In town.


def flats(count=40, *, per_m2=3, area="area"):
    """price = 20 + per_m2 · area, exactly."""
    sizes = [30 + 7 * place % 97 + place / 4 for place in range(count)]
    return [{area: size, "price": 20 + per_m2 * size} for size in sizes]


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


def town_sales(count=300, seed=0):
    """A link to leave out, a category, a date and an optional number, for the HTTP doors."""
    rng = np.random.default_rng(seed)
    area, rooms = rng.uniform(30, 200, count).round(1), rng.integers(1, 6, count)
    district, days = rng.choice(["North", "South", "Old Town"], count), rng.integers(0, 900, count)
    garden = np.where(rng.random(count) < 0.2, np.nan, rng.integers(0, 60, count))
    price = 50 + 4 * area + 9 * rooms + 80 * (district == "Old Town") + days / 20
    return pd.DataFrame(
        {
            "url": [f"https://example.org/{row}" for row in range(count)],
            "area": area,
            "rooms": rooms,
            "district": district,
            "sold": (np.datetime64("2020-01-01") + days.astype("m8[D]")).astype(str),
            "garden": garden,
            "price": (price + rng.normal(0, 15, count)).round(),
        }
    )


def records(frame):
    """The rows as JSON would hold them, with null for a blank."""
    return frame.astype(object).where(frame.notna(), None).to_dict("records")


def as_csv(sales):
    """From a frame, a list of rows or a dict of columns."""
    return pd.DataFrame(sales).to_csv(index=False).encode()
