"""The marks by which an answer cites passages, such as [1], [1, 2], [doc3] or 【1】."""

import re

_NAME = r"(?i:\^|(?:doc|document|source|passage|ref)s?[ _:]*)?"
ITEM = rf"{_NAME}\d+(?: *[-–—] *{_NAME}\d+)?"
ITEMS = rf"{ITEM}(?: *[,;，、] *{ITEM})*+"
MARK = re.compile(rf"(?:\[\[?|【) *(?P<items>{ITEMS}) *(?:\]\]?|】)")


def first_mark(text: str, passages: int) -> str | None:
    """The first mark outside code whose numbers could name some of so many passages.

    >>> first_mark("`row[1]` is from [1999], says [2].", 3)
    '[2]'
    """
    for mark in MARK.finditer(re.sub("`[^`]+`", " ", text)):
        if all(int(n[:12]) <= passages for n in re.findall(r"\d+", mark["items"])):
            return str(mark[0])
    return None
