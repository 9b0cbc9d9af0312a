"""Finds the notebooks in what was handed in, and says whose each is. It runs none of their code.

Give it a download from Canvas, Moodle, Blackboard or Google Classroom, zipped or unpacked, or files
named `ID.ipynb`, `ID/NAME.ipynb` or `ID/FOLDER/NAME.ipynb`. Capitals do not matter, and a student's
own zip is opened too.

A notebook belongs to the id that it sets `STUDENT` to. If that is unset or is nobody's id, a file
or folder named exactly after an id decides, or Blackboard's username. A person's name, or a number
that the system added, never decides. If the name and the notebook point to different students, it
is graded for neither. If two notebooks claim one id, or come from one person as two attempts do,
neither is graded. Canvas, Moodle and Classroom put no id in a name, so a classmate's id can go
unnoticed there if that classmate handed in nothing.

Other files are reported, unless they came with a notebook. A notebook or a student's zip may hold
100 MB, and a download 2,000 MB of those. An archive may list 20,000 files.
"""

import ast
import hashlib
import json
import os
import re
import shutil
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from tempfile import mkdtemp
from zipfile import ZipFile, ZipInfo

MB = 1_000_000
MAX_FILE = 100 * MB
MAX_DOWNLOAD = 2_000 * MB
MAX_ENTRIES = 20_000

# What each system puts in front of the student's own name for a file, in lower case.
_BLACKBOARD = r"(?P<sender>(?P<title_and_user>.+?))_attempt_\d{4}(-\d\d){5}_?(?P<own>.*)"
_MOODLE = r"(?P<sender>(?P<person>.+?)(_\d*)?)_assignsubmission_[a-z]+_?(?P<own>.*)"
_CANVAS = (
    r"((?P<person>[^_]*)_)?(late_)?(?P<sender>(?P<account>\d+)|anon_[^_]+)"
    r"_(\d{3,}_(?P<own>.*\.\w+)|(text|link)\.html)"
)
_CLUTTER = (
    r"\._.*|\.ipynb_checkpoints|__macosx|__pycache__|\.git|\.ds_store|thumbs\.db|desktop\.ini"
)
_HANDED_OUT = r"(mystery|cases) ?(\(\d+\))?\.(py|npz)"

# No advice offers an id: a wrong guess would replace that student's grade.
_ASK = (
    "Find out who handed it in. Then set STUDENT to that person's id in a copy, name the copy "
    "after the same id, and grade the copy."
)


@dataclass(frozen=True)
class HandIn:
    """Grade `path` for `student` only if there is no `problem`.

    `label` and `problem` are safe to print, as in "LABEL was not graded: PROBLEM".
    """

    label: str
    path: Path
    student: str | None
    problem: str | None


@dataclass(frozen=True)
class _File:
    label: str
    path: Path
    parts: tuple[str, ...]  # its name, after those of the folders and archives that were opened
    above: tuple[str, ...] = ()  # the folders over those, to two above the file on disk
    problem: str | None = None
    bundle: str | None = None  # the student's own zip

    @property
    def name(self) -> str:
        return self.parts[-1].casefold()


@dataclass(frozen=True)
class _Name:
    """What a file's name says about its owner."""

    sender: str | None  # the same for all the files from one person
    ids: set[str]  # those that it spells out
    hints: set[str]  # those that it only suggests: enough for doubt, never for a grade
    text: str


@dataclass(frozen=True)
class _Claim:
    hand_in: HandIn
    sender: str | None
    ids: set[str]
    fingerprint: tuple[object, ...]


def find(paths: Sequence[Path], students: Sequence[str], scratch: Path) -> list[HandIn]:
    """Every notebook under `paths`, then what came in place of one. Zips open into `scratch`."""
    known = {student.casefold(): student for student in students}
    notebooks: dict[tuple[object, ...], _Claim] = {}
    others = []
    for file in _files(paths, scratch):
        name = _read_name(file, known)
        if file.name.endswith(".ipynb"):
            claim = _claim(file, name, known)
            notebooks.setdefault(claim.fingerprint, claim)  # a zip may lie beside its contents
        else:
            others.append((file, name))
    claims = list(notebooks.values())
    found = [_unless_contested(claim, claims) for claim in claims]
    found += _in_place_of_notebooks(others, claims)
    return [
        replace(each, label=_text(each.label), problem=each.problem and _text(each.problem))
        for each in found
    ]


def _text(text: str) -> str:
    """Spells out line breaks and a terminal's control codes, which a file's name can hold."""
    return "".join(c if c.isprintable() else ascii(c)[1:-1] for c in text)


def _files(paths: Sequence[Path], scratch: Path) -> list[_File]:
    wanted = [path for path in paths if not _is_clutter(path.name)] or paths
    files: dict[Path, list[_File]] = {}
    for path in wanted:
        for file in _on_disk(path):
            if file.path.absolute() not in files:
                is_zip = file.name.endswith(".zip") and not file.problem
                files[file.path.absolute()] = _Download(scratch).open(file) if is_zip else [file]
    return [file for each in files.values() for file in each]


def _is_clutter(*parts: str) -> bool:
    return any(re.fullmatch(_CLUTTER, part, re.I) for part in parts)


def _on_disk(top: Path) -> list[_File]:
    def file(path: Path, problem: str | None = None) -> _File:
        parts = path.relative_to(top).parts or (path.name,)
        above = Path(os.path.abspath(path)).parts[-3 : -len(parts)]
        return _File(str(path), path, parts, above, problem)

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

    def open(self, file: _File) -> list[_File]:
        try:
            archive = ZipFile(file.path)
        except Exception as error:  # zipfile raises half a dozen kinds for a malformed file.
            return [replace(file, problem=_unreadable(error))]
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
    def _entries(archive: ZipFile, file: _File) -> Iterator[tuple[ZipInfo, _File]]:
        for info in archive.infolist():
            parts = re.split(r"[/\\]", info.filename)
            if not parts[-1] or _is_clutter(*parts):
                continue
            each = replace(file, label=f"{file.label}/{info.filename}", parts=(*file.parts, *parts))
            if _wanted(each) and info.file_size > MAX_FILE:
                each = replace(each, problem=_too_large())
            elif _wanted(each) and info.flag_bits & 1:
                each = replace(each, problem="it needs a password. Ask for it without one.")
            yield info, each

    def _take(self, archive: ZipFile, info: ZipInfo, file: _File) -> list[_File]:
        if file.problem or not _wanted(file):
            return [file]
        self.scratch.mkdir(parents=True, exist_ok=True)
        path = Path(mkdtemp(dir=self.scratch), "handed-in." + file.name.rpartition(".")[2])
        try:
            # zipfile reads no further than the size that the entry declares.
            with archive.open(info) as source, path.open("wb") as target:
                shutil.copyfileobj(source, target)
        except Exception as error:
            return [replace(file, problem=_unreadable(error))]
        if path.suffix == ".zip":
            return self.open(replace(file, path=path, bundle=file.label))
        return [replace(file, path=path)]


def _wanted(file: _File) -> bool:
    return file.name.endswith(".ipynb") or (file.name.endswith(".zip") and not file.bundle)


def _too_large() -> str:
    return f"it is larger than {MAX_FILE / MB:,.0f} MB. Ask for the notebook with no outputs."


def _unreadable(error: Exception) -> str:
    if isinstance(error, OSError) and error.strerror:
        return f"it cannot be opened: {error.strerror}."
    if isinstance(error, NotImplementedError):
        return "it is packed in a way that Python cannot read. Unpack it, and name the folder."
    return "it is damaged, or is not what its name says. Ask for it again."


def _read_name(file: _File, known: dict[str, str]) -> _Name:
    parts = [part.casefold() for part in (*file.above, *file.parts)]
    for pattern in (_BLACKBOARD, _MOODLE, _CANVAS):
        for at, part in enumerate(parts):
            if match := re.fullmatch(pattern, part):
                return _from_system(match.groupdict(""), parts[at + 1 :], known)
    # A folder over the ones that were named may be the teacher's own, so it comes last.
    inside = parts[len(file.above) :]
    outside = [{known[part]} for part in parts[: len(file.above)] if part in known]
    ids = _spelt(inside, known) or (outside[-1] if outside else set())
    text = " ".join(map(_stem, inside[-2:]))
    return _Name(None if ids else file.bundle, ids, _mentioned(text, known), text)


def _from_system(fields: dict[str, str], inner: list[str], known: dict[str, str]) -> _Name:
    person, own = fields.get("person", ""), _stem(fields["own"])
    # Canvas adds -1, -2 and so on to a file that is handed in again.
    first = re.sub(r"-\d+$", "", own) if "account" in fields else own
    spelt = _spelt([fields["own"], first, *inner], known)
    # Any Ada may call her file ada.ipynb.
    ids = {each for each in spelt if each.casefold() not in person}
    if len(_spelt([own, first], known)) > 1:
        ids -= _spelt([own, first], known)
    text = " ".join([person, own, *map(_stem, inner)])
    hints = spelt | _mentioned(text, known)
    if "account" in fields:  # Canvas runs the surname and the first name together.
        ends = (person.startswith, person.endswith)
        hints |= {known[k] for k in known if len(k) > 2 and any(end(k) for end in ends)}
        if fields["account"] in known:
            hints, text = {known[fields["account"]]}, fields["account"]
    if words := fields.get("title_and_user", "").split("_")[1:]:
        # Both the title and the username can hold an underscore, and then the split is a guess.
        endings = ["_".join(words[at:]) for at in range(len(words))]
        user = next((ending for ending in endings if ending in known), None)
        if user and len(words) == 1:
            return _Name(fields["sender"], {known[user]}, set(), user)
        if user:
            return _Name(fields["sender"], set(), {known[user]}, "")
        hints, text = hints | _mentioned(words[-1], known), f"{text} {words[-1]}"
    return _Name(fields["sender"], ids, hints, text)


def _stem(name: str) -> str:
    """Without its ending, or the (1) that Drive and browsers add to a second file of one name."""
    return re.sub(r"( ?\(\d+\))?(\.ipynb)?(\.[a-z]+)?$", "", name, count=1)


def _spelt(parts: Sequence[str], known: dict[str, str]) -> set[str]:
    """The ids that these names spell exactly. A folder has no ending, and an id may hold a dot."""
    ending = r"( ?\(\d+\))?\.(ipynb(\.\w+)?|zip|py|pdf|html|json|txt)$"
    return {known[name] for part in parts if (name := re.sub(ending, "", part)) in known}


def _mentioned(text: str, known: dict[str, str]) -> set[str]:
    """The ids that stand as whole words in `text`. An address counts by what is before its @."""
    words = f" {' '.join(_words(text))} "
    short = {student: " ".join(_words(key.partition("@")[0])) for key, student in known.items()}
    return {student for student, key in short.items() if len(key) > 2 and f" {key} " in words}


def _words(text: str) -> list[str]:
    return re.findall(r"[^\W_]+", text)


def _claim(file: _File, name: _Name, known: dict[str, str]) -> _Claim:
    content, typed, problem = b"", [], file.problem
    try:
        if not problem and file.path.stat().st_size > MAX_FILE:
            problem = _too_large()
        if not problem:
            content = file.path.read_bytes()
            typed = _typed(json.loads(content))
    except (OSError, ValueError, TypeError, AttributeError, RecursionError) as error:
        problem = _unreadable(error)
    stated = {known[key] for each in typed if (key := each.strip().casefold()) in known}
    ids = stated | name.ids
    doubt = None
    if len(stated) > 1:
        doubt = f"it sets STUDENT to {_list(stated)}."
    elif len(name.ids) > 1:
        doubt = f"its name and folders point to {_list(name.ids)}."
    elif len(ids) > 1:
        doubt = f"its name points to {_list(name.ids)}, but it sets STUDENT to {_list(stated)}."
    elif ids and name.hints and not ids & name.hints and not _resembles(min(ids), name.text):
        says = "it sets STUDENT to" if stated else "it is also named after"
        doubt = f"its name points to {_list(name.hints)}, but {says} {_list(ids)}."
    elif not ids and typed:
        doubt = f"whose is it? It sets STUDENT to {typed[-1][:80]!r}, which is nobody's id."
    elif not ids:
        doubt = "whose is it? It does not set STUDENT to an id, and its name does not settle it."
    student = None if doubt else min(ids)
    hand_in = HandIn(file.label, file.path, student, problem or (doubt and f"{doubt} {_ASK}"))
    same = hashlib.sha256(content).digest() if content and student else file.label
    return _Claim(hand_in, name.sender, ids, (student, name.sender, file.name, same))


def _resembles(student: str, text: str) -> bool:
    """Whether an id could be made from this name, as abyron is from Ada Byron or byronada."""
    letters = re.findall(r"[^\W\d_]{4,}", student.casefold().partition("@")[0])
    return any(run[at : at + 4] in text for run in letters for at in range(len(run) - 3))


def _typed(notebook: dict) -> list[str]:
    """The text or number after each `STUDENT =`. Lines are read singly, as a cell may not parse."""
    values = []
    for cell in notebook.get("cells", []):
        source = "".join(cell.get("source", "")) if cell.get("cell_type") == "code" else ""
        for line in source.splitlines():
            try:
                statements = ast.parse(line.strip()).body if "STUDENT" in line else []
            except (SyntaxError, ValueError, MemoryError, RecursionError):
                continue
            for statement in statements:
                match statement:
                    case (
                        ast.Assign(targets=[ast.Name("STUDENT")], value=ast.Constant(value))
                        | ast.AnnAssign(target=ast.Name("STUDENT"), value=ast.Constant(value))
                    ) if isinstance(value, str | int):
                        values.append(str(value))
    return values


def _list(ids: set[str]) -> str:
    return " and ".join(map(repr, sorted(ids)))


def _unless_contested(claim: _Claim, claims: list[_Claim]) -> HandIn:
    if claim.hand_in.problem and claim.ids:
        return claim.hand_in
    others = [other for other in claims if other is not claim]
    if rivals := [other for other in others if other.ids & claim.ids]:
        why = f"{_list(claim.ids)} is also claimed by"
    elif rivals := [other for other in others if claim.sender and other.sender == claim.sender]:
        why = "the same person also handed in"
    else:
        return claim.hand_in
    problem = (
        f"{why} {', '.join(rival.hand_in.label for rival in rivals)}. Find out who handed in each. "
        "Keep one notebook for each person, with their own id as STUDENT, and grade those."
    )
    return replace(claim.hand_in, problem=problem)


def _in_place_of_notebooks(files: list[tuple[_File, _Name]], claims: list[_Claim]) -> list[HandIn]:
    """One report for each person who sent only other files, and one for each file of nobody's."""
    senders = {claim.sender for claim in claims if claim.sender}
    claimed = {student for claim in claims for student in claim.ids}
    groups = defaultdict(list)
    for file, name in files:
        student = min(name.ids) if len(name.ids) == 1 else None
        owner = name.sender or student
        if file.problem or re.search(r"\.ipynb\.(txt|json)$", file.name):
            groups[file.label].append((file, student))
        elif name.sender in senders or (not name.sender and student in claimed):
            continue
        elif owner or not (claims and re.fullmatch(_HANDED_OUT, file.name)):
            groups[owner or file.label].append((file, student))
    found = []
    for group in groups.values():
        # Blackboard's receipt is named only if nothing came with it.
        file, student = min(group, key=lambda each: each[0].name.endswith(".txt"))
        found.append(HandIn(file.label, file.path, student, file.problem or _not_notebook(file)))
    return found


def _not_notebook(file: _File) -> str:
    if re.search(r"\.(ipynb\.txt|json)$", file.name):
        return "its name does not end in .ipynb. If it is a notebook, correct that ending."
    if re.search(r"\.(zip|rar|7z|tar|t?gz)$", file.name):
        return "it is an archive that is not opened here. Unpack it, and name the notebook."
    return "it is not a notebook. If it is a student's answer, ask for the .ipynb file."
