"""Reads the students' ids from a class list, as a spreadsheet or a course system exports it.

The list is CSV in UTF-8, with commas, semicolons or tabs, or has one id a line. The ids are under
a heading such as ID, Student number, Username or Login; failing that, Email; failing that,
Brightspace's OrgDefinedId. If several headings are equally good, as in Canvas's and Blackboard's
gradebooks, it asks which. A student whose cell is empty gets their address as their id, unless the
column was named; that is reported, and so is a row that gets no id. The # that Brightspace puts
before an id is dropped. An id holds letters of any alphabet, digits and . _ @ ' - and starts with a
letter, a digit or an underscore. An address may also hold a +.
"""

import csv
import io
import re
import unicodedata
from collections import Counter
from pathlib import Path
from typing import NamedTuple

# An id names a folder, and nbgrader puts it unescaped into glob patterns, URLs and grades.csv.
# A + outside an address is a number that a spreadsheet has rounded, such as 1.2E+11.
ID = re.compile(r"\w(?:[\w.@'-]*|[\w.'+-]*@[\w.-]+)")
ID_RULE = "Use an address, or letters, digits and . _ ' - with a letter or a digit first."

# These match a cell in lower case, without its spaces and punctuation.
_ID_HEADING = (
    r"(student|user|login|net|sisuser|sislogin)?ids?|idnumber|user(names?)?|logins?"
    r"|(student|matriculation|registration|candidate)(number|no)"
)
_EMAIL_HEADING = r"(student)?e?mails?(address)?"
_LAST_RESORT = r"orgdefinedid"
_OTHER_LABEL = r"(student|first|last|full|sur)?names?|students?|roster|class"
_SUMMARY = r"(grand)?totals?|average"
_LABELS = (_ID_HEADING, _EMAIL_HEADING, _OTHER_LABEL, _SUMMARY)


class RosterError(Exception):
    """A class list that cannot be read without a guess."""


class Row(NamedTuple):
    line: int
    cells: list[str]

    def cell(self, column: int) -> str:
        return self.cells[column] if column < len(self.cells) else ""

    @property
    def filled(self) -> list[str]:
        return [cell for cell in self.cells if cell]


def read(path: Path, column: str | None = None) -> tuple[list[str], list[str]]:
    """The ids, and notes on how they were found. `column` is the heading above them."""
    try:
        text = unicodedata.normalize("NFC", path.read_text(encoding="utf-8-sig"))
        separator = max(",;\t", key=lambda each: _fit(_rows(text, each), column))
        rows = _rows(text, separator, strict=True)
        header = _header(rows, column)
        ids, notes = _below(header, rows, column) if header else _bare(rows, column)
    except OSError as error:
        raise RosterError(f"{path} cannot be opened: {error.strerror}.") from error
    except UnicodeError as error:
        raise RosterError(f'{path} is not UTF-8 text. Save it as "CSV UTF-8".') from error
    except RosterError as error:
        raise RosterError(f"{path}: {error}") from error
    if not ids:
        raise RosterError(f"{path} lists no students.")
    return ids, notes


def _rows(text: str, separator: str, strict: bool = False) -> list[Row]:
    """The rows that are not empty."""
    reader = csv.reader(
        io.StringIO(text), delimiter=separator, skipinitialspace=True, strict=strict
    )
    rows, line = [], 1
    try:
        for cells in reader:
            rows.append(Row(line, [cell.strip() for cell in cells]))
            line = reader.line_num + 1
    except csv.Error as error:
        raise RosterError(f"line {line} is not CSV ({error}). Check its quotes.") from error
    return [row for row in rows if row.filled]


def _fit(rows: list[Row], column: str | None) -> tuple[int, int]:
    """How well a separator split the file: into many headings, or else into rows of one length."""
    header = _header(rows, column)
    lengths = Counter(len(row.cells) for row in rows if len(row.cells) > 1)
    return len(header.filled) if header else 0, max(lengths.values(), default=0)


def _plain(cell: str) -> str:
    return re.sub(r"[\W_]", "", cell.casefold())


def _is(cell: str, *patterns: str) -> bool:
    return any(re.fullmatch(pattern, _plain(cell)) for pattern in patterns)


def _wanted(column: str | None) -> list[str]:
    """Patterns for the heading of the ids, the preferred one first."""
    return [re.escape(_plain(column))] if column else [_ID_HEADING, _EMAIL_HEADING, _LAST_RESORT]


def _header(rows: list[Row], column: str | None) -> Row | None:
    """The fullest row that has a heading for ids. A title can have one too, as in "Email: ..."."""
    headed = [row for row in rows if any(_is(cell, *_wanted(column)) for cell in row.filled)]
    return max(headed, key=lambda row: len(row.filled), default=None)


def _which(header: Row, why: str) -> RosterError:
    return RosterError(
        f"{why} The columns on line {header.line} are {', '.join(map(repr, header.filled))}. "
        'Which holds the ids? Name it with COLUMN="..." (--column, without make). '
        "If that line is a student, put a row of headings above it."
    )


def _id_column(header: Row, body: list[Row], column: str | None) -> int:
    used = [i for i, cell in enumerate(header.cells) if cell and any(r.cell(i) for r in body)]
    for pattern in _wanted(column):
        found = [i for i in used if _is(header.cells[i], pattern)]
        if len(found) > 1:
            raise _which(header, "several columns could be the ids.")
        if found:
            return found[0]
    raise _which(header, "the column of ids is empty.")


def _below(header: Row, rows: list[Row], column: str | None) -> tuple[list[str], list[str]]:
    """The ids under a header, which a printed list may repeat on each page."""
    body = [row for row in rows if row.line > header.line and row.cells != header.cells]
    if not body:
        return [], []
    at = _id_column(header, body, column)
    notes = [f"The ids are those under {header.cells[at]!r}, on line {header.line}."]
    spares = [] if column else _spare_columns(header)
    ids = []
    for row in body:
        if any(row.cells[len(header.cells) :]):
            raise RosterError(
                f"line {row.line} has more cells than there are headings on line {header.line}. "
                "Put quotes around any cell that has the separator in it."
            )
        cell = _unmarked(row.cell(at))
        spare = next(filter(_is_id, (_unmarked(row.cell(i)) for i in spares)), None)
        if cell and not _is(cell, _SUMMARY):
            ids.append(_id(cell, row.line))
        elif spare and not cell:
            # Only this row changes column, so that nobody else's id depends on who has joined.
            ids.append(spare)
            notes.append(f"Line {row.line} has no {header.cells[at]!r}, so its id is {spare!r}.")
        else:
            shown = ", ".join(each if each.isprintable() else repr(each) for each in row.filled)
            notes.append(f"Line {row.line} has no id, so it gets no case: {shown}")
    return ids, notes


def _spare_columns(header: Row) -> list[int]:
    patterns = (_EMAIL_HEADING, _LAST_RESORT)
    return [i for pattern in patterns for i, cell in enumerate(header.cells) if _is(cell, pattern)]


def _unmarked(cell: str) -> str:
    """Without Brightspace's #, and with the apostrophe that a keyboard types."""
    return cell.removeprefix("#").replace("’", "'")


def _bare(rows: list[Row], column: str | None) -> tuple[list[str], list[str]]:
    """The ids of a list with one on each line, and no heading."""
    if not rows:
        return [], []
    fullest = max(rows, key=lambda row: len(row.filled))
    if column or len(fullest.filled) > 1:
        called = repr(column) if column else "id, username or email"
        raise _which(fullest, f"no column is called {called}.")
    first, *rest = (row.filled[0] for row in rows)
    unlike_the_rest = first.isalpha() and first[0].isupper() and rest
    if _is(first, _OTHER_LABEL) or (unlike_the_rest and all(re.search(r"[\d@]", x) for x in rest)):
        raise _which(fullest, f"{first!r} may be a heading.")
    marked = [row for row in rows if row.filled[0].startswith("#")]
    if 0 < len(marked) < len(rows):
        raise RosterError(f"line {marked[0].line} starts with #. Delete the line, or its #.")
    ids = [_id(_unmarked(row.filled[0]), row.line) for row in rows]
    return ids, [f"The list has no heading that is known, so {first!r} is taken for a student."]


def _is_id(cell: str) -> bool:
    return bool(ID.fullmatch(cell)) and not _is(cell, *_LABELS)


def _id(cell: str, line: int) -> str:
    if _is(cell, *_LABELS):
        raise RosterError(f"{cell!r}, on line {line}, looks like a label. Delete that line.")
    if not ID.fullmatch(cell):
        raise RosterError(
            f"{cell!r}, on line {line}, is not an id. {ID_RULE} "
            'If the ids are elsewhere, name their heading with COLUMN="...".'
        )
    return cell
