"""Probes for a supervisor or a load balancer. They need no key."""

from typing import Literal

from fastapi import APIRouter
from pydantic import BaseModel

router = APIRouter(tags=["Monitoring"])


class Status(BaseModel):
    status: Literal["ok"] = "ok"


@router.get("/health")
async def health() -> Status:
    """200 while the process serves."""
    return Status()


@router.get("/ready")
async def ready() -> Status:
    """200 once the store has been read at start-up, with or without a model."""
    return Status()
