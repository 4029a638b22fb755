"""Sales whose right prices are known, and steady requests for them."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager

import httpx

HOUSE = {"area": 100}
ASYNC = {"Prefer": "respond-async"}


def sales_at(per_m2: float, count: int = 20) -> dict:
    """A body for /train, after which HOUSE costs 100 × per_m2."""
    return {"rows": [{"area": area, "price": area * per_m2} for area in range(90, 90 + count)]}


def train(client: httpx.Client, per_m2: float, **options: object) -> int:
    reply = client.post("/train", json=sales_at(per_m2), params={"features": "linear"} | options)
    assert reply.status_code == 201, reply.text
    return reply.json()["version"]


def per_m2_of(reply: httpx.Response) -> float:
    assert reply.status_code == 200, reply.text
    return round(reply.json()["price"] / 100, 6)


def fresh_connections(url: str) -> httpx.Client:
    """A client that connects anew for each request, and so reaches every worker."""
    return httpx.Client(base_url=url, timeout=120, trust_env=False, headers={"Connection": "close"})


@contextmanager
def steady_load(urls: list[str], model: str = "default") -> Iterator[list]:
    """Price HOUSE without pause at each URL. The list gains each reply, or failure."""
    replies, stop = [], threading.Event()

    def ask(url: str) -> None:
        with fresh_connections(url) as client:
            while not stop.is_set():
                try:
                    replies.append(client.post("/predict", json=HOUSE, params={"model": model}))
                except httpx.TransportError as error:
                    replies.append(httpx.Response(599, text=repr(error)))

    threads = [threading.Thread(target=ask, args=[url]) for url in urls]
    for thread in threads:
        thread.start()
    try:
        yield replies
    finally:
        stop.set()
        for thread in threads:
            thread.join()
