"""Finds the notebooks in what was handed in, and says whose each is. It runs none of their code.

Give it a download from Canvas, Moodle, Blackboard or Google Classroom, zipped or unpacked, or files
named `ID.ipynb`, `ID/NAME.ipynb` or `ID/FOLDER/NAME.ipynb`. Capitals do not matter, and a student's
own zip is opened too.

A notebook belongs to the id that it sets `STUDENT` to. If that is unset or is nobody's id, a file
or folder named exactly after an id decides, or Blackboard's username. A person's name, or a number
that the system added, never decides. If the name and the notebook point to different students, it
is graded for neither. If two notebooks claim one id, or come from one person as two attempts do,
neither is graded. Canvas, Moodle and Classroom put no id in a name, so a classmate's id can go
unnoticed there, unless another notebook states it too.

Other files are reported, unless they came with a notebook. A notebook or a student's zip may hold
100 MB, and a download 2,000 MB of those. An archive may list 20,000 files.
"""

import ast
import hashlib
import json
import re
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cache
from pathlib import Path

import downloads
from downloads import File
from mystery import fold, plain

# What each system puts in front of the student's own name for a file, in lower case.
_BLACKBOARD = r"(?P<sender>(?P<title_and_user>.+?))_attempt_\d{4}(-\d\d){5}_?(?P<own>.*)"
_MOODLE = r"(?P<sender>(?P<person>.+?)(_\d*)?)_assignsubmission_[a-z]+_?(?P<own>.*)"
_CANVAS = (
    r"((?P<person>[^_]*)_)?(late_)?(?P<sender>(?P<account>\d+)|anon_[^_]+)"
    r"_((?!20\d\d_)\d{3,}_(?P<own>.*\.\w+)|(text|link)\.html)"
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
class _Name:
    """What a file's name says about its owner."""

    sender: str | None  # the same for all the files from one person
    ids: set[str]  # those that it spells out
    hints: set[str]  # those that it only suggests: enough for doubt, never for a grade
    person: str = ""  # the words that may hold the sender's name


@dataclass(frozen=True)
class _Notebook:
    file: File
    name: _Name
    stated: set[str]  # the ids that it sets STUDENT to
    typed: list[str]  # all that it sets STUDENT to
    digest: str

    @property
    def ids(self) -> set[str]:
        return self.stated | self.name.ids

    @property
    def confirmed(self) -> bool:
        """Whether its name bears out the id that it states."""
        return bool(self.stated & (self.name.ids | self.name.hints))


def find(paths: Sequence[Path], students: Sequence[str], scratch: Path) -> list[HandIn]:
    """Every notebook under `paths`, then what came in place of one. Zips open into `scratch`."""
    known = {fold(student): student for student in students}
    distinct: dict[tuple[object, ...], _Notebook] = {}
    others = []

    def is_one_persons(file: File) -> bool:
        name = _read_name(file, known)
        return bool(name.sender or name.ids)

    for file in downloads.list_files(paths, is_one_persons, scratch):
        name = _read_name(file, known)
        if file.name.endswith(".ipynb"):
            notebook = _read_notebook(file, name, known)
            # A zip may lie beside its own contents.
            same = (file.name, name.sender, frozenset(notebook.ids), notebook.digest or file.label)
            distinct.setdefault(same, notebook)
        else:
            others.append((file, name))
    notebooks = list(distinct.values())
    found = [_decide(notebook, notebooks, others) for notebook in notebooks]
    found += _in_place_of_notebooks(others, notebooks)
    return [
        replace(each, label=_text(each.label), problem=each.problem and _text(each.problem))
        for each in found
    ]


def _text(text: str) -> str:
    """Spells out line breaks and a terminal's control codes, which a file's name can hold."""
    return "".join(c if c.isprintable() else ascii(c)[1:-1] for c in text)


def _read_name(file: File, known: dict[str, str]) -> _Name:
    parts = [fold(part) for part in (*file.above, *file.parts)]
    places = range(len(parts))
    # Canvas's pattern is loose enough to fit the name of a whole download, so the innermost counts.
    for pattern, order in ((_BLACKBOARD, places), (_MOODLE, places), (_CANVAS, places[::-1])):
        for at in order:
            if match := re.fullmatch(pattern, parts[at]):
                return _from_system(match.groupdict(""), parts[at + 1 :], known)
    inside = parts[len(file.above) :]
    ids = _spelt(inside, known)
    # A folder over the ones that were named may be the teacher's own, so it comes last.
    for part in reversed(parts[-3 : -len(inside)]):
        ids = ids or _spelt([part], known)
    if ids:
        return _Name(None, ids, set())
    text = " ".join([*inside[-2:-1], _stem(inside[-1])])
    return _Name(file.bundle, ids, _mentioned(text, known), text)


def _from_system(fields: dict[str, str], inner: list[str], known: dict[str, str]) -> _Name:
    sender, person = fields["sender"], fields.get("person", "")
    if words := fields.get("title_and_user", "").split("_")[1:]:
        endings = ["_".join(words[at:]) for at in range(len(words))]
        if user := next((known[ending] for ending in endings if ending in known), None):
            # Both the title and the username can hold an underscore, and then the split is a guess.
            return _Name(sender, {user} if len(words) == 1 else set(), {user})
        person = words[-1]
    hints, own = _mentioned(person, known), [_stem(fields["own"]), *inner]
    ids = _spelt(own, known)
    if "account" in fields:
        if fields["account"] in known:
            return _Name(sender, set(), {known[fields["account"]]})
        # Canvas runs the surname and the first name together.
        for student, key in _short(known).items():
            if person.endswith(key) or (len(key) > 4 and person.startswith(key)):
                hints.add(student)
        # It adds -1, -2 and so on to a file that is handed in again, and an id can end so too.
        both = _spelt([own[0], re.sub(r"-\d+$", "", own[0])], known)
        ids = ids - both if len(both) > 1 else ids | both
    hints = hints or ids or _mentioned(" ".join(own), known)
    # Any Ada may call her file ada.ipynb.
    return _Name(sender, {each for each in ids if fold(each) not in person}, hints, person)


def _stem(name: str) -> str:
    """Without its ending, or the (1) that Drive and browsers add to a second file of one name."""
    return re.sub(r"( ?\(\d+\))?(\.ipynb)?(\.[a-z]+)?$", "", name, count=1)


def _spelt(parts: Sequence[str], known: dict[str, str]) -> set[str]:
    """The ids that these names spell exactly. A folder has no ending, and an id may hold a dot."""
    ending = r"( ?\(\d+\))?\.(ipynb(\.\w+)?|zip|py|pdf|html|json|txt)$"
    return {known[name] for part in parts if (name := re.sub(ending, "", part)) in known}


def _mentioned(text: str, known: dict[str, str]) -> set[str]:
    """The ids that stand as whole words in `text`."""
    words = f" {_words(text)} "
    return {student for student, key in _short(known).items() if f" {key} " in words}


def _short(known: dict[str, str]) -> dict[str, str]:
    """The words of each id, up to any @. One or two characters would turn up by chance."""
    words = {student: _words(key.partition("@")[0]) for key, student in known.items()}
    return {student: key for student, key in words.items() if len(key) > 2}


@cache
def _words(text: str) -> str:
    return " ".join(re.findall(r"[^\W_]+", text))


def _read_notebook(file: File, name: _Name, known: dict[str, str]) -> _Notebook:
    try:
        if not file.problem and file.path.stat().st_size > downloads.MAX_FILE:
            file = replace(file, problem=downloads.too_large())
        if not file.problem:
            content = file.path.read_bytes()
            typed = _typed(json.loads(content))
            keys = set(map(plain, typed))
            stated = {known[key] for key in keys if key in known}
            return _Notebook(file, name, stated, typed, hashlib.sha256(content).hexdigest())
    except (OSError, ValueError, TypeError, AttributeError, RecursionError) as error:
        file = replace(file, problem=downloads.unreadable(error))
    return _Notebook(file, name, set(), [], "")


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


def _decide(
    notebook: _Notebook, notebooks: list[_Notebook], files: list[tuple[File, _Name]]
) -> HandIn:
    file, rest = notebook.file, [other for other in notebooks if other is not notebook]
    if doubt := _doubt(notebook, rest):
        return HandIn(file.label, file.path, None, file.problem or f"{doubt} {_ASK}")
    problem = file.problem or _contest(notebook, rest, files)
    return HandIn(file.label, file.path, min(notebook.ids), problem)


def _doubt(notebook: _Notebook, rest: list[_Notebook]) -> str | None:
    """Why the notebook and its name do not settle on one student."""
    name, stated, ids = notebook.name, notebook.stated, notebook.ids
    if len(stated) > 1:
        return f"it sets STUDENT to {_list(stated)}."
    if len(name.ids) > 1:
        return f"its name and folders point to {_list(name.ids)}."
    if len(ids) > 1:
        return f"its name points to {_list(name.ids)}, but it sets STUDENT to {_list(stated)}."
    if not ids and notebook.typed:
        return f"whose is it? It sets STUDENT to {notebook.typed[-1][:80]!r}, which is nobody's id."
    if not ids:
        return "whose is it? It does not set STUDENT to an id, and its name does not settle it."
    if ids & name.hints or not name.hints or _resembles(min(ids), name):
        return None
    # A second Ada is not the student ada, if that one has handed in for herself.
    namesakes = [other for other in rest if name.sender and other.name.sender and other.confirmed]
    if hints := name.hints.difference(*(other.stated for other in namesakes)):
        says = "it sets STUDENT to" if stated else "it is also named after"
        return f"its name points to {_list(hints)}, but {says} {_list(ids)}."
    return None


def _resembles(student: str, name: _Name) -> bool:
    """Whether an id could come from the rest of a name, as abyron from Ada Byron without Ada."""
    rest = _words(name.person)
    for word in ("faithfulness", *(_words(fold(hint).partition("@")[0]) for hint in name.hints)):
        rest = rest.replace(word, " ")
    letters = re.findall(r"[^\W\d_]+", fold(student).partition("@")[0])
    return any(run[at : at + 4] in rest for run in letters for at in range(len(run) - 3))


def _contest(
    notebook: _Notebook, rest: list[_Notebook], files: list[tuple[File, _Name]]
) -> str | None:
    """Why the other files that came in keep a notebook from being graded."""
    ids, sender = notebook.ids, notebook.name.sender
    rivals = [other.file for other in rest if other.ids & ids]
    if not notebook.confirmed and not notebook.name.ids:
        # Only STUDENT speaks for it, and something that states no id bears that student's name.
        busy = {sender, None, *(other.name.sender for other in rest)}
        silent = [(other.file, other.name) for other in rest if not other.ids]
        silent += [(file, name) for file, name in files if name.sender not in busy]
        rivals += [file for file, name in silent if ids & name.hints]
    why = f"{_list(ids)} is also claimed by"
    if not rivals:
        rivals = [other.file for other in rest if sender and other.name.sender == sender]
        why = "the same person also handed in"
    if not rivals:
        return None
    return (
        f"{why} {', '.join(rival.label for rival in rivals)}. Find out who handed in each. "
        "Keep one notebook for each person, with their own id as STUDENT, and grade those."
    )


def _in_place_of_notebooks(
    files: list[tuple[File, _Name]], notebooks: list[_Notebook]
) -> list[HandIn]:
    """One report for each person who sent only other files, and one for each file of nobody's."""
    senders = {each.name.sender for each in notebooks if each.name.sender}
    claimed = {student for each in notebooks for student in each.ids}
    groups = defaultdict(list)
    for file, name in files:
        student = min(name.ids) if len(name.ids) == 1 else None
        owner = name.sender or student
        if file.problem or re.search(r"\.ipynb\.(txt|json)$", file.name):
            groups[file.label].append((file, student))
        elif name.sender in senders or (not name.sender and student in claimed):
            continue
        elif owner or not (notebooks and re.fullmatch(_HANDED_OUT, file.name)):
            groups[owner or file.label].append((file, student))
    found = []
    for group in groups.values():
        # Blackboard's receipt is named only if nothing came with it.
        file, student = min(group, key=lambda each: each[0].name.endswith(".txt"))
        found.append(HandIn(file.label, file.path, student, file.problem or _not_notebook(file)))
    return found


def _not_notebook(file: File) -> str:
    if re.search(r"\.(ipynb\.txt|json)$", file.name):
        return "its name does not end in .ipynb. If it is a notebook, correct that ending."
    if re.search(r"\.(zip|rar|7z|tar|t?gz)$", file.name):
        return "it is an archive that is not opened here. Unpack it, and name the notebook."
    return "it is not a notebook. If it is a student's answer, ask for the .ipynb file."
