"""How much effort and room a call gets. Thinking counts toward the limit on output."""

from typing import NamedTuple

from doggedly.core.budget import LEAST_THINKING_TOKENS, THINKING_TOKENS
from doggedly.llm.model import Effort

_LOWER: dict[Effort, Effort] = {"high": "medium", "medium": "low", "low": "low"}


class ReplyLimit(NamedTuple):
    """`max_tokens` is for the thinking and the text together."""

    effort: Effort
    max_tokens: int


def reply_limits(effort: Effort, text_tokens: int, ceiling: int, share: float) -> list[ReplyLimit]:
    """Lists what a call may make do with, the best first. `share` scales the room for thinking.

    Spare room is given up before effort. An effort that would get under half its room is left out.
    """
    room = THINKING_TOKENS[effort]
    best = min(text_tokens + max(int(room * share), LEAST_THINKING_TOKENS), ceiling)
    half = text_tokens + room // 2
    if effort == "low":
        limits = {best, min(half, best), min(text_tokens + LEAST_THINKING_TOKENS, best)}
        return [ReplyLimit(effort, limit) for limit in sorted(limits, reverse=True)]
    own = [ReplyLimit(effort, limit) for limit in dict.fromkeys((best, half)) if half <= best]
    return own + reply_limits(_LOWER[effort], text_tokens, ceiling, share)


def limits_after(
    used_up: ReplyLimit, text_tokens: int, ceiling: int, share: float
) -> list[ReplyLimit]:
    """Lists what is worth trying once thinking has used up a limit: more room or less effort.

    The best has both, since a second failure would be paid for too.
    """
    effort, limit = _LOWER[used_up.effort], used_up.max_tokens
    more = (max(int(limit * share * part), LEAST_THINKING_TOKENS) for part in (1, 0.5))
    offers = [ReplyLimit(effort, min(limit + tokens, ceiling)) for tokens in more]
    offers += reply_limits(effort, text_tokens, ceiling, share)
    better = (each for each in offers if each.max_tokens > limit or each.effort != used_up.effort)
    return sorted(dict.fromkeys(better), key=lambda each: each.max_tokens, reverse=True)
