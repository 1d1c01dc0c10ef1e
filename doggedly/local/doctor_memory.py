"""What `doctor` says of the embedding model and the vector index."""

import asyncio
from contextlib import closing, suppress
from pathlib import Path

from doggedly.core.errors import DoggedlyError, ErrorKind
from doggedly.memory.semantic.embedders import local, voyage
from doggedly.memory.semantic.indexes import open_weaviate
from doggedly.memory.semantic.vector_log import Head, load_head
from doggedly.settings import Settings
from doggedly.store.database import Database


def describe_embeddings(settings: Settings) -> str:
    if settings.embeddings == "off":
        return "off, so recall is by words alone"
    if settings.embeddings == "voyage":
        if not settings.voyage_api_key:
            cause, fix = "VOYAGE_API_KEY is not set.", "Set it, or unset DOGGEDLY_EMBEDDINGS."
            raise DoggedlyError(ErrorKind.CREDENTIALS, cause, fix)
        _stored_head(settings).require_model(voyage.MODEL)
        return f"{voyage.MODEL}; VOYAGE_API_KEY is set but was not tried"
    _stored_head(settings).require_model(local.MODEL)
    state = "is in" if local.is_downloaded(settings) else "will be downloaded (90 MB) into"
    return f"{local.MODEL} {state} {settings.doggedly_cache_dir}"


def describe_index(settings: Settings) -> str:
    if not settings.weaviate_url:
        return "in process"
    return f"Weaviate {asyncio.run(_weaviate_version(settings))}, {settings.weaviate_url}"


async def _weaviate_version(settings: Settings) -> str:
    index = open_weaviate(settings)
    try:
        return await index.version()
    finally:
        await index.close()


def _stored_head(settings: Settings) -> Head:
    url = settings.database_url
    # A database that cannot be opened has a check of its own.
    with suppress(DoggedlyError, OSError):
        if not url.startswith("sqlite:///") or Path(url.removeprefix("sqlite:///")).exists():
            with closing(Database(url)) as database, database.read() as connection:
                return load_head(connection)
    return Head()
