"""POST /evaluate."""

from fastapi import APIRouter, Request

from app.dependencies import RegistryDep, load
from app.intake.parameters import VersionOptions
from app.intake.submissions import receive_sales
from app.intake.uploads import Upload
from app.openapi.bodies import reading_its_own
from app.openapi.refusals import refusals
from app.pricing.predictions import Named
from app.pricing.turns import in_turn
from core.model.report import Evaluation
from models_store.registry import Loaded

router = APIRouter(tags=["Training and pricing"])


class Evaluated(Evaluation, Named):
    """The scores of a version on the sales sent."""


@router.post(
    "/evaluate",
    responses=refusals(404, 413, 503),
    openapi_extra=reading_its_own("LabelledSales", VersionOptions),
)
async def evaluate(request: Request, registry: RegistryDep) -> Evaluated:
    """Score a version on sales with known prices. Nothing is stored."""
    upload, options = await receive_sales(request, VersionOptions)
    with upload:
        loaded = await load(registry, options.model, options.version)
        return await in_turn(_evaluate, loaded, upload, options)


def _evaluate(loaded: Loaded, upload: Upload, options: VersionOptions) -> Evaluated:
    from core.pricing.evaluation import (
        evaluate,  # It needs pyarrow, which a worker loads only on demand.
    )

    scores = evaluate(loaded.model, upload.table(options))
    return Evaluated(**loaded.named, **dict(scores))
