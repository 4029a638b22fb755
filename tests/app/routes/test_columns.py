from tests.sales import flats


def test_columns_are_understood_without_training(http):
    rows = [{"id": 1000 + place, **flat} for place, flat in enumerate(flats())]
    found = http.post("/columns?model=other", json={"rows": rows}).json()
    assert (found["target"], found["rows"]["used"], found["problem"]) == ("price", 40, None)
    assert [each["name"] for each in found["ignored"] + found["features"]] == ["id", "area"]
    assert http.get("/models/other/versions").status_code == 404


def test_columns_are_listed_when_no_target_is_found(http):
    found = http.post("/columns", files={"file": b"size,paid\n1,2\n3,5\n4,4\n"}).json()
    assert (found["names"], found["target"]) == (["size", "paid"], None)
    assert "target" in found["problem"]
