"""A report as a file: a zip of `report.json` and the arrays that it points to. No pickle.

`schema.py` names the entries. A value that JSON lacks is an object with one tag: `array`,
`estimate`, `ragged`, `tuple`, `dict`, `float`, `time`, `same`, `Scores` or `Result`.
"""

import json
import math
import zipfile
import zlib
from collections.abc import Callable
from datetime import date, datetime
from os import PathLike
from pathlib import Path
from tokenize import TokenError
from typing import Any, TypeVar

import numpy as np

from faithlab.auditing.exports import schema
from faithlab.auditing.exports.files import replacing
from faithlab.core.ragged import Ragged
from faithlab.core.stats import Estimate
from faithlab.results.measured import Measured
from faithlab.results.scores import Result, Scores

FORMAT = 3
_MANIFEST = "report.json"
_Report = TypeVar("_Report", bound=Measured)


def write(path: str | PathLike[str], report: Measured) -> None:
    """Store a report. Its verdicts are written for people: loading derives them again."""
    verdicts = [report.compare(name).verdict for name in report]
    with replacing(path) as file, zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED) as archive:
        entries = _Encoder(archive).entries(report)
        manifest = {"format": FORMAT, "verdicts": verdicts, "report": entries}
        archive.writestr(_MANIFEST, json.dumps(manifest, allow_nan=False))


def read(path: str | PathLike[str], build: Callable[..., _Report]) -> _Report:
    """Call `build` with the attributes that were stored, and check what it makes."""
    with Path(path).expanduser().open("rb") as file:
        try:
            with zipfile.ZipFile(file) as archive:
                manifest = json.loads(archive.read(_MANIFEST))
                if manifest["format"] in range(1, FORMAT + 1):
                    decoder = _Decoder(archive, manifest["format"])
                    report = build(**decoder.attributes(manifest["report"], schema.CITATIONS))
                    schema.check(report)
                    return report
        except _DAMAGE as error:
            raise ValueError(
                f"{path} is damaged, or was not written by report.save "
                f"({type(error).__name__}: {error})"
            ) from error
    raise ValueError(
        f"{path} has report format {manifest['format']!r}, and this faithlab reads formats up to "
        f"{FORMAT}. It was probably saved by a newer faithlab: upgrade"
    )


_DAMAGE = (
    *(zipfile.BadZipFile, zlib.error, EOFError, OSError, RuntimeError),
    *(AttributeError, LookupError, TypeError, ValueError),
    *(TokenError, SyntaxError, MemoryError, OverflowError),  # From an array's header.
)


class _Encoder:
    def __init__(self, archive: zipfile.ZipFile) -> None:
        self._archive, self._arrays = archive, 0
        # Results share their floor, and a table's examples their names. Each is stored once.
        self._shared: dict[int, int] = {}

    def __call__(self, value: Any) -> Any:
        if isinstance(value, Result | tuple):
            if id(value) in self._shared:
                return {"same": self._shared[id(value)]}
            encoded = self._encode(value)
            self._shared[id(value)] = len(self._shared)
            return encoded
        return self._encode(value)

    def entries(self, owner: Any) -> dict[str, Any]:
        wanted = schema.schema_of(owner).items()
        return {name: self(getattr(owner, entry.attribute)) for name, entry in wanted}

    def _encode(self, value: Any) -> Any:
        if isinstance(value, Scores):
            return {"Result" if isinstance(value, Result) else "Scores": self.entries(value)}
        if isinstance(value, Ragged):
            return {"ragged": [self._array(value.flat), self._array(value.sizes)]}
        if isinstance(value, Estimate):
            return {"estimate": self._array(value.values)}
        if isinstance(value, np.ndarray):
            return self(value.tolist()) if value.dtype == object else {"array": self._array(value)}
        if isinstance(value, dict):
            return {"dict": {str(key): self(each) for key, each in value.items()}}
        if isinstance(value, tuple):
            return {"tuple": list(map(self, value))}
        if isinstance(value, list):
            return list(map(self, value))
        if isinstance(value, np.datetime64):
            value = value.astype("datetime64[us]")
        value = value.item() if isinstance(value, np.generic) else value
        if isinstance(value, float) and not math.isfinite(value):
            return {"float": str(value)}
        if isinstance(value, date) and value == value:
            return {"time": value.isoformat()}
        # Only a baseline's value can be anything else, such as pandas' NA. It is kept as text.
        return value if value is None or isinstance(value, str | int | float) else str(value)

    def _array(self, values: Any) -> str:
        name, self._arrays = f"{self._arrays}.npy", self._arrays + 1
        with self._archive.open(name, "w", force_zip64=True) as member:
            np.lib.format.write_array(member, values, allow_pickle=False)
        return name


class _Decoder:
    def __init__(self, archive: zipfile.ZipFile, version: int) -> None:
        self._archive, self._version = archive, version
        self._shared: list[Any] = []

    def __call__(self, value: Any) -> Any:
        if not isinstance(value, dict):
            return list(map(self, value)) if isinstance(value, list) else value
        ((tag, content),) = value.items()
        readers: dict[str, Any] = {
            "same": self._shared.__getitem__,
            "array": self._array,
            "estimate": lambda name: Estimate(self._array(name)),
            "ragged": lambda names: self._ragged(*map(self._array, names)),
            "tuple": lambda items: tuple(map(self, items)),
            "dict": self._fields,
            "float": float,
            "time": datetime.fromisoformat if "T" in str(content)[:11] else date.fromisoformat,
            "Scores": lambda given: Scores(**self.attributes(given, schema.SCORES)),
            "Result": lambda given: Result(**self.attributes(given, schema.RESULT)),
        }
        decoded = readers[tag](content)
        if tag in ("Result", "tuple"):
            self._shared.append(decoded)
        return decoded

    def attributes(self, given: dict[str, Any], wanted: dict[str, schema.Entry]) -> dict[str, Any]:
        entries = self._fields(given)
        entries = schema.from_format_1(entries) if self._version == 1 else entries
        return {wanted[name].attribute: value for name, value in entries.items()}

    def _ragged(self, flat: Any, sizes: Any) -> Ragged:
        if sizes.sum() != len(flat):
            raise ValueError("a ragged array does not match its sizes")
        return Ragged(flat, sizes)

    def _fields(self, given: dict[str, Any]) -> dict[str, Any]:
        return {name: self(value) for name, value in given.items()}

    def _array(self, name: str) -> Any:
        with self._archive.open(name) as member:
            values = np.lib.format.read_array(member, allow_pickle=False)
            member.read()  # Reaching the end checks the member's checksum.
        return values
