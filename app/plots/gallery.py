"""Every plot of a model, drawn by another process.

Drawing holds the interpreter's lock for a second or more, so a thread would stall predictions.
The process ends with its work, and a serving worker never pays for matplotlib's memory.
"""

import pickle
import subprocess
import sys
from pathlib import Path
from typing import Literal, cast

from core.model.trained import Model

PlotName = Literal["actual-vs-predicted", "residuals", "map", "cost", "effects"]
Format = Literal["svg", "png"]
Gallery = dict[PlotName, bytes]


def draw_gallery(model: Model, format: Format) -> Gallery:
    """The image of each plot that applies to the model."""
    drawn = subprocess.run(
        [sys.executable, "-m", "app.plots.drawing"],
        cwd=Path(__file__).parents[2],  # `-m` looks here first, so it must hold no other `app`.
        input=pickle.dumps((model, format)),
        stdout=subprocess.PIPE,
        check=True,
        timeout=300,
    )
    return cast(Gallery, pickle.loads(drawn.stdout))
