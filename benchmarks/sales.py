"""Generated sales. Each seed is another sample of the same market."""

import io

import numpy as np
import pandas as pd
from scipy.spatial import KDTree


def linear_sales(rows: int, features: int, seed: int = 0) -> pd.DataFrame:
    """Correlated measures on scales from 1 to 1,000, and a price that is linear in them."""
    market, rng = np.random.default_rng(features), np.random.default_rng(seed)
    scale, weight = 10 ** market.uniform(0, 3, features), market.uniform(2e3, 3e4, features)
    measures = rng.gamma(4, 0.25, (rows, features)) + rng.gamma(2, 0.25, (rows, 1))
    sales = pd.DataFrame((measures * scale).round(2)).add_prefix("measure_")
    return sales.assign(price=(5e4 + measures @ weight + rng.normal(0, 2e4, rows)).round())


def market_sales(rows: int, seed: int = 0, districts: int = 400) -> pd.DataFrame:
    """Ten years of sales in a region of 25 towns, priced as an appraiser would: land + building.

    The price is no sum of effects, in money or in logarithms. Land value falls smoothly away from
    each town centre, and jumps at the borders of districts and of school zones, which no column
    names. Towns appreciate at their own rates, and 1% of sales are far below the market.
    """
    region, rng = np.random.default_rng(2024), np.random.default_rng(seed)
    centres, sizes = region.uniform(0, 150, (25, 2)), 1 / np.arange(1, 26)  # km; Zipf's law.
    radius, growth = 2 + 8 * np.sqrt(sizes), region.normal(0.04, 0.015, 25)

    def scatter(source: np.random.Generator, count: int) -> tuple[np.ndarray, np.ndarray]:
        town = source.choice(25, count, p=sizes / sizes.sum())
        return town, centres[town] + source.normal(size=(count, 2)) * radius[town, None]

    town, place = scatter(rng, rows)
    district = KDTree(scatter(region, districts)[1]).query(place)[1]
    school_zone = KDTree(scatter(region, 900)[1]).query(place)[1]
    centrality = np.exp(-np.hypot(*(place - centres[town]).T) / radius[town])
    standing = region.normal(0, 0.2, districts)[district] + region.normal(0, 0.1, 900)[school_zone]

    is_flat = rng.random(rows) < 0.1 + 0.7 * centrality
    kind = np.where(is_flat, 0, rng.integers(1, 4, rows))
    area = np.array([62, 90, 110, 155])[kind] * rng.lognormal(0.3 * standing, 0.28)
    plot = np.array([20, 130, 280, 650])[kind] * rng.lognormal(-0.6 * centrality, 0.45)
    bedrooms = np.clip(area / 36 + rng.normal(0, 0.6, rows), 1, 9).round()
    bathrooms = np.clip(area / 75 + rng.normal(0, 0.5, rows), 1, 6).round()
    parking = rng.binomial(2, 0.15 + 0.2 * kind)
    condition = rng.choice(4, rows, p=[0.07, 0.25, 0.48, 0.2])
    age = np.minimum(rng.gamma(2, 14 + 18 * centrality), 160).round()
    years = rng.uniform(0, 10, rows)

    land = (500 + 5000 * sizes[town] ** 0.6 * centrality) * np.exp(1.6 * standing)  # Per m².
    wear = np.where((age > 90) & (condition >= 2), 1.05, 0.55 + 0.45 * np.exp(-age / 35))
    building = 2600 * area**0.93 * wear * np.array([0.6, 0.85, 1, 1.2])[condition] + 9e3 * bathrooms
    value = land * (3 * plot**0.65 + 0.45 * area + 9 * parking) + building
    index = np.exp(growth[town] * years + 0.05 * np.sin(years) + 0.01 * np.sin(2 * np.pi * years))
    luck = np.exp(0.07 * rng.standard_t(5, rows)) * np.where(rng.random(rows) < 0.01, 0.55, 1)
    return pd.DataFrame(
        {
            "date": pd.to_datetime(16_436 + (years * 365).astype(int), unit="D").astype(str),
            "latitude": (51 + place[:, 1] / 111).round(5),
            "longitude": (4 + place[:, 0] / 70).round(5),
            "district": np.array([f"District {n}" for n in range(districts)])[district],
            "type": np.array(["flat", "terraced", "semi-detached", "detached"])[kind],
            "condition": np.array(["poor", "fair", "good", "excellent"])[condition],
            "area": area.round(1),
            "plot": np.where(is_flat, np.nan, plot.round()),
            "bedrooms": bedrooms.astype(int),
            "bathrooms": bathrooms.astype(int),
            "parking": parking,
            "built": np.where(rng.random(rows) < 0.08, np.nan, 2015 + years // 1 - age),
            "price": (value * index * luck).round(-2),
        }
    )


def written(table: pd.DataFrame, method: str, **options: object) -> bytes:
    """The file that one of pandas' methods writes: `written(sales, "to_csv")`."""
    file = io.BytesIO()
    getattr(table, method)(file, index=False, **options)
    return file.getvalue()
