"""A model behind a network: concurrent calls, in order, with retries."""

import asyncio
import os
import reprlib
from collections import deque
from collections.abc import Awaitable, Callable, Iterable, Mapping, Set
from concurrent.futures import CancelledError
from contextlib import suppress
from contextvars import ContextVar
from dataclasses import dataclass
from inspect import isawaitable
from queue import Empty, SimpleQueue
from threading import Event, Lock, Thread, get_ident
from typing import Any

import tenacity

from faithlab.core.checks import whole_number
from faithlab.core.client_errors import retry_after

_BACK_OFF = tenacity.wait_exponential(multiplier=0.5, max=60) + tenacity.wait_random(0, 0.25)
#: How many async `ask`s the running code is inside. Each of them may be blocking its loop.
_depth = ContextVar("depth", default=0)
#: By process and depth.
_loops: dict[tuple[int, int], asyncio.AbstractEventLoop] = {}
_starting = Lock()


def hosted(ask: Callable[..., Any], workers: int = 8, retries: int = 3) -> "Hosted":
    """Turn a function of one input, plain or async, into a model: a function of a list.

    Given several lists of one length, the model calls `ask` with one item of each. A row of a data
    frame arrives as a dict. With an audit's `cache=`, each answer is stored as it arrives.

    Args:
        ask: Makes one call. A plain function is run in several threads at once.
        workers: The most calls in flight at a time.
        retries: How many more times a call is tried after a rate limit, a timeout, a lost
            connection or a server's error. Any other error is raised without a retry. An error
            keeps its class, and gains a note that names the input.

    >>> hosted(str.upper)(["oak", "tin"])
    ['OAK', 'TIN']
    """
    if not callable(ask):
        raise TypeError(f"ask must be a function of one input; got a {type(ask).__name__}")
    return Hosted(ask, whole_number("workers", workers, 1), whole_number("retries", retries, 0))


@dataclass(frozen=True)
class Hosted:
    """What `hosted` returns."""

    ask: Callable[..., Any]
    workers: int
    retries: int

    def __call__(self, *lists: Any) -> list[Any]:
        outputs: dict[int, Any] = {}
        self.each(outputs.__setitem__, *lists)
        return [outputs[position] for position in range(len(outputs))]

    def each(self, keep: Callable[[int, Any], object], *lists: Any) -> None:
        """Call `keep(position, output)` as each call finishes, in its thread and one at a time.

        A worker takes no new input until its answer is kept, so a kill loses `workers` at most.
        After an error or Ctrl-C no call starts, and those in flight are kept before it is raised.
        A second Ctrl-C abandons them.
        """
        waiting = deque(enumerate(_inputs(lists)))
        errors: list[tuple[BaseException, tuple[Any, ...]]] = []
        busy: set[int] = set()
        left: SimpleQueue[None] = SimpleQueue()
        stop, keeping, abandoned = Event(), Lock(), False

        def work(depth: int) -> None:
            _depth.set(depth)
            busy.add(get_ident())
            with suppress(IndexError):  # nothing is waiting
                while not stop.is_set():
                    position, arguments = waiting.popleft()
                    try:
                        output = self._retried(arguments, stop)
                        with keeping:
                            if not abandoned:
                                keep(position, output)
                    except BaseException as error:
                        errors.append((error, arguments))
                        stop.set()
            busy.remove(get_ident())
            left.put(None)

        def wait() -> None:
            # Not Thread.join: once Ctrl-C has interrupted it, it may take a live thread for ended.
            while (waiting and not stop.is_set()) or busy:
                with suppress(Empty):  # on Windows, Ctrl-C cannot end an unlimited wait
                    left.get(timeout=0.2)

        try:
            for _ in range(min(self.workers, len(waiting))):
                Thread(target=work, args=[_depth.get()], daemon=True).start()
            wait()
        except BaseException:
            stop.set()
            wait()
            raise
        finally:
            abandoned = True
        if errors:
            raise _naming_input(*errors[0])

    def _retried(self, arguments: tuple[Any, ...], stop: Event) -> Any:
        def sleep(seconds: float) -> None:
            if stop.wait(seconds):
                raise CancelledError

        def wait(state: Any) -> float:
            return _BACK_OFF(state) + (retry_after(state.outcome.exception()) or 0)

        def attempt() -> Any:
            output = self.ask(*arguments)
            return _awaited(output) if isawaitable(output) else output

        return tenacity.Retrying(
            retry=tenacity.retry_if_exception(lambda error: retry_after(error) is not None),
            stop=tenacity.stop_after_attempt(self.retries + 1),
            wait=wait,
            sleep=sleep,
            reraise=True,
        )(attempt)


def _inputs(lists: tuple[Any, ...]) -> list[tuple[Any, ...]]:
    """The arguments of each call."""
    columns = []
    for given in lists:
        if hasattr(given, "columns"):  # iterating over a data frame does not give its rows
            given = given.to_dicts() if hasattr(given, "to_dicts") else given.to_dict("records")
        if isinstance(given, str | bytes | Mapping | Set) or not isinstance(given, Iterable):
            raise TypeError(
                f"a hosted model takes a list of inputs; got a {type(given).__name__}. "
                "Put a single input in brackets"
            )
        columns.append(list(given))
    if len({len(column) for column in columns}) != 1:
        lengths = [len(column) for column in columns]
        raise ValueError(f"a hosted model takes lists of one length; got lengths {lengths}")
    return list(zip(*columns, strict=True))


def _naming_input(error: BaseException, arguments: tuple[Any, ...]) -> BaseException:
    short = reprlib.Repr()  # It cuts the middle, and prompts often differ only near their end.
    short.maxstring = short.maxother = 240
    short.maxdict = short.maxlist = 12
    with suppress(AttributeError):  # a frozen error takes no note
        error.add_note(f"The hosted model's input was {', '.join(map(short.repr, arguments))}")
    return error


def _awaited(call: Awaitable[Any]) -> Any:
    """Await on this depth's background loop: a client's connections belong to their loop."""
    depth = _depth.get()

    async def outcome() -> tuple[Any, BaseException | None]:
        _depth.set(depth + 1)
        try:
            return await call, None
        except BaseException as error:  # SystemExit and KeyboardInterrupt would end the loop
            return None, error

    with _starting:
        if (loop := _loops.get((os.getpid(), depth))) is None:
            loop = _loops[os.getpid(), depth] = asyncio.new_event_loop()
            Thread(target=loop.run_forever, daemon=True).start()
    output, error = asyncio.run_coroutine_threadsafe(outcome(), loop).result()
    if error is not None:
        raise error
    return output
