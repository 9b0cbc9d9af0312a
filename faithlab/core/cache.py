"""The model's answers on disk, keyed by each input's content, in an SQLite file."""

import json
import sqlite3
import uuid
import zlib
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from contextlib import closing, contextmanager
from os import PathLike
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

#: Format 1 has the same table, and holds every label without its case.
FORMAT = 2
_APPLICATION = int.from_bytes(b"FLab")
_SCHEMA = f"""
BEGIN;
PRAGMA application_id = {_APPLICATION};
PRAGMA user_version = {FORMAT};
CREATE TABLE IF NOT EXISTS answers (key BLOB PRIMARY KEY, run TEXT, output BLOB, checksum INTEGER)
    WITHOUT ROWID;
COMMIT;
"""


class Stored(NamedTuple):
    """One answer, as a row of floats or of objects, and the audit that paid for it."""

    output: NDArray[Any]
    run: str


class Cache:
    """One audit's use of a cache file. Nothing is written to a file that fails its checks.

    Attributes:
        run: This audit's name in the file.
        version: The file's format.
        is_new: Whether it held no answers when it was opened.
        checked: For each stage of the audit, how many stored answers have been asked again.
    """

    def __init__(self, path: str | PathLike[str]) -> None:
        if not isinstance(path, str | PathLike):
            raise TypeError(f'cache must be the path of a file, such as "answers.db"; got {path!r}')
        self.path = Path(path).expanduser().absolute()
        if self.path.is_dir() or not self.path.parent.is_dir():
            raise ValueError(f"cache must name a file in a folder that exists; got {str(path)!r}")
        self.run = uuid.uuid4().hex
        self.checked: Counter[str] = Counter()
        with self._database() as database:
            self.version = self._check(database)
            self.is_new = not database.execute("SELECT 1 FROM answers LIMIT 1").fetchone()

    def get(self, keys: Sequence[bytes]) -> dict[bytes, Stored]:
        query = "SELECT output, run, checksum FROM answers WHERE key = ?"
        found = {}
        with self._database() as database:
            for key in keys:
                for output, run, checksum in database.execute(query, [key]):
                    if not isinstance(output, bytes | str) or _checksum(key, output) != checksum:
                        raise self._damaged("an answer does not match its checksum")
                    found[key] = Stored(_unpacked(output), run)
        return found

    def put(self, answers: Mapping[bytes, NDArray[Any]]) -> None:
        """Store answers in one transaction, so that a kill leaves all of them or none."""
        # What is not finite is an error, and must be asked again once that is mended.
        packed = {
            key: json.dumps(row.tolist()) if row.dtype == object else row.astype("<f8").tobytes()
            for key, row in answers.items()
            if row.dtype == object or np.isfinite(row).all()
        }
        rows = [(key, self.run, output, _checksum(key, output)) for key, output in packed.items()]
        with self._database() as database:
            database.executemany("INSERT OR IGNORE INTO answers VALUES (?, ?, ?, ?)", rows)

    def rekey(self, keys: Mapping[bytes, bytes]) -> None:
        """File answers under new keys, given for their old ones."""
        update = "UPDATE OR IGNORE answers SET key = ?, checksum = ? WHERE key = ?"
        stored = self.get(list(keys))
        rows = [(keys[k], _checksum(keys[k], s.output.tobytes()), k) for k, s in stored.items()]
        with self._database() as database:
            database.executemany(update, rows)

    def withdraw(self) -> None:
        """Take this audit's answers out again."""
        with self._database() as database:
            database.execute("DELETE FROM answers WHERE run = ?", [self.run])

    def _check(self, database: sqlite3.Connection) -> int:
        if not self.path.stat().st_size:
            database.executescript(_SCHEMA)
        application, version, verdict = (
            database.execute(f"PRAGMA {name}").fetchone()[0]
            for name in ("application_id", "user_version", "quick_check")
        )
        if application != _APPLICATION:
            raise self._damaged("faithlab did not write it")
        if version not in (1, FORMAT):
            raise ValueError(
                f"{self.path} has cache format {version}, and this faithlab reads formats up to "
                f"{FORMAT}. Upgrade faithlab, or name another file"
            )
        if verdict != "ok":
            raise self._damaged(verdict)
        return int(version)

    @contextmanager
    def _database(self) -> Iterator[sqlite3.Connection]:
        try:
            with closing(sqlite3.connect(self.path, timeout=60)) as database, database:
                yield database
        except sqlite3.OperationalError as error:
            raise OSError(f"the cache {self.path} cannot be used: {error}") from error
        except sqlite3.DatabaseError as error:
            raise self._damaged(str(error)) from error

    def _damaged(self, cause: str) -> ValueError:
        return ValueError(
            f"{self.path} is damaged, or is not a faithlab cache ({cause:.200}). It has been left "
            "as it is; move it away, or name another file"
        )


def _unpacked(output: bytes | str) -> NDArray[Any]:
    if isinstance(output, bytes):
        return np.frombuffer(output, "<f8")
    return np.fromiter(json.loads(output), dtype=object)


def _checksum(key: bytes, output: bytes | str) -> int:
    return zlib.crc32(key + (output if isinstance(output, bytes) else output.encode()))
