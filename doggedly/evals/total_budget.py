"""The total budget. Work starts only when its whole cap fits beside those of the work under way."""

import asyncio


class TotalBudget:
    def __init__(self, total_usd: float) -> None:
        self._total = total_usd
        self._spent: dict[str, float] = {}
        self._held: dict[str, float] = {}
        self._under_way: set[str] = set()
        self._settled = asyncio.Event()

    @property
    def spent(self) -> float:
        return round(sum(self._spent.values()), 9)

    def inherit(self, name: str, spent: float, cap: float = 0) -> None:
        """Counts an earlier command's work. If still open, it may yet spend up to its `cap`."""
        self._spent[name] = spent
        if cap:
            self._held[name] = cap - spent

    async def hold(self, name: str, cap: float) -> bool:
        """Waits for room. False if there is none, even with nothing under way."""
        more = cap - self._spent.get(name, 0)
        while name not in self._held:
            if not more or round(self.spent + sum(self._held.values()) + more, 9) <= self._total:
                self._held[name] = more
            elif self._under_way:
                self._settled.clear()
                await self._settled.wait()
            else:
                return False
        self._under_way.add(name)
        return True

    def settle(self, name: str, spent: float) -> None:
        self._spent[name] = spent
        self._under_way.remove(name)
        del self._held[name]
        self._settled.set()
