"""The progress bar of anything that pays for model rows."""

from collections.abc import Iterator
from contextlib import contextmanager

from tqdm.auto import tqdm

_QUIET_SECONDS = 2


class Bar:
    """Counts rows towards a price, which is an upper bound."""

    def __init__(self, bar: tqdm) -> None:
        self._bar, self._rows = bar, 0

    def advance(self, rows: int) -> None:
        self._rows += rows
        self.reach(self._bar.n + rows)

    def reach(self, rows: int) -> None:
        """Move on to this much of the price, whatever was spared on the way."""
        self._bar.set_postfix_str(f"{self._rows:,} rows", refresh=False)
        self._bar.update(max(0, min(rows, self._bar.total) - self._bar.n))


@contextmanager
def progress_bar(price: int, *, shown: bool) -> Iterator[Bar]:
    """It appears once a run has taken two seconds."""
    with tqdm(
        total=price,
        disable=not shown,
        delay=_QUIET_SECONDS,
        leave=False,
        postfix="0 rows",
        bar_format="auditing {percentage:3.0f}%|{bar}| {elapsed}, about {remaining} left{postfix}",
    ) as bar:
        yield Bar(bar)
