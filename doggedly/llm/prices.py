"""What models and searches cost: a shipped table, and the user's own entries over it."""

import re
import tomllib
from collections.abc import Mapping
from functools import cache
from pathlib import Path
from typing import Annotated

from pydantic import ConfigDict, Field, StrictBool, ValidationError

from doggedly.core.errors import DoggedlyError, ErrorKind
from doggedly.core.text.decoding import decode
from doggedly.core.value import Value
from doggedly.llm.model import Charge
from doggedly.settings import Settings

Usd = Annotated[float, Field(ge=0, allow_inf_nan=False, strict=True)]
Tokens = Annotated[int, Field(ge=1, strict=True)]

_SNAPSHOT_DATE = re.compile(r"-\d{8}$")


class _Table(Value):
    # A misspelt field would otherwise leave a price out without a word.
    model_config = ConfigDict(extra="forbid")


class Rates(_Table):
    """USD per million tokens. Cached tokens without a rate of their own cost `input`."""

    input: Usd
    output: Usd
    cache_read: Usd | None = None
    cache_write: Usd | None = None


class LongPromptRates(Rates):
    above: Tokens


class ModelPrice(Rates):
    long_prompt: LongPromptRates | None = None
    context_tokens: Tokens | None = None
    # Unless this is false, the model may think.
    thinks: StrictBool | None = None

    def rates(self, input_tokens: int) -> Rates:
        """The rates for a prompt of this length: a long one changes those of the whole request."""
        long = self.long_prompt
        return long if long and input_tokens > long.above else self

    def charge(self, *, fresh: int, output: int, read: int = 0, written: int = 0) -> Charge:
        input_tokens = fresh + read + written
        rates = self.rates(input_tokens)
        millionths = (
            fresh * rates.input
            + output * rates.output
            + read * (rates.input if rates.cache_read is None else rates.cache_read)
            + written * (rates.input if rates.cache_write is None else rates.cache_write)
        )
        return Charge(input_tokens=input_tokens, output_tokens=output, cost_usd=millionths / 1e6)


class Prices(_Table):
    models: Mapping[str, ModelPrice] = Field(default_factory=dict)
    searches: Mapping[str, Usd] = Field(default_factory=dict, alias="search")

    def search(self, backend_name: str) -> float:
        """USD a search."""
        return self.searches.get(backend_name, 0.0)

    def model(self, name: str) -> ModelPrice | None:
        return self.models.get(name) or self.models.get(_SNAPSHOT_DATE.sub("", name))

    def cost(self, model: str, read: int, written: int) -> float:
        """USD for so many tokens. A model with no price is the user's own, and free."""
        price = self.model(model)
        return price.charge(fresh=read, output=written).cost_usd if price else 0


def user_prices_path(settings: Settings) -> Path:
    return settings.doggedly_prices or settings.doggedly_home / "prices.toml"


def load_prices(settings: Settings) -> Prices:
    shipped = _shipped()
    path = user_prices_path(settings)
    if not (settings.doggedly_prices or path.exists()):
        return shipped
    own = _read(path)
    models = dict(shipped.models)
    for name, price in own.models.items():
        # Rates are replaced as a whole, but a new price does not change what the model is.
        known = shipped.model(name) or price
        window = price.context_tokens or known.context_tokens
        thinks = known.thinks if price.thinks is None else price.thinks
        models[name] = price.model_copy(update={"context_tokens": window, "thinks": thinks})
    return Prices(models=models, search={**shipped.searches, **own.searches})


@cache
def _shipped() -> Prices:
    text = Path(__file__).with_name("prices.toml").read_text(encoding="utf-8")
    return Prices.model_validate(tomllib.loads(text))


def _read(path: Path) -> Prices:
    fix = 'An entry is a line [models."NAME"], then input = USD and output = USD a million tokens.'
    try:
        return Prices.model_validate(tomllib.loads(decode(path.read_bytes()).text))
    except OSError as error:
        reason, fix = error.strerror, "Correct the file or DOGGEDLY_PRICES."
    except UnicodeError:
        reason, fix = "it is not text", "Save it as UTF-8."
    except tomllib.TOMLDecodeError as error:
        reason = f"it is not valid TOML: {error}"
    except ValidationError as error:
        fault = error.errors()[0]
        reason = f"{'.'.join(map(str, fault['loc']))}: {fault['msg']}"
    raise DoggedlyError(ErrorKind.USAGE, f"Cannot use the prices in {path}: {reason}.", fix)
