"""The checks of "Build the instrument", on steps written as a reader might write them."""

import math
import random
from itertools import combinations, permutations, product
from textwrap import indent

import numpy as np
import pytest
from scipy import stats

from faithlab import reference
from faithlab.lessons.exercises import Instrument, check_step
from faithlab.lessons.exercises.steps import STEPS

ARGUMENTS = {
    "erase": "x, keep, baseline",
    "comprehensiveness": "predict, x, r, baseline",
    "sufficiency": "predict, x, r, baseline",
    "occlusion": "predict, x, baseline",
    "top_k": "v, k",
    "rationales": "T, k",
    "floor": "score, T, k",
    "ceiling": "score, T, k, higher",
    "aopc": "score, v, sizes",
    "interval": "v",
    "p_value": "own, rivals, trials=999, seed=0",
    "verdict": "own, rivals, higher",
}
P_VALUE = """
rng, count = {rng}, 0
up = {up}
for _ in range({trials}):
    total = {total}
    count += {far}
return {p}
"""
VERDICT = """
leads = {leads}
differing = {differing}
if {equal}:
    return "equal"
low, high = {interval}
if {few} or {holds} or {p} > {level}:
    return "cannot tell"
return "better" if {good} else "worse"
"""


def p_value(**changes):
    right = {
        "rng": "random.Random(seed)",
        "up": "own.sum() > rivals.mean(axis=1).sum()",
        "trials": "trials",
        "total": "sum(rng.choice([a, *b]) for a, b in zip(own, rivals))",
        "far": "total >= own.sum() - 1e-12 if up else total <= own.sum() + 1e-12",
        "p": "min(1, 2 * (count + 1) / (trials + 1))",
    }
    return P_VALUE.format(**right | changes)


def picking(pool, rng="rng"):
    return p_value(total=f"sum({rng}.choice({pool}) for a, b in zip(own, rivals))")


def verdict(**changes):
    right = {
        "leads": "own - rivals.mean(axis=1)",
        "differing": "np.count_nonzero(abs(leads) > 1e-12)",
        "equal": "differing == 0 and len(own) >= 6",
        "interval": "interval(leads)",
        "few": "differing < 6",
        "holds": "low <= 0 <= high",
        "p": "p_value(own, rivals)",
        "level": "0.05",
        "good": "(leads.mean() > 0) == higher",
    }
    return VERDICT.format(**right | changes)


def around(reach):
    return f"n = len(v)\nreturn v.mean() - {reach}, v.mean() + {reach}"


def each_part(mask, metric="comprehensiveness", baseline="baseline"):
    return f"np.array([{metric}(predict, x, {mask}, {baseline}) for t in range(len(x))])"


ALONE = "np.arange(len(x)) == t"
EVERY = "[score(r) for r in rationales(T, k)]"
CURVE = "np.array([score(top_k(v, k)) for k in sizes])"
RIGHT = {
    "erase": [
        "np.where(keep, x, baseline)",
        "[a if b else baseline for a, b in zip(x, keep)]",
        "tuple(x * keep + baseline * (1 - keep))",
        "y = x.copy()\ny[~keep] = baseline\nreturn y",
        "np.where(keep, x, baseline).astype(np.float32)",
    ],
    "comprehensiveness": [
        "p = predict(x)\nreturn max(p) - predict(erase(x, ~r, baseline))[np.argmax(p)]",
        "(predict(x) - predict(erase(x, [not c for c in r], baseline)))[predict(x).argmax()]",
        "(predict(x) - predict(erase(x, 1 - r, baseline)))[predict(x).argmax()].item()",
    ],
    "sufficiency": [
        "comprehensiveness(predict, x, ~r, baseline)",
        "(predict(x) - predict(erase(x, r, baseline)))[predict(x).argmax()]",
    ],
    "occlusion": [
        each_part(ALONE),
        each_part("np.arange(len(x)) != t", "sufficiency"),
        "[comprehensiveness(predict, x, r, baseline) for r in np.eye(len(x))]",
        "tuple(comprehensiveness(predict, x, list(r), baseline) for r in np.eye(len(x)) > 0)",
    ],
    "top_k": [
        "np.isin(range(len(v)), np.argsort(v)[-k:])",
        "np.argsort(np.argsort(-v)) < k",
        "r = np.zeros(len(v))\nr[np.argpartition(v, -k)[-k:]] = 1\nreturn r",
        "[t in sorted(range(len(v)), key=v.__getitem__, reverse=True)[:k] for t in range(len(v))]",
        "np.argsort(np.lexsort((np.random.default_rng().random(len(v)), -v))) < k",
    ],
    "rationales": [
        "[np.isin(range(T), c) for c in combinations(range(T), k)]",
        "np.array([m for m in product([False, True], repeat=T) if sum(m) == k])",
        "(m for m in product([0, 1], repeat=T) if sum(m) == k)",
        "set(permutations([t < k for t in range(T)]))",
    ],
    "floor": [f"np.mean({EVERY})", f"math.fsum({EVERY}) / math.comb(T, k)"],
    "ceiling": [
        f"(max if higher else min)({EVERY})",
        f"sorted({EVERY})[-1 if higher else 0]",
        f"s = 1 if higher else -1\nreturn s * np.max(s * np.array({EVERY}))",
    ],
    "aopc": [f"{CURVE}.mean()", "sum(score(v >= np.sort(v)[-k]) for k in sizes) / len(sizes)"],
    "interval": [
        around("t_factor(n) * v.std(ddof=1) / n**0.5"),
        around("t_factor(n) * v.std() / math.sqrt(n - 1)"),
        "v.mean() + np.array([-1, 1]) * t_factor(len(v)) * stats.sem(v)",
        "stats.ttest_1samp(v, 0).confidence_interval()",
    ],
    "p_value": [
        p_value(),
        p_value(rng="random"),
        p_value(rng="np.random.default_rng(seed)"),
        picking("np.append(b, a)"),
        p_value(p="np.clip((2 * count + 2) / (trials + 1), 0, 1)"),
        # Both sides at once, as scipy does it.
        "pools = np.column_stack([own, rivals])\n"
        "picks = np.random.default_rng().integers(pools.shape[1], size=(trials, len(own)))\n"
        "totals = pools[range(len(own)), picks].sum(axis=1)\n"
        "gaps = (totals - own.sum()).round(12)\n"
        "count = min((gaps >= 0).sum(), (gaps <= 0).sum())\n"
        "return min(1, 2 * (count + 1) / (trials + 1))",
    ],
    "verdict": [
        verdict(),
        verdict(differing="np.sum(~np.isclose(leads, 0, atol=1e-12))", good="(low > 0) == higher"),
        verdict(holds="not (low > 0 or high < 0)", p="p_value(own, rivals, 2000, seed=7)"),
    ],
}
WRONG = {
    "erase": {
        "np.where(keep, baseline, x)": "mask is inverted",
        "x * keep": "erase to 0",
        "x * ~keep": "inverted. A part stays where `keep` is true. You erase to 0",
        "x[keep]": "all the parts",
        "x": "Nothing is erased",
        "x[~keep] = baseline\nreturn x": "Use a copy",
        "x + baseline * ~keep": "none of the usual mistakes",
        "0.5": "of type float",
        "['a'] * len(x)": "Yours gave ['a'",
    },
    "comprehensiveness": {
        "max(predict(x)) - max(predict(erase(x, ~r, baseline)))": "class again",
        "(predict(x) - predict(erase(x, r, baseline)))[predict(x).argmax()]": "mask is inverted",
    },
    "sufficiency": {
        "comprehensiveness(predict, x, r, baseline)": "mask is inverted",
        "1 - comprehensiveness(predict, x, r, baseline)": "do not add up to 1",
        "round(comprehensiveness(predict, x, ~r, baseline), 3)": "You round",
        "2 * comprehensiveness(predict, x, ~r, baseline)": "none of the usual mistakes",
    },
    "occlusion": {
        each_part("np.arange(len(x)) != t"): "erases one part, and keeps the rest",
        each_part(ALONE, baseline="0"): "erase to 0",
        each_part("np.arange(len(x)) <= t"): "stays erased",
        f"abs({each_part(ALONE)})": "absolute value",
        f"-{each_part(ALONE)}": "sign is wrong",
        f"sorted({each_part(ALONE)}, reverse=True)": "You sort",
        f"np.argsort(-{each_part(ALONE)})": "You return a ranking",
        f"{each_part(ALONE)}[:-1]": "one importance for each part",
    },
    "top_k": {
        "np.isin(range(len(v)), np.argsort(v)[:k])": "least important",
        "np.isin(range(len(v)), np.argsort(-abs(v))[:k])": "absolute value",
        "np.argsort(-v) < k": "argsort says",
        "np.argsort(np.argsort(-v)) <= k": "one part too many",
        "np.argsort(np.argsort(-v)) >= k": "inverted",
        "v > np.sort(v)[-k]": "one part too few",
        "(np.argsort(np.argsort(-v)) < k) & (v > 0)": "not positive",
        "v >= np.sort(v)[-k]": "When parts tie",
        "np.argsort(-v)[:k]": "Return a mask",
        "np.argsort(-v)": "Return a mask",
        "v.sort()\nreturn v >= v[-k]": "Use a copy",
    },
    "rationales": {
        "list(combinations(range(T), k))": "each with one boolean for each part",
        "[np.isin(range(T), c) for c in permutations(range(T), k)]": "more than once",
        "[~np.isin(range(T), c) for c in combinations(range(T), k)]": "inverted",
        "[np.isin(range(T), c) for c in combinations(range(T), 2)]": "cites 2 parts",
        "[np.roll(np.arange(T) < k, t) for t in range(T)]": "you list only 5",
        "[np.arange(T) < k] * math.comb(T, k)": "All your masks are the same",
        "np.arange(T) < k": "a list of masks",
        "[]": "you list only 0",
        "math.comb(T, k)": "of type int",
    },
    "floor": {f"min({EVERY})": "lowest score", "score(range(k))": "positions into a mask"},
    "ceiling": {
        f"max({EVERY})": "always take the highest",
        f"min({EVERY})": "always take the lowest",
        f"(min if higher else max)({EVERY})": "worst score",
        f"(max if higher else min)([0, *{EVERY}])": "starts from 0",
        f"(max if higher else min)(np.abs({EVERY}))": "absolute values",
        f"max((1 if higher else -1) * np.array({EVERY}))": "turn the result back",
        "floor(score, T, k)": "which is the floor",
        "v = np.array([score(r) for r in rationales(T, 1)])\n"
        "return score(top_k(v if higher else -v, k))": "best alone",
        "max(rationales(T, k), key=score)": "Return one number",
    },
    "aopc": {
        f"{CURVE}.sum()": "add the scores up",
        f"np.trapezoid({CURVE}, sizes)": "trapezoids",
        f"{CURVE}.sum() / len(v)": "number of sizes",
        f"{CURVE}[-1]": "only the last",
        f"sizes = set(sizes)\nreturn {CURVE}.mean()": "listed twice",
        f"sizes = range(1, len(v) + 1)\nreturn {CURVE}.mean()": "every size",
        f"sizes = range(1, len(sizes) + 1)\nreturn {CURVE}.mean()": "the list itself",
        f"v = -v\nreturn {CURVE}.mean()": "least important",
        f"v = abs(v)\nreturn {CURVE}.mean()": "none of the usual mistakes",
    },
    "interval": {
        around("t_factor(n) * v.std() / n**0.5"): "ddof=1",
        around("2 * v.std(ddof=1) / n**0.5"): "You use 2 for q",
        around("1.96 * v.std() / n**0.5"): "n is small. Your variance divides by n",
        around("t_factor(n - 1) * v.std(ddof=1) / n**0.5"): "subtracts the 1 itself",
        around("t_factor(n) * v.std(ddof=1)"): "do not divide",
        around("t_factor(n) * v.std(ddof=1) / n"): "Divide it by the square root",
        around("t_factor(n) * v.var(ddof=1) / n**0.5"): "You use the variance",
        around("-t_factor(n) * v.std(ddof=1) / n**0.5"): "wrong way round",
        "np.percentile(v, [2.5, 97.5])": "none of the usual mistakes",
        "v.std()": "the two ends",
    },
    "p_value": {
        p_value(p="min(1, 2 * count / trials)"): "Your p can be 0",
        p_value(p="min(1, 2 * (count + 1) / trials)"): "1 to the trials",
        p_value(p="(count + 1) / (trials + 1)"): "Double the share",
        p_value(p="2 * (count + 1) / (trials + 1)"): "cannot exceed 1",
        p_value(trials="999", p="min(1, 2 * (count + 1) / 1000)"): "always run 999",
        p_value(up="True"): "only upwards",
        p_value(up="own.sum() < rivals.sum()"): "your p is large",
        p_value(far="total > own.sum() if up else total < own.sum()"): "A tie counts",
        p_value(far="total >= own.sum() if up else total <= own.sum()"): "within 1e-12",
        p_value(far="total >= own.sum() - 1e-12 if up else total <= own.sum()"): "within 1e-12",
        p_value(total="rng.choice([own, *rivals.T]).sum()"): "fresh pick for each example",
        p_value(up="own.sum() > rivals.sum()"): "none of the usual mistakes",
        p_value(up="own.sum() > 0"): "none of the usual mistakes",
        picking("b"): "only among the rivals",
        picking("[a, b[0]]"): "only the first rival",
        picking("[a, b.mean()]"): "rivals' mean",
        picking("[a, rng.choice(b)]"): "half of the time",
        picking("[a] + b"): "adds and does not join",
        picking("[*own, *rivals.flat]"): "from its own pool",
        p_value().replace("    total =", "    rng = random.Random(seed)\n    total ="): "all alike",
    },
    "verdict": {
        verdict(good="leads.mean() > 0"): "lower is better",
        verdict(good="higher"): "lower than its rivals'",
        verdict(interval="np.subtract(interval(own), rivals.mean())"): "example by example",
        verdict(leads="own - rivals[:, 0]"): "mean of that example's rivals",
        verdict(leads="own - rivals.max(axis=1)"): "mean of that example's rivals",
        verdict(few="differing <= 6"): "six are enough",
        verdict(few="len(own) < 6"): "Only five of the seven",
        verdict(few="False"): "Only five of the seven",
        verdict(holds="False"): "holds 0",
        verdict(p="0"): "p is above 0.05",
        verdict(p="p_value(own, rivals.mean(axis=1, keepdims=True))"): "p is above 0.05",
        verdict(level="0.5"): "p is above 0.05",
        verdict(level="0.005"): "0.05 is small enough",
        verdict(equal="differing == 0"): "only five examples",
        verdict(equal="abs(leads.mean()) < 1e-12"): "cancel out",
        verdict(equal="False"): "match on all of six",
        verdict(differing="np.count_nonzero(leads)"): "rounding error",
        verdict(differing="np.sum(leads > 1e-12)"): 'the verdict is "worse"',
        "'Better'": "Return one of",
    },
}


def notebook(**bodies):
    """A reader's names: the book's steps, and their own in place of some."""
    scope = {name: getattr(reference, name) for name in [*STEPS, "t_factor"]}
    scope |= {"np": np, "math": math, "random": random, "stats": stats}
    scope |= {f.__name__: f for f in (combinations, permutations, product)}
    for name, body in bodies.items():
        code = body if "return" in body else f"return {body}"
        exec(f"def {name}({ARGUMENTS.get(name, '*a')}):\n{indent(code, '    ')}", scope)
    return scope


@pytest.fixture
def said(capsys):
    def said_(name, scope):
        check_step(list(STEPS).index(name) + 1, scope[name])
        return " ".join(capsys.readouterr().out.split())

    return said_


@pytest.mark.parametrize("name", STEPS)
def test_a_right_step_is_right_however_it_is_written(said, name):
    for body in RIGHT[name]:
        assert said(name, notebook(**{name: body})).startswith("Correct. You"), body
    assert said(name, notebook()) == "Correct. You have taken the book's step."
    assert said(name, notebook(**{name: "..."})).startswith("Not attempted yet.")


@pytest.mark.parametrize("name", STEPS)
def test_a_mistake_is_named(said, name):
    for body, words in WRONG[name].items():
        reply = said(name, notebook(**{name: body}))
        assert reply.startswith("Not yet right.") and words in reply, body


def test_a_fault_in_an_earlier_step_is_laid_at_that_step(said):
    right = {name: RIGHT[name][0] for name in ("comprehensiveness", "sufficiency")}
    faults = {"...": "is not written yet", "x * keep": "does not pass", "1 / 0": "does not pass"}
    for body, words in faults.items():
        scope = notebook(erase=body, **right)
        assert f"needs `erase` from step 1, which {words}" in said("sufficiency", scope)
    del scope["erase"]
    assert "step 1, which is not defined" in said("sufficiency", scope)
    through_helper = notebook(rationales="...", every="rationales(*a)", floor="every(T, k)")
    assert "`rationales` from step 6" in said("floor", through_helper)


def test_two_mistakes_do_not_cancel(said):
    inverted = "(predict(x) - predict(erase(x, r, baseline)))[predict(x).argmax()]"
    scope = notebook(erase="np.where(keep, baseline, x)", comprehensiveness=inverted)
    assert "`erase` from step 1" in said("comprehensiveness", scope)


def test_an_earlier_step_that_is_not_used_does_not_matter(said):
    own = f"math.floor(1)\nreturn (max if higher else min)({EVERY})"
    assert said("ceiling", notebook(floor="...", ceiling=own)).startswith("Correct.")


def test_a_list_handed_to_an_earlier_step_keeps_its_traceback_and_gets_advice(said):
    scope = notebook(
        comprehensiveness=RIGHT["comprehensiveness"][0], occlusion=RIGHT["occlusion"][3]
    )
    with pytest.raises(TypeError, match="wrap it in np"):
        said("occlusion", scope)


def test_the_instrument_uses_only_steps_that_pass_and_says_whose_each_is():
    scope = notebook(
        erase="...",
        comprehensiveness=RIGHT["comprehensiveness"][0],
        top_k=RIGHT["top_k"][0],
        floor="0",
        interval="1 / 0",
    )
    mine = Instrument(*(scope[name] for name in STEPS))
    assert [name for name in STEPS if getattr(mine, name) is not getattr(reference, name)] == [
        "top_k"
    ]
    assert [": ".join(mine.table().rows[i]) for i in (0, 1, 2, 4, 6, 9)] == [
        "1. erase: the book's (yours is not written yet)",
        "2. comprehensiveness: the book's (yours waits for step 1)",
        "3. sufficiency: the book's (you took it)",
        "5. top_k: yours",
        "7. floor: the book's (yours does not pass its check yet)",
        "10. interval: the book's (yours does not pass its check yet)",
    ]
    assert mine.credit == "Steps that are your own: 1 of 12."
    with pytest.raises(TypeError, match="12 functions"):
        Instrument(reference.erase)
