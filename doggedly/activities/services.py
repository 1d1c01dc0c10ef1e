"""What the activities work with. The worker builds it once."""

import asyncio
from dataclasses import dataclass, field
from weakref import WeakValueDictionary

from doggedly.library.search import Library
from doggedly.memory.semantic.semantic_memory import SemanticMemory
from doggedly.monitors.delivery.sender import Sender
from doggedly.settings import Settings
from doggedly.store.database import Database
from doggedly.toolbox.box import Toolbox
from doggedly.tools.model_client import ModelClient
from doggedly.tools.web_fetch import WebFetcher
from doggedly.tools.web_search import WebSearch


@dataclass(frozen=True)
class Services:
    """`reads_local_files` is for the embedded worker, which runs as the user on their machine."""

    settings: Settings
    database: Database
    library: Library
    models: ModelClient
    search: WebSearch
    fetcher: WebFetcher
    semantic_memory: SemanticMemory
    sender: Sender
    toolbox: Toolbox
    reads_local_files: bool = False
    search_attributes: bool = False
    fetching: WeakValueDictionary[tuple[str, str], asyncio.Lock] = field(
        default_factory=WeakValueDictionary
    )
