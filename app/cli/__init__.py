"""The `housefit` command.

Commands import what they need when they run, so that `--help` loads neither numpy nor pydantic.
"""

import typer

from app.cli import serve

cli = typer.Typer(add_completion=False, no_args_is_help=True, rich_markup_mode=None)
cli.command()(serve.serve)


@cli.callback()
def overview() -> None:
    """Learn house prices from sales, and price houses."""


def main() -> None:
    cli(prog_name="housefit")
