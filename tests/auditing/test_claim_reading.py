"""Claims and marks as systems write them."""

import json
import os
import random
import re
from pathlib import Path

import pytest

from faithlab.auditing.claims.marks import Unreadable, read_claims, said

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
    "(Source: [2])": {1},
    "[2](#cite-2)": {1},
    "[1](#a)[3](#c)": {0, 2},
    '[[2]](https://example.org/A_(b) "A list")': {1},
    "**[2]**": {1},
    "*[1][2]*": {0, 1},
    "<sup>[2]</sup>": {1},
    "<sup>[1](#a), [2](#b)</sup>": {0, 1},
    r"\[2\]": {1},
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
        ("Ada rows. Bo sails. Sources: [1], [2]", "belong to no one claim"),
        ("Ada rows [1].\nBo sails.\nSource: [2]", "belong to no one claim"),
        ("Ada rows. Bo sails.\n\n[1][2]", "belong to no one claim"),
        ("Ada rows.\n\n**Sources**\n- [1] A list\n- [2] A map", "only listed"),
        ("Ada rows.\n\nSources:\n1. [A list](https://a.org)", "only listed"),
        ("Ada rows.\n\n[1]: https://a.org", "only listed"),
        ("Ada rows.\n\n[1] A list\n[2] A map", "before them or after them"),
        ("<think>Perhaps Ada rows [1].", "thinking|makes no claim"),
        ("[1]", "no claim comes before"),
        ("...", "makes no claim"),
    ],
)
def test_what_cannot_be_read_is_not_guessed(answer, reason):
    with pytest.raises(Unreadable, match=reason):
        read_claims(answer, 2)


def reading(answer):
    """Its claims in order. Each must also be among what the answer says as a reply."""
    claims = read_claims(answer, 2)
    assert {text for text, _ in claims} <= set(said(answer))
    return [(text, sorted(cited)) for text, cited in claims]


@pytest.mark.parametrize(
    "layout",
    [
        "**The crew**\n{}",
        "**Who rows?**\n\n{}",
        "The crew\n===\n{}",
        "### 1. The crew\n> {}",
        "**In short:**\n• {}",
        "    {}",
        "{}\n---",
        "> " * 120 + "{}",
        "{}\n\nSources:\n1. A list\n2. A map.",
        "{}\n\n## References\n- [A list](https://a.org)\n- [A map](https://b.org) [2]",
        "{}\n\n**Sources**\n\n[1] Oda, J. (1820). A list.\n\n[2] https://b.org",
        "{}\n\nSources:\n| mark | name |\n|---|---|\n| [2] | A map |",
        "{}\n\n[1] A list.\n[2] A map.",
        "{}\n\n1. [A list](https://a.org)\n2. <https://b.org>",
        "{}\n\nSource: [A list](https://a.org)",
        "{}\n\nSources: [1] A list",
        "{} Source: [1]",
        "{}\n\n[1]: https://a.org\n[2]: A map",
        "{}\n\n参考文献：\n[1] 名单",
        "{}\n```python\nrow[0] = row[2]  # So. It is.\n```",
    ],
)
def test_layout_is_not_a_claim(layout):
    [(text, cited)] = reading(layout.format("Ada rows [1]."))
    assert (text.lstrip("> "), cited) == ("Ada rows.", [0])


@pytest.mark.parametrize(
    ("answer", "claims"),
    [
        (
            "| Name | Sport | Source |\n|--|--|--|\n| **Ada** | Rows. Daily | [1] |\n"
            "| Bo [2] | sails<br>swims | |\n| Cy | | |",
            [
                ("Name: Ada; Sport: Rows. Daily", [0]),
                ("Name: Bo; Sport: sails swims", [1]),
                ("Name: Cy", []),
            ],
        ),
        ("| Name | Age [2] |\n|--|--|\n| Ada | 30 | [1]", [("Name: Ada; Age: 30", [0, 1])]),
        ("Great question! Ada rows [1].", [("Great question!", []), ("Ada rows.", [0])]),
        ("**Ada rows.** [1] *Bo sails [2].*", [("Ada rows.", [0]), ("Bo sails.", [1])]),
        ("Ada won![1](#a) Bo lost.", [("Ada won!", [0]), ("Bo lost.", [])]),
        ("**Ada**", [("Ada", [])]),
        ("## Ada rows [1]\nBo sails.", [("Ada rows", [0]), ("Bo sails.", [])]),
        ("- **Ada:** rows at [the club](https://a.org) [1]", [("Ada: rows at the club", [0])]),
        ("<b>Ada</b> rows [1].", [("Ada rows.", [0])]),
        ("Sources:\n- Kale has iron [1].", [("Kale has iron.", [0])]),
        ("They say:\n[1]: Ada rows.\n[2]: Bo sails.", [("Ada rows.", [0]), ("Bo sails.", [1])]),
        ("Ada rows [1].\n[1] A list\n\nEnjoy!", [("Ada rows.", [0]), ("Enjoy!", [])]),
        ("Use `row[1]` or ``row[0]`` [2].", [("Use row[1] or row[0].", [1])]),
        ("Ada rows. `A. B()` stops [2].", [("Ada rows.", []), ("A. B() stops.", [1])]),
        ("Ada rows [1].\n[1] adds a map.", [("Ada rows.", [0]), ("adds a map.", [0])]),
        ("Ada [1][2].\n[2] Bo sails.", [("Ada.", [0, 1]), ("Bo sails.", [1])]),
        ("Sources:\n- Kale [1]\n\nIron helps [2].", [("Kale", [0]), ("Iron helps.", [1])]),
        ("Ada rows [1].\n[1] Bo sails [2].", [("Ada rows.", [0]), ("Bo sails.", [0, 1])]),
        ("The U.S. [1] Army won.", [("The U.S. Army won.", [0])]),
        ("Ada rows [1].\n```\nBo sails [2].", [("Ada rows.", [0]), ("Bo sails [2].", [])]),
        ("Use `row[1]`.", [("Use row[1].", [])]),
        ("Ada rows [1]. Run:\n~~~\nrow[0]\n~~~\n[2]", [("Ada rows.", [0]), ("row[0]", [1])]),
        ("Do so: 1. Mix it [1]. 2. Bake [2].", [("Do so: 1. Mix it.", [0]), ("2. Bake.", [1])]),
        ("**阿达：**划船[1]。波**航行**[2]！", [("阿达：划船。", [0]), ("波航行！", [1])]),
        (
            "彼は「行く。」と言った[1]。次です。",
            [("彼は「行く。」と言った。", [0]), ("次です。", [])],
        ),
        ("राम गया [1]। सीता आई। [2]", [("राम गया।", [0]), ("सीता आई।", [1])]),
    ],
)
def test_tables_dress_and_code(answer, claims):
    assert reading(answer) == claims


@pytest.mark.parametrize(
    "text",
    [
        "It opened on Mar. 3 in Askel",
        "It was Sen. Oda who won",
        "It holds 40 lbs. of wool",
        "Vol. 3 lists approx. 50 mills",
        '"Go!" said Ada',
        "It is 2 * 3 * 4",
        "It is 2*3*4 or x**2 + y**2",
        "Call a_b_c in __init__ with *args",
        "The <b> tag ends with </b>",
        "So x < y and y > z",
        "It costs $5 or $6 at AT&T",
        "It is ~5 to ~6 m<sup>2</sup> (1)",
        r"It is in C:\Users",
        ">5 mg is toxic",
        "-5 is the low",
        "#1 is Ada",
    ],
)
def test_a_sentence_is_kept_whole_and_as_written(text):
    assert reading(f"{text} [1]. Bo sails [2].") == [(f"{text}.", [0]), ("Bo sails.", [1])]


def test_thinking_is_not_the_answer():
    assert read_claims("<think>Perhaps Bo [9]?</think>Ada rows [1].", 2) == [("Ada rows.", {0})]


@pytest.mark.parametrize(
    ("reply", "sentences"),
    [
        ("**Ada rows**\nThe crew is:\n- Bo [9]", ["Ada rows", "The crew is:", "Bo"]),
        ("Ada rows【4:0†source】. Bo sails[^note].", ["Ada rows.", "Bo sails."]),
        ("It lies in [0, 1] as of [1999].", ["It lies in [0, 1] as of [1999]."]),
        ("Ada rows.\n\nSources:\n1. Bo sails", ["Ada rows."]),
        ("Sure.\n[1] Ada rows", ["Sure.", "Ada rows"]),
        ("```\nrow[1]\n```", ["row[1]"]),
        ("| Ada | rows |\n|--|--|", ["Ada; rows"]),
        ("42.", ["42."]),
        ("1.", ["1."]),
        ("1820. It opened then.", ["1820.", "It opened then."]),
        ("1. Ada\n\nShe rows.\n\n2. Bo", ["Ada", "She rows.", "Bo"]),
        ("https://a.org", ["https://a.org"]),
        ("It is at:\nhttps://a.org", ["It is at:", "https://a.org"]),
        ("Ada\ud800 rows.", ["Ada\ufffd rows."]),
        ("!" * 12_000, []),
        ("", []),
    ],
    ids=lambda given: ascii(given)[:40],
)
def test_what_a_reply_says(reply, sentences):
    assert said(reply) == sentences


def test_no_jumble_of_markdown_loses_a_cited_word():
    signs = [*'\n\n  .!。*_`|>-#:()[]<é阿"', "\n\n", "1. ", "\n|-|-|\n", "Bo", "\t"]
    rng = random.Random(0)
    for _ in range(1000):
        reply = "".join(rng.choices(signs, k=rng.randrange(15))) + " Ada rows"
        assert "Ada rows" in said(f"{reply} [1].")[-1], reply


def test_expertqa_is_split_as_its_authors_split_it():
    default = Path(__file__).resolve().parents[3] / "shared" / "data"
    path = Path(os.environ.get("FAITHLAB_DATA", default)) / "expertqa_sample.jsonl"
    if not path.is_file():
        pytest.skip("the public data is absent; set FAITHLAB_DATA to its folder")

    def letters(text):
        return re.sub(r"\[[\d, ]+\]|[\W\d_]", "", text)

    same = 0
    for row in map(json.loads, path.read_text(encoding="utf-8").splitlines()):
        claims = read_claims(row["answer"], 20)
        marks = re.findall(r"\d+", " ".join(re.findall(r"\[[\d, ]+\]", row["answer"])))
        assert {t + 1 for claim in claims for t in claim.cited} == set(map(int, marks))
        assert letters("".join(said(row["answer"]))) == letters(row["answer"])
        same += [letters(each.text) for each in claims] == list(map(letters, row["claims"]))
    assert same >= 61
