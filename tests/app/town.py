"""Made-up sales with a column of every kind, for tests of the HTTP doors."""

import numpy as np
import pandas as pd

HOUSE = {"area": 88.5, "rooms": 2, "district": "North", "sold": "2021-06-01", "garden": 12}


def town_sales(count=300, seed=0):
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


def csv(frame):
    return frame.to_csv(index=False).encode()
