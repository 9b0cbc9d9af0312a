"""Read the three public data sets. They are not part of the project: pass their folder."""

from __future__ import annotations

import csv
import re
from pathlib import Path

SST2, XNLI = "sst2_dev.tsv", "xnli_test_sample.tsv"
HANSARD_PAIRS, HANSARD_LINKS = "enfr.src-tgt", "enfr.gold"
NLI_LABELS = ("entailment", "neutral", "contradiction")

Links = set[tuple[int, int]]


class DataError(ValueError):
    """A data file is missing or is not in the documented form."""


def _lines(path: Path) -> list[str]:
    try:
        text = path.read_text(encoding="utf-8-sig")
    except OSError as error:
        raise DataError(f"cannot read {path}: {error.strerror}") from error
    except UnicodeDecodeError as error:
        raise DataError(f"{path} is not UTF-8; save it in that encoding") from error
    return text.removesuffix("\n").split("\n")


def _table(path: Path, columns: list[str], labels: tuple[str, ...]) -> list[dict[str, str]]:
    # These files use no quoting, and their sentences hold quotation marks.
    cells = csv.reader(_lines(path), delimiter="\t", quoting=csv.QUOTE_NONE)
    rows = [(n, [c.strip() for c in row]) for n, row in enumerate(cells, 1) if "".join(row).strip()]
    header = [name.lower() for name in rows[0][1]] if rows else []
    if any(header.count(name) != 1 for name in columns):
        raise DataError(
            f"{path}: the first line must name the columns {', '.join(columns)} once each, "
            f"unquoted and separated by tabs; found {header}"
        )
    table = []
    for number, row in rows[1:]:
        if len(row) != len(header):
            raise DataError(f"{path}, line {number}: {len(row)} fields under {len(header)} names")
        entry = {name: row[header.index(name)] for name in columns}
        if empty := [name for name in columns if not entry[name]]:
            raise DataError(f"{path}, line {number}: {empty[0]} is empty")
        if entry["label"] not in labels:
            raise DataError(f"{path}, line {number}: label {entry['label']!r} is not in {labels}")
        table.append(entry)
    return table


def read_sst2(folder: Path) -> list[tuple[str, int]]:
    """Each sentence with its label; 1 is positive."""
    rows = _table(folder / SST2, ["sentence", "label"], ("0", "1"))
    return [(row["sentence"], int(row["label"])) for row in rows]


def read_xnli(folder: Path, languages: list[str]) -> list[dict[str, list[str]]]:
    """For each item, a dict from a language to its premise, hypothesis and label."""
    path, columns = folder / XNLI, ["id", "language", "premise", "hypothesis", "label"]
    items: dict[str, dict[str, list[str]]] = {}
    for row in _table(path, columns, NLI_LABELS):
        item = items.setdefault(row["id"], {})
        if row["language"] in item:
            raise DataError(f"{path}: item {row['id']} has two rows in {row['language']}")
        item[row["language"]] = [row[name] for name in columns[2:]]
    for name, item in items.items():
        if missing := [language for language in languages if language not in item]:
            raise DataError(f"{path}: item {name} has no row in {', '.join(missing)}")
    return list(items.values())


def read_hansard(folder: Path) -> list[tuple[list[str], list[str], Links, Links]]:
    """Each pair's English and French words, sure links and possible links, counted from 0."""
    pairs, gold = _lines(folder / HANSARD_PAIRS), _lines(folder / HANSARD_LINKS)
    if len(pairs) != len(gold):
        raise DataError(
            f"{HANSARD_PAIRS} has {len(pairs)} lines but {HANSARD_LINKS} has {len(gold)}"
        )
    rows = []
    for number, (pair, links) in enumerate(zip(pairs, gold, strict=True), 1):
        sides = [side.split() for side in pair.split("|||")]
        if len(sides) != 2 or not all(sides):
            raise DataError(f"{HANSARD_PAIRS}, line {number}: expected 'source ||| target'")
        source, target = sides
        found: dict[str, Links] = {"-": set(), "p": set()}
        for link in links.split():
            ends = re.fullmatch(r"(\d+)([-p])(\d+)", link)
            if not (ends and 0 < int(ends[1]) <= len(source) and 0 < int(ends[3]) <= len(target)):
                raise DataError(
                    f"{HANSARD_LINKS}, line {number}: {link!r} is not i-j or ipj, counted from 1, "
                    f"for {len(source)} and {len(target)} words"
                )
            found[ends[2]].add((int(ends[1]) - 1, int(ends[3]) - 1))
        rows.append((source, target, found["-"], found["-"] | found["p"]))
    return rows
