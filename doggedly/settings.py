"""Settings, by precedence: environment, `.env` in the working directory, default."""

import os
from collections.abc import Mapping
from contextlib import suppress
from io import StringIO
from pathlib import Path
from typing import Annotated, Literal
from urllib.parse import urlsplit

from dotenv import dotenv_values
from platformdirs import user_cache_path, user_data_path
from pydantic import AfterValidator, BeforeValidator, Field, ValidationError

from doggedly.core.errors import DoggedlyError, ErrorKind
from doggedly.core.text.decoding import decode
from doggedly.core.urls import host_of
from doggedly.core.value import Value


def expand_home(path: str | Path) -> Path:
    """Expands a leading `~`. Unlike `Path.expanduser`, it does not raise on an unknown user."""
    return Path(os.path.expanduser(path))  # noqa: PTH111


def _web_address(url: str) -> str:
    if not url.startswith(("http://", "https://")):
        raise ValueError("it must start with http:// or https://")
    return url


def _header_safe(key: str) -> str:
    if not (key.isascii() and key.isprintable()):
        raise ValueError("it holds a character that no key has; copy it again")
    return key


def _mail_server(url: str) -> str:
    """The parser's own message could quote the password."""
    with suppress(ValueError):
        parts = urlsplit(url)
        plain = parts.path in ("", "/") and not (parts.query or parts.fragment)
        if not url or (
            parts.scheme in ("smtp", "smtps") and host_of(url) and plain and parts.port != 0
        ):
            return url
    raise ValueError(
        "it must look like smtp://USER:PASSWORD@HOST:PORT or smtps://…, "
        "with any / ? # in the password percent-encoded"
    )


def _listening_address(address: str) -> str:
    host, _, port = address.rpartition(":")
    is_host = "/" not in host and host_of(f"http://{host}")
    if not (is_host and port.isdecimal() and 0 < int(port) < 65536):
        raise ValueError("it must be a host and a port, such as 127.0.0.1:9464")
    return address


def _anchored(url: str) -> str:
    """The embedded worker runs in another folder than the command."""
    path = url.removeprefix("sqlite:///")
    return url if path == url else f"sqlite:///{Path(path).absolute()}"


Secret = Annotated[str, AfterValidator(_header_safe), Field(repr=False)]
Address = Annotated[str, AfterValidator(_web_address)]
Folder = Annotated[Path, AfterValidator(lambda path: path.expanduser().absolute())]
Positive = Annotated[int, Field(ge=1)]
LogLevel = Annotated[Literal["DEBUG", "INFO", "WARNING", "ERROR"], BeforeValidator(str.upper)]


class Settings(Value):
    """Each field is the environment variable of the same name in capitals."""

    anthropic_api_key: Secret = ""
    anthropic_base_url: Address = "https://api.anthropic.com"
    openai_api_key: Secret = ""
    openai_base_url: Address = "https://api.openai.com/v1"
    openrouter_api_key: Secret = ""
    openrouter_base_url: Address = "https://openrouter.ai/api/v1"
    llm_model: str | None = None
    llm_fast_model: str | None = None
    llm_max_tokens: Positive | None = None
    llm_context_tokens: Positive | None = None
    llm_timeout: Positive | None = None
    llm_concurrency: Positive | None = None

    tavily_api_key: Secret = ""
    tavily_base_url: Address = "https://api.tavily.com"
    duckduckgo_base_url: Address = "https://html.duckduckgo.com"
    searxng_url: Address | None = None
    arxiv_base_url: Address = "https://export.arxiv.org"
    pubmed_api_key: Secret = ""
    pubmed_base_url: Address = "https://eutils.ncbi.nlm.nih.gov/entrez/eutils"
    openalex_api_key: Secret = ""
    openalex_base_url: Address = "https://api.openalex.org"
    doi_base_url: Address = "https://doi.org"
    doggedly_plugins: Folder | None = None
    doggedly_mcp_config: Folder | None = None

    doggedly_embeddings: Literal["auto", "local", "voyage", "off"] = "auto"
    voyage_api_key: Secret = ""
    voyage_base_url: Address = "https://api.voyageai.com/v1"
    hf_endpoint: Address = "https://huggingface.co"
    weaviate_url: Address | None = None
    weaviate_grpc_port: Annotated[int, Field(ge=1, le=65535)] = 50051
    weaviate_api_key: Secret = ""

    smtp_url: Annotated[str, AfterValidator(_mail_server), Field(repr=False)] = ""
    smtp_from: str = ""

    agent_max_iterations: Positive = 50
    agent_reflection_interval: Positive = 5
    log_level: LogLevel = "INFO"
    log_dir: Folder | None = None

    doggedly_home: Folder = Field(default_factory=lambda: user_data_path("doggedly"))
    doggedly_cache_dir: Folder = Field(default_factory=lambda: user_cache_path("doggedly"))
    doggedly_database_url: Annotated[str, AfterValidator(_anchored), Field(repr=False)] = ""
    doggedly_prices: Folder | None = None
    doggedly_allow_hosts: str = ""
    doggedly_idle_seconds: Positive = 1800
    doggedly_temporal_ui_url: Address | None = None

    doggedly_metrics_address: Annotated[str, AfterValidator(_listening_address)] | None = None
    otel_exporter_otlp_endpoint: Address | None = None

    doggedly_token: Secret = ""
    doggedly_folders: str = ""
    doggedly_max_budget: Annotated[float, Field(ge=0, allow_inf_nan=False)] | None = None

    # The Temporal SDK reads its own TEMPORAL_… variables; they are kept here as they came.
    temporal: Mapping[str, str] = Field(default_factory=dict, repr=False)

    @classmethod
    def load(cls) -> "Settings":
        try:
            from_file = dotenv_values(stream=StringIO(decode(Path(".env").read_bytes()).text))
        except (FileNotFoundError, IsADirectoryError):  # a folder may be a virtual environment
            from_file = {}
        except (OSError, UnicodeError) as error:
            raise DoggedlyError(
                ErrorKind.USAGE, f"Cannot read .env: {error}.", "Save it as readable UTF-8 text."
            ) from None
        return cls.from_variables({**from_file, **os.environ})

    @classmethod
    def from_variables(cls, variables: Mapping[str, str | None]) -> "Settings":
        given = {name: text.strip() for name, text in variables.items() if text and text.strip()}
        fields: dict[str, object] = {
            name: given[name.upper()] for name in cls.model_fields if name.upper() in given
        }
        fields["temporal"] = {
            name: text for name, text in given.items() if name.startswith("TEMPORAL_")
        }
        try:
            return cls.model_validate(fields)
        except ValidationError as error:
            fault = error.errors()[0]
            reason = fault["msg"].removeprefix("Value error, ")
            raise DoggedlyError(
                ErrorKind.USAGE,
                f"{str(fault['loc'][0]).upper()} is not valid: {reason}.",
                "Correct it in the environment or in .env.",
            ) from None

    def as_variables(self) -> dict[str, str]:
        """The variables that give another process these same settings."""
        fields = self.model_dump(exclude={"temporal"}, exclude_unset=True, exclude_none=True)
        fields |= {"doggedly_home": self.doggedly_home}
        return {name.upper(): str(value) for name, value in fields.items()} | dict(self.temporal)

    @property
    def embedded(self) -> bool:
        """Whether Doggedly runs its own Temporal server and worker."""
        return not {"TEMPORAL_ADDRESS", "TEMPORAL_PROFILE"} & self.temporal.keys()

    @property
    def database_url(self) -> str:
        return self.doggedly_database_url or f"sqlite:///{self.doggedly_home / 'doggedly.db'}"

    @property
    def embeddings(self) -> str:
        automatic = "voyage" if self.voyage_api_key else "local"
        return automatic if self.doggedly_embeddings == "auto" else self.doggedly_embeddings

    @property
    def log_folder(self) -> Path:
        return self.log_dir or self.doggedly_home / "logs"
