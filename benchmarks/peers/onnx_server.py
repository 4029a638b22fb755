"""FastAPI + pydantic + ONNX Runtime at its fastest: no thread hop, middleware or response model."""

import numpy as np
import onnxruntime
import orjson
import pyarrow as pa
from fastapi import FastAPI, Request, Response
from pydantic import create_model

NAMES = [f"measure_{n}" for n in range(12)]
House = create_model("House", **dict.fromkeys(NAMES, float))
Batch = create_model("Batch", columns=create_model("Columns", **dict.fromkeys(NAMES, list[float])))

options = onnxruntime.SessionOptions()
options.intra_op_num_threads = 1
session = onnxruntime.InferenceSession("model.onnx", options)
app = FastAPI(telemetry={"tracing": False, "metrics": False, "logs": False})


def price(houses: np.ndarray) -> np.ndarray:
    return session.run(None, {"X": houses})[0].ravel()


def reply(content: object) -> Response:
    body = orjson.dumps(content, option=orjson.OPT_SERIALIZE_NUMPY)
    return Response(body, media_type="application/json")


@app.post("/predict")
async def one(house: House) -> Response:
    return reply({"price": price(np.array([list(vars(house).values())], np.float32))[0]})


@app.post("/columns")
async def columns(request: Request) -> Response:
    batch = Batch.model_validate_json(await request.body())
    return reply({"price": price(np.array(list(vars(batch.columns).values()), np.float32).T)})


@app.post("/arrow")
async def arrow(request: Request) -> Response:
    """The bare minimum for Arrow: no checks, and only the prices go back."""
    table = pa.ipc.open_stream(await request.body()).read_all()
    houses = np.array([table[name].to_numpy() for name in NAMES], np.float32).T
    prices, sink = pa.table({"predicted_price": price(houses)}), pa.BufferOutputStream()
    with pa.ipc.new_stream(sink, prices.schema) as writer:
        writer.write_table(prices)
    return Response(memoryview(sink.getvalue()))
