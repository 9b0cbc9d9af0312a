"""Lists the files that were handed in, and opens the zips among them."""

import os
import re
import shutil
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from tempfile import mkdtemp
from zipfile import ZipFile, ZipInfo

from mystery import fold

MB = 1_000_000
MAX_FILE = 100 * MB
MAX_DOWNLOAD = 2_000 * MB
MAX_ENTRIES = 20_000

_CLUTTER = (
    r"\._.*|\.ipynb_checkpoints|__macosx|__pycache__|\.git|\.ds_store|thumbs\.db|desktop\.ini"
)


@dataclass(frozen=True)
class File:
    label: str
    path: Path
    parts: tuple[str, ...]  # its name, after those of the folders and archives that were opened
    above: tuple[str, ...] = ()  # the folders over those, to two above the file on disk
    problem: str | None = None
    bundle: str | None = None  # the student's own zip

    @property
    def name(self) -> str:
        return fold(self.parts[-1])


def list_files(
    paths: Sequence[Path], is_one_persons: Callable[[File], bool], scratch: Path
) -> list[File]:
    """Every file under `paths`. One that cannot be had comes with its problem."""
    wanted = [path for path in paths if not _is_clutter(path.name)] or paths
    files: dict[Path, list[File]] = {}
    for path in wanted:
        for file in _on_disk(path):
            if (place := file.path.absolute()) in files:
                continue
            files[place] = [file]
            if file.name.endswith(".zip") and not file.problem:
                bundle = file.label if is_one_persons(file) else None
                files[place] = _Download(scratch).open(replace(file, bundle=bundle))
    return [file for each in files.values() for file in each]


def _is_clutter(*parts: str) -> bool:
    return any(re.fullmatch(_CLUTTER, part, re.I) for part in parts)


def _on_disk(top: Path) -> list[File]:
    def file(path: Path, problem: str | None = None) -> File:
        parts = path.relative_to(top).parts or (path.name,)
        above = Path(os.path.abspath(path)).parts[-3 : -len(parts)]
        return File(str(path), path, parts, above, problem)

    if _is_clutter(top.name):
        return [file(top, "it is only what Jupyter or the computer keeps beside a notebook.")]
    if not os.path.isdir(top):
        return [file(top, None if os.path.isfile(top) else "there is no such file or folder.")]
    errors: list[OSError] = []
    paths = []
    for folder, inner, names in os.walk(top, onerror=errors.append):
        inner[:] = [name for name in inner if not _is_clutter(name)]
        links = [name for name in inner if Path(folder, name).is_symlink()]
        paths += [Path(folder, name) for name in names + links if not _is_clutter(name)]
    link = "it is a link to a folder, or to nothing. Name what it should lead to."
    found = [file(path, None if os.path.isfile(path) else link) for path in sorted(paths)]
    found += [file(Path(e.filename), f"it cannot be opened: {e.strerror}.") for e in errors]
    return found or [file(top, "there is no notebook in it.")]


class _Download:
    """Unpacks the notebooks of one zip, and of the zips in it, under names of its own choosing."""

    def __init__(self, scratch: Path) -> None:
        self.scratch = scratch
        self.room = MAX_DOWNLOAD

    def open(self, file: File) -> list[File]:
        try:
            archive = ZipFile(file.path)
        except Exception as error:  # zipfile raises half a dozen kinds for a malformed file.
            return [replace(file, problem=unreadable(error))]
        with archive:
            if len(archive.infolist()) > MAX_ENTRIES:
                return [replace(file, problem=f"it lists more than {MAX_ENTRIES:,} files.")]
            entries = list(self._entries(archive, file))
            size = sum(i.file_size for i, each in entries if _wanted(each) and not each.problem)
            if size > (limit := min(self.room, MAX_FILE) if file.bundle else self.room):
                problem = (
                    f"it would unpack to more than {limit / MB:,.0f} MB, so it was not opened."
                )
                return [replace(file, problem=problem)]
            self.room -= size
            found = [inner for info, each in entries for inner in self._take(archive, info, each)]
        return found or [replace(file, problem="there is no notebook in it.")]

    @staticmethod
    def _entries(archive: ZipFile, file: File) -> Iterator[tuple[ZipInfo, File]]:
        for info in archive.infolist():
            parts = re.split(r"[/\\]", info.filename)
            if not parts[-1] or _is_clutter(*parts):
                continue
            each = replace(file, label=f"{file.label}/{info.filename}", parts=(*file.parts, *parts))
            if _wanted(each) and info.file_size > MAX_FILE:
                each = replace(each, problem=too_large())
            elif _wanted(each) and info.flag_bits & 1:
                each = replace(each, problem="it needs a password. Ask for it without one.")
            yield info, each

    def _take(self, archive: ZipFile, info: ZipInfo, file: File) -> list[File]:
        if file.problem or not _wanted(file):
            return [file]
        self.scratch.mkdir(parents=True, exist_ok=True)
        path = Path(mkdtemp(dir=self.scratch), "handed-in." + file.name.rpartition(".")[2])
        try:
            # zipfile reads no further than the size that the entry declares.
            with archive.open(info) as source, path.open("wb") as target:
                shutil.copyfileobj(source, target)
        except Exception as error:
            return [replace(file, problem=unreadable(error))]
        if path.suffix == ".zip":
            return self.open(replace(file, path=path, bundle=file.label))
        return [replace(file, path=path)]


def _wanted(file: File) -> bool:
    return file.name.endswith(".ipynb") or (file.name.endswith(".zip") and not file.bundle)


def too_large() -> str:
    return f"it is larger than {MAX_FILE / MB:,.0f} MB. Ask for the notebook with no outputs."


def unreadable(error: Exception) -> str:
    if isinstance(error, OSError) and error.strerror:
        return f"it cannot be opened: {error.strerror}."
    if isinstance(error, NotImplementedError):
        return "it is packed in a way that Python cannot read. Unpack it, and name the folder."
    return "it is damaged, or is not what its name says. Ask for it again."
