"""The checks of the coding exercises, on attempts written as a reader might write them."""

from itertools import combinations, permutations, product

import nbformat
import numpy as np
import pytest
from contents import CORE_PATH, ROOT
from lab_notebook import from_source

from faithlab.lessons.exercises import check_comprehensiveness, check_floor, check_sufficiency

METRICS = {check_comprehensiveness: "~r", check_sufficiency: "r"}
METRIC = """
def attempt(predict, x, r, baseline):
    keep = {keep}
    p, q = predict(x), predict(np.where(keep, x, {fill}))
    before, after = {read}
    return {result}
"""
#: For each step of the calculation: the right code, then wrong code and the words that name it.
STEPS = {
    "keep": {"KEEP": None, "~KEEP": "mask is inverted"},
    "fill": {"baseline": None, "0": "erase to 0"},
    "read": {
        "p.max(), q[p.argmax()]": None,
        "p.max(), q.max()": "class again after erasing",
        "p[q.argmax()], q.max()": "class on the erased input",
        "p[1], q[1]": "always read the same class",
    },
    "result": {
        "before - after": None,
        "after - before": "sign is wrong",
        "abs(before - after)": "absolute value",
        "max(0, before - after)": "negative results into 0",
        "after": "confidence that is left",
    },
}
NAMES = [name for step in STEPS.values() for name in step.values() if name]


@pytest.fixture
def said(capsys):
    def said_(check, attempt):
        check(attempt)
        return " ".join(capsys.readouterr().out.split())

    return said_


def written(check, **code):
    right = {step: next(iter(ways)) for step, ways in STEPS.items()}
    scope = {"np": np}
    exec(METRIC.format(**right | code).replace("KEEP", METRICS[check]), scope)
    return scope["attempt"]


@pytest.mark.parametrize("check", METRICS)
def test_every_mixture_of_mistakes_in_a_metric_is_named(said, check):
    for ways in product(*STEPS.values()):
        code = dict(zip(STEPS, ways, strict=True))
        if code["read"].startswith("p[q") and code["result"] == "after":
            continue  # The same function as with q.max().
        made = [name for step, way in code.items() if (name := STEPS[step][way])]
        words = said(check, written(check, **code))
        assert words.startswith("Not yet right." if made else "Correct."), code
        assert [name for name in NAMES if name in words] == made, code


@pytest.mark.parametrize("check", METRICS)
def test_an_unusual_mistake_gets_a_worked_case(said, check):
    words = said(check, written(check, result="after / before"))
    assert "none of the usual mistakes" in words and "predict(x) is [0." in words
    assert "Not yet right" in said(check, written(check, result="np.nan"))


def test_erasing_in_place_is_named(said):
    def attempt(predict, x, r, baseline):
        before = predict(x)
        x[r] = baseline
        return before.max() - predict(x)[before.argmax()]

    assert "changes an array that it was given" in said(check_comprehensiveness, attempt)


def masks(T, k):
    return [np.isin(range(T), cited) for cited in combinations(range(T), k)]


def draws(score, T, k, n):
    rng = np.random.default_rng(0)
    return np.mean([score(rng.permutation(T) < k) for _ in range(n)])


@pytest.mark.parametrize(
    ("attempt", "words"),
    [
        (lambda s, T, k: np.mean([s(r) for r in masks(T, k)]), "Correct."),
        (lambda s, T, k: np.mean([s([t < k for t in p]) for p in permutations(range(T))]), "Corr"),
        (lambda s, T, k: draws(s, T, k, 1), "That is one draw"),
        (lambda s, T, k: draws(s, T, k, 3), "only estimates the floor"),
        (lambda s, T, k: draws(s, T, k, 1000), "only estimates the floor"),
        (lambda s, T, k: np.mean([s(~r) for r in masks(T, k)]), "mask is inverted"),
        (lambda s, T, k: sum(map(s, masks(T, k))), "add the scores up"),
        (lambda s, T, k: max(map(s, masks(T, k))), "highest score"),
        (lambda s, T, k: min(map(s, masks(T, k))), "lowest score"),
        (lambda s, T, k: np.mean([abs(s(r)) for r in masks(T, k)]), "absolute values"),
        (lambda s, T, k: -np.mean([s(r) for r in masks(T, k)]), "sign is wrong"),
        (lambda s, T, k: k / T * sum(map(s, masks(T, 1))), "importances do not add"),
        (lambda s, T, k: np.mean([s(r) for r in masks(T, 2)]), "size 2. Every one should have k"),
        (lambda s, T, k: np.mean([s(c) for c in combinations(range(T), k)]), "You gave it [0, 1]"),
        (lambda s, T, k: sum(map(s, masks(T, k))) / 28, "none of the usual mistakes"),
        (lambda s, T, k: 0, "none of the usual mistakes"),
    ],
)
def test_a_mistake_in_the_floor_is_named(said, attempt, words):
    assert words in said(check_floor, attempt)


@pytest.mark.parametrize("check", [*METRICS, check_floor])
def test_what_is_not_an_answer(said, check):
    def unwritten(*_):
        raise NotImplementedError

    for attempt in (lambda *_: None, lambda *_: ..., unwritten):
        assert said(check, attempt).startswith("Not attempted yet.")
    assert "sequence of length 3" in said(check, lambda *_: np.ones(3))
    assert "sequence of length 2" in said(check, lambda *_: (0.1, np.ones(2)))
    assert "of type str" in said(check, lambda *_: "0.1")
    with pytest.raises(TypeError, match="without calling it"):
        check(0.25)
    with pytest.raises(ZeroDivisionError):
        check(lambda *_: 1 / 0)


@pytest.mark.parametrize("check", [*METRICS, check_floor])
def test_a_page_has_the_stub_and_a_solution_that_passes(check):
    call, found = f"\n{check.__name__}(", []
    for page in CORE_PATH:
        cells = nbformat.read(ROOT / f"{page}.ipynb", as_version=4).cells
        sources = [cell.source for cell in from_source(ROOT / f"{page}.md").cells]
        for cell in cells:
            if cell.cell_type == "code" and call in cell.source:
                assert cell.source in sources, "run make refresh"
                found.append((cell.metadata.tags[0], cell.outputs[-1].text.split(".")[0]))
    assert found == [("attempt", "Not attempted yet"), ("solution", "Correct")]
