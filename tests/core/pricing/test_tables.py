"""A file of houses comes back whole, with a price beside each house."""

import csv

import pytest

from core.errors import InputError
from core.options import Options, PricingOptions
from core.pricing.tables import price_table, write_prices
from core.tables.formats.records import table_of_rows
from core.tables.reading import read_table
from core.training.run import train
from tests.sales import flats

MODEL = train(table_of_rows(flats()), Options())  # 20 + 3 · area, for areas of 30 to 130.


def priced_rows(text, **given):
    options, table = PricingOptions(**given), read_table(text.encode())
    body, _ = write_prices(table, price_table(MODEL, table, options), options)
    return list(csv.DictReader(body.decode().splitlines()))


def prices(rows):
    return [
        round(float(row["predicted_price"])) if row["predicted_price"] else None for row in rows
    ]


def test_a_house_whose_label_could_be_a_totals_is_priced():
    rows = priced_rows("client,area,note\nAnna,60,\nSum,90,\nBen,100,\nMax,110,\n")
    assert prices(rows) == [200, 290, 320, 350]


@pytest.mark.parametrize("missing", ["error", "impute"])
def test_totals_and_notes_come_back_in_their_places_with_no_price(missing):
    lines = [
        "Anna,90,",
        "Ben,100,",
        "Subtotal,190,",
        "Cleo,60,",
        "Total,250,",
        "Source: our own books",
    ]
    rows = priced_rows("\n".join(["client,area,note", *lines]), missing=missing)

    assert [row["client"] for row in rows] == [line.split(",")[0] for line in lines]
    assert prices(rows) == [290, 320, None, 200, None, None]
    assert "total or a note" in rows[2]["warnings"]


def test_a_total_excuses_no_invalid_house():
    with pytest.raises(InputError, match=r"Row 3.*Invalid rows in all: 1"):
        priced_rows("client,area\nAnna,90\nBen,big\nTotal,900\n")
