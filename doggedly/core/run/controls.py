"""How a run has been steered. Signals come from anywhere, so nothing here may raise."""

from collections.abc import Sequence
from typing import Annotated

from pydantic import (
    AfterValidator,
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    TypeAdapter,
    ValidationError,
)

from doggedly.core.errors import DoggedlyError, ErrorKind
from doggedly.core.goal import Dollars, Sources, Text, Texts
from doggedly.core.plan import MOST_SUB_QUESTIONS, Plan, SubQuestion
from doggedly.core.status import Problem
from doggedly.core.urls import mask_passwords, parse_domain
from doggedly.core.value import Value

MOST_NOTICES = 20
MOST_WAITING_REDIRECTS = 20
# A signal has no reply, so a client learns from these notices what became of its redirect.
ACCEPTED, IGNORED = "Redirected: ", "Ignored a redirect: "


class PlanItem(Value):
    """`after` is the number, from 1, of an earlier item whose answer this one needs."""

    model_config = ConfigDict(extra="forbid")

    text: Annotated[Text, Field(max_length=400)]
    after: Annotated[int, Field(ge=1, le=MOST_SUB_QUESTIONS)] | None = None


def _item(value: object) -> object:
    return {"text": value} if isinstance(value, str) else value


def _in_order(plan: tuple[PlanItem, ...]) -> tuple[PlanItem, ...]:
    if any((item.after or 0) >= number for number, item in enumerate(plan, 1)):
        raise ValueError("a sub-question can wait only for an earlier one")
    return plan


def unpruned_by_text(plan: Plan) -> dict[str, SubQuestion]:
    """Returns the sub-questions that an edit of the plan can keep, by repeating their text."""
    return {item.text: item for item in plan if item.state != "pruned"}


def edited_plan(plan: Plan, items: Sequence[PlanItem]) -> Plan:
    """The user's items as a plan. One that was there before keeps its state and answer."""
    old = unpruned_by_text(plan)
    return tuple(
        old.get(item.text, SubQuestion(number=number, text=item.text)).model_copy(
            update={"number": number, "after": item.after}
        )
        for number, item in enumerate(items, 1)
    )


class Redirect(Value):
    """A `plan` is followed as it is. After any other redirect the run plans again."""

    model_config = ConfigDict(extra="forbid")

    text: Text | None = None
    ban: Annotated[Texts, AfterValidator(lambda bans: tuple(map(parse_domain, bans)))] = ()
    sources: Sources = ()
    plan: Annotated[
        tuple[Annotated[PlanItem, BeforeValidator(_item)], ...],
        Field(max_length=MOST_SUB_QUESTIONS),
        AfterValidator(_in_order),
    ] = ()

    def __str__(self) -> str:
        bans = (f"ban {domain}" for domain in self.ban)
        added = (f"add {source}" for source in self.sources)
        plan = "follow the edited plan" if self.plan else ""
        return "; ".join(filter(None, [self.text, *bans, *added, plan]))


def parse_redirect(raw: object) -> Redirect:
    fix = 'Give a text, or {"text": …, "ban": [DOMAIN], "sources": [PATH_OR_URL]}.'
    try:
        redirect = Redirect.model_validate({"text": raw} if isinstance(raw, str) else raw)
    except ValidationError as error:
        fault = error.errors()[0]
        if fault["loc"][:1] == ("plan",):
            cause = f"The plan is not valid: {fault['msg'].removeprefix('Value error, ')}."
            raise DoggedlyError(ErrorKind.USAGE, cause) from None
        cause = f"{mask_passwords(repr(raw)):.80} is not a direction."
        raise DoggedlyError(ErrorKind.USAGE, cause, fix) from None
    if redirect.plan and redirect.text:
        raise DoggedlyError(ErrorKind.USAGE, "Give a plan or a text, not both.")
    if not str(redirect):
        raise DoggedlyError(ErrorKind.USAGE, "The direction is empty.", fix)
    return redirect


def parse_budget(raw: object) -> float:
    amount = raw.get("usd", raw.get("budget")) if isinstance(raw, dict) else raw
    amount = amount.strip().removeprefix("$") if isinstance(amount, str) else amount
    try:
        return TypeAdapter(Dollars).validate_python(None if isinstance(amount, bool) else amount)
    except ValidationError:
        raise DoggedlyError(
            ErrorKind.USAGE, f"{raw!r:.80} is not a budget.", "Give dollars, such as 2.50."
        ) from None


class Controls(BaseModel):
    """`budget_usd` is None until the goal is read, unless a signal came first.

    `pending_plan` is the user's latest edit of the plan, until the run takes it up.
    """

    budget_usd: float | None = None
    paused: bool = False
    awaiting_approval: bool = False
    finishing: bool = False
    cancelled: bool = False
    problem: Problem | None = None
    redirects: list[Redirect] = Field(default_factory=list)
    pending_plan: tuple[PlanItem, ...] = ()
    notices: list[str] = Field(default_factory=list)

    @property
    def waiting(self) -> bool:
        return self.paused or self.awaiting_approval

    @property
    def waiting_bans(self) -> list[str]:
        return [domain for redirect in self.redirects for domain in redirect.ban]

    def pause(self, problem: Problem | None = None) -> None:
        if not self.cancelled:
            self.paused, self.problem = True, problem or self.problem

    def resume(self) -> None:
        self.paused, self.awaiting_approval, self.problem = False, False, None

    def finish(self) -> None:
        self.finishing = True
        self.resume()

    def cancel(self) -> None:
        self.cancelled = True
        self.resume()

    def redirect(self, raw: object) -> None:
        """A run that is ending researches no more, but its report can still keep to a ban."""
        try:
            redirect = parse_redirect(raw)
        except DoggedlyError as error:
            self.notify(f"{IGNORED}{error}")
            return
        if self.finishing or self.cancelled:
            bans = Redirect(ban=redirect.ban)
            if redirect.ban and self.enqueue(bans) and redirect != bans:
                self.notify(f"{IGNORED}the run is ending, so only its ban applies.")
            elif not redirect.ban:
                self.notify(f"{IGNORED}the run is ending.")
            return
        if redirect.plan:
            # The new edit was made from the pending one, so it takes that one's place.
            self.redirects = [r for r in self.redirects if r.text or r.ban or r.sources]
        if self.enqueue(redirect) and redirect.plan:
            self.pending_plan = redirect.plan

    def enqueue(self, redirect: Redirect) -> bool:
        """Returns False if there is no room for it."""
        if len(self.redirects) >= MOST_WAITING_REDIRECTS:
            self.notify(f"{IGNORED}too many are waiting.")
            return False
        self.redirects.append(redirect)
        self.awaiting_approval = False
        self.notify(f"{ACCEPTED}{redirect}")
        return True

    def redirect_taken(self) -> None:
        """The oldest redirect has been worked into the run."""
        self.redirects.pop(0)
        if not any(redirect.plan for redirect in self.redirects):
            self.pending_plan = ()

    def drop_redirects(self) -> None:
        """For a run that ends before it could replan. Its report does keep to the bans."""
        for redirect in self.redirects:
            if rest := str(redirect.model_copy(update={"ban": ()})):
                self.notify(f"The run had to end, so this was not followed: {rest}")
        self.redirects, self.pending_plan = [], ()

    def set_budget(self, raw: object) -> None:
        try:
            self.budget_usd = parse_budget(raw)
        except DoggedlyError as error:
            self.notify(f"Ignored set_budget: {error}")

    def notify(self, notice: str) -> None:
        self.notices = [*self.notices, notice[:300]][-MOST_NOTICES:]
