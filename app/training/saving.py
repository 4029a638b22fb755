"""A training from start to end: fit, save, and decide whether the version goes live."""

from collections.abc import Callable, Sequence

from pydantic import Field

from core.errors import NotFoundError, StoreError
from core.model.report import Feature, Summary
from core.model.trained import Model
from core.options import Options
from core.spelling.text import listed
from models_store.names import folder_of
from models_store.store import Store

MAX_NAMED = 20  # Fields in one warning.


class Trained(Summary):
    """A saved version, and how well it fits."""

    model: str
    version: int
    live: bool = Field(description="Whether it now answers /predict.")


def train_and_save(
    store: Store, name: str, fit: Callable[[], Model], options: Options, promote: bool | None = None
) -> Trained:
    """With `promote` unset, it goes live unless it would replace one and is worse than the mean."""
    folder_of(name)  # A bad name is refused before the work, not after.
    model = fit()
    report, replaced = model.report, store.live(name)
    warnings = list(report.warnings)
    if replaced is not None:
        warnings += _changed_fields(store, name, replaced, report.features)
    version = store.save(name, model, options)
    if promote is None:
        promote = replaced is None or not report.worse_than_mean
        if not promote:
            warnings.append(
                f"Saved but not made live: it fits worse than the mean price, so version "
                f"{replaced} stays. To use it, POST /models/{name}/versions/{version}/promote."
            )
    if promote:
        try:
            store.promote(name, version)
        except StoreError as error:
            raise StoreError(f"Version {version} was saved but not made live. {error}") from error
    decided = {"model": name, "version": version, "live": promote, "warnings": warnings}
    return Trained.model_validate(report.model_dump() | decided)


def _changed_fields(store: Store, name: str, live: int, features: Sequence[Feature]) -> list[str]:
    """What the clients of the live version would have to change."""
    try:
        old = {each.name: each for each in store.manifest(name, live).report.features}
    except (StoreError, NotFoundError):  # A damaged version must not block its replacement.
        return []
    new = {each.name: each for each in features}
    kept = [field for field in new if field in old]
    changes = {
        "added": [field for field in new if field not in old],
        "removed": [field for field in old if field not in new],
        "now required": [each for each in kept if new[each].required > old[each].required],
        "of another kind": [each for each in kept if new[each].kind != old[each].kind],
    }
    named = "; ".join(
        f"{change}: {listed(fields, MAX_NAMED)}" for change, fields in changes.items() if fields
    )
    if not named:
        return []
    return [
        f"The accepted fields differ from those of version {live} ({named}). Check its clients."
    ]
