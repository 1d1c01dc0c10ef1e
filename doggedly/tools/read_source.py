"""One file or page, read outside any run."""

import asyncio
from pathlib import Path

from doggedly.core.errors import DoggedlyError
from doggedly.core.evidence import Snapshot
from doggedly.core.goal import is_url
from doggedly.library.folders import read_file
from doggedly.readers.parsers import ReaderPool
from doggedly.settings import Settings
from doggedly.tools.web_fetch import WebFetcher


async def read_source(settings: Settings, source: str) -> Snapshot:
    """Reads one file or page as a run would, and stores it nowhere."""
    if not is_url(source):
        return await asyncio.to_thread(read_file, Path(source))
    readers = ReaderPool(1)
    fetcher = WebFetcher(settings, readers)
    try:
        return await fetcher.fetch(source)
    except DoggedlyError as error:
        raise DoggedlyError(error.kind, f"{source}: {error.cause}", error.fix) from None
    finally:
        await fetcher.close()
        await readers.close()
