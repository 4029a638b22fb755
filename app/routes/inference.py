"""The Open Inference Protocol over REST: one tensor per feature in; price, low and high out."""

from collections.abc import Awaitable, Callable
from typing import Annotated, Any

from fastapi import APIRouter, Depends, Header, Request, Response
from pydantic import BaseModel
from starlette.concurrency import run_in_threadpool

from app.dependencies import ModelName, RegistryDep, VersionNumber, load
from app.errors import refusals
from app.intake import json_slices
from app.intake.parameters import read_options
from app.intake.uploads import Upload, receive_upload
from app.openapi.bodies import FILE, reference
from app.operations.monitoring import Monitor
from app.pricing.houses import NUMERIC
from app.pricing.predictions import PredictOptions, Pricer
from app.pricing.tensors import (
    HEADER_LENGTH,
    OUTPUTS,
    InferenceResponse,
    Signature,
    read_request,
    write_output,
)
from app.replies import PiecesResponse
from app.routes import health
from core.model.trained import Prices
from core.tables.media import JSON
from models_store.registry import Loaded

BINARY = "application/octet-stream"
BODY = {
    "required": True,
    "content": {JSON: {"schema": reference("InferenceRequest")}, BINARY: {"schema": FILE}},
}

router = APIRouter(prefix="/v2", tags=["Open Inference Protocol"])


class ServerMetadata(BaseModel):
    name: str = "housefit"
    version: str
    extensions: list[str] = ["binary_tensor_data"]


class ModelMetadata(BaseModel):
    name: str
    versions: list[str]
    platform: str = "housefit"
    inputs: list[Signature]
    outputs: list[Signature]


class ModelReadiness(BaseModel):
    name: str
    ready: bool = True


@router.get("")
async def inference_server(request: Request) -> ServerMetadata:
    """The server's name, version and extensions."""
    return ServerMetadata(version=request.app.version)


@router.get("/health/live")
async def inference_live() -> dict[str, bool]:
    """As /health."""
    return {"live": True}


@router.get("/health/ready", dependencies=[Depends(health.ready)], responses=refusals(503))
async def inference_ready() -> dict[str, bool]:
    """As /ready."""
    return {"ready": True}


async def live_version(registry: RegistryDep, model: ModelName) -> Loaded:
    return await load(registry, model)


async def numbered_version(
    registry: RegistryDep, model: ModelName, version: VersionNumber
) -> Loaded:
    return await load(registry, model, version)


def _add_model_routes(path: str, subject: str, find: Callable[..., Awaitable[Loaded]]) -> None:
    """The protocol has the same three routes for the live version and for a numbered one."""
    found = Depends(find)

    @router.get(path, name=f"inference_{subject}", responses=refusals(404, 503))
    async def metadata(loaded: Annotated[Loaded, found]) -> ModelMetadata:
        """The tensors that it takes and gives."""
        return _metadata(loaded)

    @router.get(f"{path}/ready", name=f"inference_{subject}_ready", responses=refusals(404, 503))
    async def ready(loaded: Annotated[Loaded, found]) -> ModelReadiness:
        """200 if it can price houses."""
        return ModelReadiness(name=loaded.name)

    @router.post(
        f"{path}/infer",
        name=f"infer_with_{subject}",
        response_model=InferenceResponse,
        responses={200: {"content": {BINARY: {"schema": FILE}}}, **refusals(404, 413, 503)},
        openapi_extra={"requestBody": BODY},
    )
    async def infer(
        request: Request,
        loaded: Annotated[Loaded, found],
        json_bytes: Annotated[int | None, Header(alias=HEADER_LENGTH, ge=1)] = None,
    ) -> Response:
        """The same checks and prices as /predict."""
        with await receive_upload(request.scope, request.receive) as upload:
            monitor = request.app.state.monitor
            return await run_in_threadpool(_infer, loaded, monitor, upload, json_bytes)


_add_model_routes("/models/{model}", "model", live_version)
_add_model_routes("/models/{model}/versions/{version}", "version", numbered_version)


def _metadata(loaded: Loaded) -> ModelMetadata:
    return ModelMetadata(
        name=loaded.name,
        versions=[str(loaded.version)],
        inputs=[
            Signature(
                name=each.name, datatype="FP64" if each.kind in NUMERIC else "BYTES", shape=[-1]
            )
            for each in loaded.model.description.features
        ],
        outputs=[Signature(name=name, datatype="FP64", shape=[-1]) for name in OUTPUTS],
    )


def _infer(loaded: Loaded, monitor: Monitor, upload: Upload, json_bytes: int | None) -> Response:
    request, columns = read_request(memoryview(upload.content()), json_bytes)
    given = {k: v for k, v in (request.parameters or {}).items() if k in ("level", "missing")}
    pricer = Pricer(loaded, read_options(PredictOptions, (), given), monitor)
    priced = list(pricer.price_all(pricer.schema.columns(columns)))
    written = [
        write_output(name, [getattr(prices, name) for prices in priced], binary)
        for name, binary in request.wanted().items()
    ]
    reply: dict[str, Any] = {
        "model_name": loaded.name,
        "model_version": str(loaded.version),
        **({} if request.id is None else {"id": request.id}),
        "parameters": _warnings(priced),
        "outputs": [output for output, _ in written],
    }
    text = json_slices.dump(reply)
    if not any(request.wanted().values()):
        return PiecesResponse(text, JSON)
    length = HEADER_LENGTH.encode(), b"%d" % sum(map(len, text))
    return PiecesResponse(text + [piece for _, data in written for piece in data], BINARY, [length])


def _warnings(priced: list[Prices]) -> dict[str, str]:
    distinct = {text: None for prices in priced for some in prices.warnings.texts for text in some}
    return {"warnings": " ".join(distinct)} if distinct else {}
