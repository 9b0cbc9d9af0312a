"""Claims and marks as systems write them."""

import pytest

from faithlab.auditing.claims.marks import Unreadable, read_claims

STYLES = {
    "[2]": {1},
    "[1][3]": {0, 2},
    "[1] [3]": {0, 2},
    "[1], [3]": {0, 2},
    "[1, 3]": {0, 2},
    "[1,1]": {0},
    "[1-3]": {0, 1, 2},
    "[1, 3–4]": {0, 2, 3},
    "[doc2]": {1},
    "[doc1, doc4]": {0, 3},
    "[Source 2]": {1},
    "[^2][^3]": {1, 2},
    "【1】【2】": {0, 1},
    "[[2]](https://example.org/a.b)": {1},
    "([1], [2])": {0, 1},
}


@pytest.mark.parametrize("place", ["{} {}.", "{}{}.", "{}. {}", "{}.{}"])
@pytest.mark.parametrize("mark", STYLES)
def test_every_style_before_or_after_the_stop(mark, place):
    texts = ["Ada rows", "it has vitamin C", "3 cost 2.50"]
    answer = " ".join(place.format(text, mark) for text in texts)
    assert read_claims(answer, 4) == [(f"{text}.", STYLES[mark]) for text in texts]


@pytest.mark.parametrize(
    ("answer", "claims"),
    [
        ("It is B. It fits [1].", {"It is B.": [], "It fits.": [0]}),
        ("Ada rows. Bo sails [1]", {"Ada rows.": [], "Bo sails": [0]}),
        (
            "Dr. J. Oda left at 5 p.m. for St. Ives [1].",
            {"Dr. J. Oda left at 5 p.m. for St. Ives.": [0]},
        ),
        ("The U.S. [1] and Peru [2] agree.", {"The U.S. and Peru agree.": [0, 1]}),
        (
            "Acme Inc. won. So did Bo Ltd. It rained.",
            {"Acme Inc. won.": [], "So did Bo Ltd.": [], "It rained.": []},
        ),
        ('Ada said "go." [1] Bo went! [2]', {'Ada said "go."': [0], "Bo went!": [1]}),
        (
            "# Facts\nHere they are:\n1. Ada rows [1]\n- Bo [sic]\n[2]",
            {"Ada rows": [0], "Bo [sic]": [1]},
        ),
        ("Ada rows on\r\nthe lake [1].", {"Ada rows on the lake.": [0]}),
        ("Ada rows.[^1]\n\n[^1]: The club's list.", {"Ada rows.": [0]}),
        ("Ada rows [1].\n\n**Sources:**\n[1] A list\n[2] A map", {"Ada rows.": [0]}),
        ("[1] Ada rows.\n[2] Bo sails.", {"Ada rows.": [0], "Bo sails.": [1]}),
        ("阿达划船【1】。波航行。【2】", {"阿达划船。": [0], "波航行。": [1]}),
    ],
)
def test_sentences_lists_and_footnotes(answer, claims):
    assert {text: sorted(cited) for text, cited in read_claims(answer, 2)} == claims


@pytest.mark.parametrize(
    ("answer", "reason"),
    [
        ("Ada rows [3].", r"cites \[3\], and its passages count from 1 to 2"),
        ("Ada rows [0].", "count from 1"),
        ("Ada rows [2-1].", "count from 1"),
        ("Ada rows [1-99999999999999].", "count from 1"),
        ("Ada rows 【4:0†source】.", "not of a known style"),
        ("Ada rows [^note].", "not of a known style"),
        ("[1] Ada rows. [2] Bo sails.", "before them or after them"),
        ("Ada rows. Bo sails.\nSources: [1], [2]", "belong to no one claim"),
        ("[1]", "no claim comes before"),
        ("...", "makes no claim"),
    ],
)
def test_what_cannot_be_read_is_not_guessed(answer, reason):
    with pytest.raises(Unreadable, match=reason):
        read_claims(answer, 2)
