"""`housefit serve`."""

from typing import Annotated

from typer import Option


def serve(
    host: Annotated[str | None, Option(help="Address to listen on.")] = None,
    port: Annotated[int | None, Option(help="Port to listen on.")] = None,
    store: Annotated[str | None, Option(help="Folder or s3://bucket/prefix.")] = None,
    workers: Annotated[int | None, Option(help="Serving processes.")] = None,
    demo: Annotated[bool | None, Option("--demo", help="Serve a synthetic model.")] = None,
    no_auth: Annotated[bool | None, Option("--no-auth", help="Serve anyone.")] = None,
) -> None:
    """Serve the API and the page."""
    flags = {name: value for name, value in locals().items() if value is not None}
    from app import serving
    from app.settings import Settings

    serving.serve(Settings(**flags))
