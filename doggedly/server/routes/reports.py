"""A run's report, and the evidence behind it."""

from typing import Annotated
from urllib.parse import quote

from fastapi import APIRouter, Query, Response
from fastapi.responses import PlainTextResponse

from doggedly.client import Audit, Passage, Report
from doggedly.reports import FILE_TYPES, Format
from doggedly.server.routes.shared import Api, Version

router = APIRouter(prefix="/runs/{id}", tags=["Reports"])


@router.get("/report")
async def get_report(client: Api, id: str, version: Version = None) -> Report:
    """404 until the run has written one."""
    return await client.report(id, version)


@router.get("/export", response_class=Response)
async def export_report(
    client: Api, id: str, format: Format = "markdown", version: Version = None
) -> Response:
    """The report as a file."""
    content, (extension, media_type) = await client.export(id, format, version), FILE_TYPES[format]
    attachment = f"attachment; filename*=UTF-8''{quote(id, safe='')}{extension}"
    return Response(content, media_type=media_type, headers={"Content-Disposition": attachment})


@router.get("/facts/{fact_id}")
async def get_passage(
    client: Api,
    id: str,
    fact_id: str,
    context: Annotated[
        int | None, Query(ge=0, description="Characters on each side. By default, all.")
    ] = None,
) -> Passage:
    """A fact's quote, in the stored text of its source."""
    return await client.passage(id, fact_id, context)


@router.get("/sources/{source_id}", response_class=PlainTextResponse)
async def get_source(client: Api, id: str, source_id: str) -> str:
    """The stored text that the run's quotes from this source were cut from."""
    return await client.source(id, source_id)


@router.get("/audit")
async def audit_report(client: Api, id: str, version: Version = None) -> Audit:
    """Checks each quote against its snapshot, and each sentence against its quotes."""
    # The client would also take the name of a file.
    return await client.audit(await client.report(id, version))
