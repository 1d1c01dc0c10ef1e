"""Logs: one JSON object a line. A worker's lines carry the id of their run."""

import logging
import sys
from logging.handlers import RotatingFileHandler

import structlog
from structlog.typing import Processor

from doggedly.settings import Settings

_LARGEST_FILE = 10_000_000
# These log every request, or every page that they find odd.
_TALKATIVE = ("httpx", "httpx2", "httpcore", "httpcore2", "alembic")


def log_to_stderr() -> None:
    """Logs to stderr. structlog's default is stdout, with a traceback's variables, keys too."""
    structlog.configure(
        processors=[structlog.processors.format_exc_info, structlog.processors.JSONRenderer()],
        logger_factory=structlog.PrintLoggerFactory(sys.stderr),
    )


def configure_logs(settings: Settings, *, to_stderr: bool) -> None:
    shared: list[Processor] = [
        structlog.contextvars.merge_contextvars,
        structlog.stdlib.add_log_level,
        structlog.processors.TimeStamper(fmt="iso"),
        structlog.processors.format_exc_info,
    ]
    structlog.configure(
        processors=[*shared, structlog.stdlib.ProcessorFormatter.wrap_for_formatter],
        logger_factory=structlog.stdlib.LoggerFactory(),
    )
    formatter = structlog.stdlib.ProcessorFormatter(
        processor=structlog.processors.JSONRenderer(ensure_ascii=False), foreign_pre_chain=shared
    )
    settings.log_folder.mkdir(parents=True, exist_ok=True)
    file = settings.log_folder / "runs.jsonl"
    handlers: list[logging.Handler] = [
        RotatingFileHandler(file, maxBytes=_LARGEST_FILE, backupCount=2, encoding="utf-8")
    ]
    if to_stderr:
        handlers.append(logging.StreamHandler(sys.stderr))
    for handler in handlers:
        handler.setFormatter(formatter)
    logging.basicConfig(level=settings.log_level, handlers=handlers, force=True)
    for name in _TALKATIVE:
        logging.getLogger(name).setLevel(logging.WARNING)
    # It would repeat each failed step with a traceback.
    logging.getLogger("temporalio.activity").setLevel(logging.ERROR)
