"""/openapi.json, made anew for the live model, and /docs, which needs no internet."""

from contextlib import suppress
from copy import deepcopy
from importlib.resources import files
from pathlib import Path
from typing import Literal

from fastapi import APIRouter, Request
from fastapi.responses import FileResponse, JSONResponse

from app.dependencies import ModelName, RegistryDep, StoreDep
from app.errors import InferenceError
from app.intake.submissions import TrainOptions
from app.openapi.bodies import Json, body_schemas, reference, schemas_of
from app.openapi.examples import illustrate
from app.pricing.tensors import InferenceRequest
from core.errors import NotFoundError, StoreError
from core.tables.media import JSON
from models_store.names import DEFAULT
from models_store.registry import Loaded, Registry
from models_store.store import Store

KEY = {
    "type": "http",
    "scheme": "bearer",
    "description": "HOUSEFIT_API_KEY or HOUSEFIT_READ_KEY, if the service has one.",
}
Asset = Literal["swagger-ui-bundle.js", "swagger-ui.css", "favicon-32x32.png"]

router = APIRouter(include_in_schema=False)


@router.get("/docs")
async def docs() -> FileResponse:
    return FileResponse(Path(__file__).with_suffix(".html"), headers={"X-Frame-Options": "DENY"})


@router.get("/docs/{asset}")
async def docs_asset(asset: Asset) -> FileResponse:
    return FileResponse(str(files("fastapi_swagger.resources") / asset))


@router.get("/openapi.json")
def openapi(
    request: Request, store: StoreDep, registry: RegistryDep, model: ModelName | None = None
) -> JSONResponse:
    """Open to all, so a model's fields appear only for those who may read."""
    document = deepcopy(request.app.openapi())
    schemas = document["components"]["schemas"]
    schemas |= body_schemas(TrainOptions) | schemas_of(InferenceRequest, InferenceError)
    document["components"]["securitySchemes"] = {"key": KEY}
    document["security"] = [{"key": []}, {}]
    if prefix := request.scope.get("root_path"):
        document["servers"] = [{"url": prefix}]
    _restate_inference_errors(document)
    illustrate(document, _shown(store, registry, model) if request.state.may_read else None)
    return JSONResponse(document, headers={"Cache-Control": "no-store"})


def _shown(store: Store, registry: Registry, asked: str | None) -> Loaded | None:
    """The model asked for, else the default one, else the first that has a live version."""
    with suppress(NotFoundError, StoreError):
        return registry.get(asked or DEFAULT)
    with suppress(StoreError):
        for name in [] if asked else store.models():
            with suppress(NotFoundError, StoreError):
                return registry.get(name)
    return None


def _restate_inference_errors(document: Json) -> None:
    """As `refuse` gives them under /v2."""
    for path, operations in document["paths"].items():
        for operation in operations.values() if path.startswith("/v2") else ():
            responses = operation["responses"]
            responses["400"] = responses.pop("422")
            for status in responses.keys() - {"200"}:
                responses[status]["content"] = {JSON: {"schema": reference("InferenceError")}}
