"""Results saved item by item, so that a long measurement can be stopped and resumed."""

from __future__ import annotations

import hashlib
import json
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

from tqdm import tqdm


def _digest(value: Any) -> str:
    return hashlib.sha256(json.dumps(value, sort_keys=True).encode()).hexdigest()[:16]


def resume(
    folder: Path,
    stage: str,
    settings: Any,
    items: Sequence[Any],
    work: Callable[[list[Any]], Sequence[Any]],
    *,
    chunk: int = 1,
) -> list[Any]:
    """Return one result an item, calling `work` on chunks of those that have none saved.

    A result is filed under its item's content and the settings, so a changed text or setting
    is measured again, and a larger sample reuses a smaller one.
    """
    path = folder / f"{stage}-{_digest(settings)}.jsonl"
    folder.mkdir(parents=True, exist_ok=True)
    saved = path.read_bytes() if path.exists() else b""
    whole = saved[: saved.rfind(b"\n") + 1]  # an interrupted write leaves half a line
    done = dict(json.loads(line) for line in whole.splitlines())
    wanted = {_digest(item): item for item in items}
    todo = [key for key in wanted if key not in done]
    with (
        path.open("ab") as file,
        tqdm(desc=stage, total=len(wanted), initial=len(wanted) - len(todo)) as bar,
    ):
        file.truncate(len(whole))
        for start in range(0, len(todo), chunk):
            keys = todo[start : start + chunk]
            for key, result in zip(keys, work([wanted[key] for key in keys]), strict=True):
                line = json.dumps([key, result], default=lambda array: array.tolist())
                file.write(line.encode() + b"\n")
                done[key] = json.loads(line)[1]
            file.flush()
            bar.update(len(keys))
    return [done[_digest(item)] for item in items]
