"""Generated sales with every kind of column, and houses of known price."""

import csv
import io
from datetime import date, timedelta

import numpy as np

CONDITIONS = {"poor": 0.82, "fair": 0.94, "good": 1.0, "renovated": 1.14}


def city_sales(count: int, seed: int = 0) -> list[dict]:
    """A city along a river, dearest in its centre and by its park."""
    rng = np.random.default_rng(seed)
    east = rng.normal(0, 5, count).clip(-11, 11) + rng.normal(0, 0.5, count)
    north = 2.5 * np.sin(east / 4) + rng.normal(0, 3, count)
    centre, park = np.hypot(east, north), np.hypot(east - 6, north - 4)
    area = rng.lognormal(np.log(105), 0.33, count).round()
    rooms = (area / 35 + rng.normal(0, 0.6, count)).round().clip(1, 7)
    built, day = rng.integers(1925, 2022, count), rng.integers(0, 1000, count)
    condition = rng.choice(list(CONDITIONS), count, p=[0.1, 0.25, 0.45, 0.2])
    price = 6200 * area**0.85 * 1.02**rooms * (1 + day / 8000) * (1 + ((built - 1965) / 130) ** 2)
    price *= (1 + 0.9 * np.exp(-centre / 4) + 0.5 * np.exp(-(park**2) / 8)) * rng.lognormal(
        np.log([CONDITIONS[each] for each in condition]), 0.07
    )
    columns = {
        "id": list(range(1001, 1001 + count)),
        "area_m2": area.tolist(),
        "rooms": rooms.tolist(),
        "year_built": built.tolist(),
        "condition": condition.tolist(),
        "latitude": (45 + north / 111).round(4).tolist(),
        "longitude": (10 + east / 78).round(4).tolist(),
        "sale_date": [str(date(2022, 1, 1) + timedelta(each)) for each in day.tolist()],
        "price": price.round(-2).tolist(),
    }
    return [dict(zip(columns, row, strict=True)) for row in zip(*columns.values(), strict=True)]


def as_csv(rows: list[dict]) -> str:
    text = io.StringIO()
    writer = csv.DictWriter(text, rows[0], lineterminator="\n")
    writer.writeheader()
    writer.writerows(rows)
    return text.getvalue()


def flats(count: int = 40, *, per_m2: float = 3, area: str = "area") -> list[dict]:
    """price = 20 + per_m2 · area, exactly."""
    sizes = [30 + 7 * place % 97 + place / 4 for place in range(count)]
    return [{area: size, "price": 20 + per_m2 * size} for size in sizes]
