"""What a provider's error means: whether to wait, shrink, stop or count the call as paid."""

import math
import re
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass
from datetime import UTC, datetime
from email.utils import parsedate_to_datetime

from doggedly.core.errors import DoggedlyError, ErrorKind
from doggedly.core.text.decoding import storable
from doggedly.llm.endpoint import Endpoint

# For errors inside HTTP 200, which bring no status of their own.
_STATUS_OF_TYPE = {
    "invalid_request_error": 400,
    "authentication_error": 401,
    "billing_error": 402,
    "insufficient_quota": 402,
    "permission_error": 403,
    "not_found_error": 404,
    "rate_limit_error": 429,
    "rate_limit_exceeded": 429,
}
_EXHAUSTED_CODE = re.compile(r"spend_limit|insufficient_quota|billing|organization_on_hold")
_EXHAUSTED = re.compile(r"credit balance|usage limits?\b|spend(ing)? limit|api key not valid")
_TOO_LARGE = re.compile(
    r"context[ _](length|window|size|limit)|(prompt|input) is too long|request too large"
    r"|maximum model length|max_(completion_)?tokens\W+(is too large|\d+ > \d+)"
)
_ALLOWANCE = re.compile(r"(\d[\d,]*) input tokens per minute")
_MODERATED = re.compile(r"content_filter|content_policy|moderation|was flagged")
_NO_MODEL = re.compile(r"model_not_found|not a valid model|invalid model|unknown model")
_KEY_LIKE = re.compile(r"\bsk-[\w*.-]+")
_GATEWAY_TIMEOUTS = (504, 524)


@dataclass
class ProviderError(Exception):
    """An error as the provider worded it. `accepted` means that it came inside HTTP 200."""

    status: int
    message: str
    codes: str
    retry_after: float | None
    accepted: bool
    structured: bool

    @classmethod
    def read(cls, status: int, headers: Mapping[str, str], body: object) -> "ProviderError":
        error = body.get("error", body) if isinstance(body, dict) else body
        fields = error if isinstance(error, dict) else {"message": error}
        details, metadata = (
            part if isinstance(part := fields.get(name), dict) else {}
            for name in ("details", "metadata")
        )
        # OpenRouter keeps the words of the provider behind it in `metadata.raw`.
        words = [fields.get("message") or fields.get("detail"), metadata.get("raw")]
        named = [fields.get("code"), details.get("error_code"), fields.get("type")]
        codes = [str(code) for code in named if code]
        accepted = status < 300
        if accepted:
            stated = (
                int(code) if code.isdecimal() else _STATUS_OF_TYPE.get(code) for code in codes
            )
            status = next((code for code in stated if code and 400 <= code < 600), 500)
        return cls(
            status=status,
            message=" ".join(str(part) for part in words if part),
            codes=" ".join(codes),
            retry_after=_retry_after(headers),
            accepted=accepted,
            structured=isinstance(body, dict),
        )

    @property
    def text(self) -> str:
        return f"{self.codes} {self.message}".lower()

    @property
    def maybe_billed(self) -> bool:
        """Whether the model had begun, or a gateway lost sight of a request it had passed on."""
        from_gateway = not self.structured and self.status != 503
        return self.status >= 500 and (
            self.accepted or from_gateway or self.status in _GATEWAY_TIMEOUTS
        )

    def kind(self, prompt_tokens: int = 0) -> ErrorKind:
        status, text = self.status, self.text
        if status in (400, 403) and _MODERATED.search(text):
            return ErrorKind.DECLINED
        exhausted = _EXHAUSTED_CODE.search(self.codes) or (
            status == 400 and _EXHAUSTED.search(text)
        )
        if status in (401, 402, 403) or (exhausted and status < 500):
            return ErrorKind.CREDENTIALS
        allowance = _ALLOWANCE.search(text)
        over_allowance = allowance and prompt_tokens > int(allowance[1].replace(",", ""))
        if status == 413 or over_allowance or _TOO_LARGE.search(text):
            return ErrorKind.TOO_LARGE
        if status == 404 or _NO_MODEL.search(text):
            return ErrorKind.UNKNOWN_MODEL
        if status in (429, 529):
            return ErrorKind.THROTTLED
        if status in (408, 409) or status >= 500:
            return ErrorKind.UNAVAILABLE
        return ErrorKind.REJECTED

    def explain(self, endpoint: Endpoint, prompt_tokens: int = 0) -> DoggedlyError:
        name, key, url = endpoint.name, endpoint.key_variable, endpoint.url_variable
        kind = self.kind(prompt_tokens)
        what, fix = {
            ErrorKind.CREDENTIALS: (
                f"refused {key}" if endpoint.key else f"needs {key}",
                f"Check {key}, and the credit and spending limits of its account.",
            ),
            ErrorKind.DECLINED: ("declined the request", "Reword it, or use another model."),
            ErrorKind.TOO_LARGE: (
                f"found the request too large for {name}",
                "Lower LLM_CONTEXT_TOKENS or LLM_MAX_TOKENS.",
            ),
            ErrorKind.UNKNOWN_MODEL: (f"does not serve {name}", f"Check the name and {url}."),
            ErrorKind.THROTTLED: (
                f"is limiting calls to {name}",
                "Wait, or lower LLM_CONCURRENCY.",
            ),
            ErrorKind.UNAVAILABLE: (f"failed to answer for {name}", "Try again later."),
            ErrorKind.REJECTED: (f"rejected a request to {name}", f"Check the model and {url}."),
        }[kind]
        said = f": {quotable(self.message, endpoint)}" if self.message else ""
        return DoggedlyError(
            kind,
            f"{endpoint.host} {what} (HTTP {self.status}{said}).",
            fix,
            retry_after=self.retry_after,
            maybe_billed=self.maybe_billed,
        )


def quotable(message: str, endpoint: Endpoint) -> str:
    """Shortens text to one line and masks keys: servers echo the key that they refuse."""
    message = storable(message)
    if endpoint.key:
        # A short placeholder such as "x" is no secret inside another word.
        edge = r"\b" if len(endpoint.key) < 8 else ""
        message = re.sub(edge + re.escape(endpoint.key) + edge, "[key]", message)
    line = " ".join(_KEY_LIKE.sub("[key]", message).split())
    return "".join(filter(str.isprintable, line[:300])).rstrip(".")


def _retry_after(headers: Mapping[str, str]) -> float | None:
    for name, per_second in (("retry-after-ms", 1000), ("retry-after", 1)):
        with suppress(ValueError):
            if math.isfinite(seconds := float(headers.get(name, "")) / per_second):
                return max(0.0, seconds)
    with suppress(ValueError, TypeError):
        moment = parsedate_to_datetime(headers.get("retry-after", ""))
        return max(0.0, (moment - datetime.now(UTC)).total_seconds())
    return None
