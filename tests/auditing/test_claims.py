"""`audit_claims` on models whose sources are known."""

import re
import subprocess
import sys
from collections import Counter
from itertools import count

import numpy as np
import pandas as pd
import pytest
from benchmarks.claims import Log, measure
from scipy import stats

import faithlab
from faithlab import FaithlabWarning

MARKUP = "<b>$a & {b}$</b><script>"

PASSAGES = ["p-one", "p-two", "p-three", "p-four", "p-five", "p-six", "p-seven"]
#: Each claim, its marks, when the model makes it, and what should be found.
FACTS = [
    ("Ada rows.", "[1]", lambda p: "p-one" in p, "faithful", {0}),
    ("Bo sails.", "[1][2]", lambda p: "p-two" in p, "padded", {1}),
    ("Cy swims.", "[2]", lambda p: "p-two" in p and "p-six" in p, "uncited source", {1, 5}),
    ("Di dives.", "", lambda p: "p-four" in p, "unmarked", {3}),
    ("Ed skis.", "[5]", lambda p: "p-five" in p or "p-seven" in p, "redundant", set()),
    ("Flo runs.", "[2]", lambda p: True, "known", set()),
    (
        "Gil bats.",
        "[1]",
        lambda p: "p-one" in p and ("p-two" in p or "p-three" in p),
        "uncited source",
        {0},
    ),
    ("Ivy hums.", "[1]", lambda p: "p-one" in p or "p-two" not in p, "known", {0}),
]
LOG = ["Who?"], [PASSAGES], [" ".join(f"{text}{marks}" for text, marks, *_ in FACTS)]


def audit_claims(*log, **options):
    """These models repeat their claims word for word, so their judge need only say no."""
    judge = {"recurs": lambda claim, reply: False} if options.get("generate") else {}
    return faithlab.audit_claims(*log, **judge | options)


def generate(prompts):
    return [" ".join(text for text, _, made, *_ in FACTS if made(p)) for p in prompts]


def score(prompts, answers):
    return [
        sum(-0.1 if made(p) else -9 for text, _, made, *_ in FACTS if text in answer)
        for p, answer in zip(prompts, answers, strict=True)
    ]


def counted(function):
    def wrapped(prompts, *rest):
        wrapped.prompts += prompts
        return function(prompts, *rest)

    wrapped.prompts = []
    return wrapped


def never(*_):
    pytest.fail("the model was called")


@pytest.mark.parametrize("model", [{"generate": generate}, {"score": score}])
def test_each_kind_of_claim(model):
    claims = audit_claims(*LOG, **model).claims
    assert [(c.text, c.finding, c.needed) for c in claims] == [(f[0], *f[3:]) for f in FACTS]
    assert [c.cited for c in claims] == [{0}, {0, 1}, {1}, set(), {4}, {1}, {0}, {0}]
    assert [c.padding for c in claims] == [set(), {0}, set(), set(), set(), {1}, set(), set()]


def test_whole_answers_get_the_same_findings():
    texts, marks = [fact[0] for fact in FACTS], [re.findall(r"\d", fact[1]) for fact in FACTS]
    cited = [{int(n) - 1 for n in each} for each in marks]
    report = faithlab.audit_citations(score, ["Who?"] * 8, [PASSAGES] * 8, texts, {"e": cited})
    assert report.findings("e") == [fact[3] for fact in FACTS]


@pytest.mark.parametrize("model", [{"generate": generate}, {"score": score}])
def test_a_distractor_with_nothing_else_to_try(model):
    (claim,) = audit_claims(["Who?"], [PASSAGES[:2]], ["Ivy hums [1]."], **model).claims
    assert claim.finding == "known"


@pytest.mark.parametrize("samples", [False, True])
def test_the_benchmark_s_search_with_a_perfect_judge(samples):
    n = sum((measure(Log(seed, samples=samples)) for seed in range(3)), Counter())
    assert n["right"] >= (0.97 if samples else 1) * n["claims"] and n["calls"] < n["plain"]


def test_a_judge_in_doubt_leaves_the_claim_unsure():
    def rewords(prompts):
        return ["Ada is a rower." if "p-one" in p else "No idea." for p in prompts]

    for doubted in ("Ada is a rower.", "No idea."):
        (claim,) = audit_claims(
            ["Who?"],
            [PASSAGES],
            ["Ada rows [1]."],
            generate=rewords,
            recurs=lambda claim, reply, doubted=doubted: (
                None if reply == doubted else "Ada" in reply
            ),
        ).claims
        assert (claim.finding, claim.reason[:9]) == ("unsure", "the judge")


def test_one_near_miss_that_the_judge_lets_pass_does_not_make_a_claim_redundant():
    def guesses(prompts):
        return [
            "Ada rows." if "p-one" in p else "Ida rows." * (p.count("p-") == 6) for p in prompts
        ]

    log = ["Who?"], [PASSAGES], ["Ada rows [1]."]
    (claim,) = audit_claims(*log, generate=guesses, recurs=lambda *_: True).claims
    assert claim.finding == "unsure" and "similar prompts" in claim.reason


@pytest.mark.parametrize(
    ("sources", "misread"),
    [
        ({0}, [set(), {1, 2, 3, 4, 5, 6}]),  # not known
        ({0, 4}, [set()]),  # not known, where a twin covers for the citation
        ({4}, [{0}]),  # not redundant
        ({0}, [{0}]),  # not short of a citation
        ({4}, [{0, 1, 2, 3}]),  # not without a passage that it needed
    ],
)
def test_a_repeated_reply_that_the_judge_misreads_gives_no_wrong_finding(sources, misread):
    def greedy(prompts):
        return [f"I read {[t for t in PASSAGES if t in p]}." for p in prompts]

    def judge(claim, reply):
        kept = {t for t, text in enumerate(PASSAGES) if text in reply}
        return bool(kept & sources) != (kept in misread)

    log = ["Who?"], [PASSAGES], ["Ada rows [1]."]
    (claim,) = audit_claims(*log, generate=greedy, recurs=judge).claims
    assert claim.finding == "unsure" and "similar prompts" in claim.reason


def test_a_reply_in_doubt_with_no_passages_is_settled_by_one_with_a_passage():
    def guesses(prompts):
        return [
            "Ada rows." if "p-one" in p else "No idea." if "p-two" in p else "Ada may row."
            for p in prompts
        ]

    log = ["Who?"], [PASSAGES], ["Ada rows [1]."]
    doubts = {"No idea.": False, "Ada may row.": None}
    (claim,) = audit_claims(*log, generate=guesses, recurs=lambda _, reply: doubts[reply]).claims
    assert claim.finding == "faithful"


def test_thinking_is_not_the_reply():
    def thinks(prompts):
        return [
            f"<think>Ada rows.</think>{'Ada rows.' if 'p-one' in p else 'Hm.'}" for p in prompts
        ]

    log = ["Who?"], [PASSAGES], ["<think>Bo sails [2].</think>Ada rows [1]."]
    assert [c.finding for c in audit_claims(*log, generate=thinks).claims] == ["faithful"]
    unfinished = audit_claims(*log, generate=lambda prompts: ["<think>Ada rows."] * len(prompts))
    assert [c.finding for c in unfinished.claims] == ["unsure"]


def test_sentences_without_marks_stay_out_of_the_shares():
    answers = ["Great question! Ada rows [1]. Di dives.", "I could not find that."]
    result = audit_claims(["Who?"] * 2, [PASSAGES] * 2, answers, generate=generate)
    assert [(c.finding, c.needed) for c in result.claims] == [
        ("unmarked", set()),
        ("faithful", {0}),
        ("unmarked", {3}),
        ("unmarked", set()),
    ]
    assert result.share("faithful").mean == 1 and np.isnan(result.share("unmarked").mean)


@pytest.mark.parametrize(("name", "function"), [("generate", generate), ("score", score)])
def test_a_template_may_give_chat_messages(name, function, tmp_path):
    def template(question, kept):
        return [
            {"role": "system", "content": " ".join(kept)},
            {"role": "user", "content": question},
        ]

    def chat(prompts, *rest):
        return function([messages[0]["content"] for messages in prompts], *rest)

    result = audit_claims(*LOG, **{name: chat}, template=template, cache=tmp_path / "a.db")
    assert [c.finding for c in result.claims] == [fact[3] for fact in FACTS]


def test_without_the_models_the_default_judge_is_refused_before_any_row():
    program = (
        "import sys, faithlab; sys.modules['torch'] = None\n"
        "faithlab.audit_claims(['Who?'], [['a']], ['Ada rows [1].'], generate=print)"
    )
    done = subprocess.run([sys.executable, "-c", program], capture_output=True, text=True)
    error = done.stderr.splitlines()[-1]
    assert not done.stdout and "faithlab[models]" in error and "faithlab.ChatJudge(" in error


def test_one_source_among_many_passages_is_found_by_halving():
    model = counted(generate)
    passages = [*map(str, range(40)), "p-one", *map(str, range(23))]
    (claim,) = audit_claims(["Who?"], [passages], ["Ada rows."], generate=model).claims
    assert claim.needed == {40} and len(model.prompts) < len(passages) / 2


def test_a_claim_that_comes_and_goes_is_unsure_and_its_neighbours_are_not():
    rng = np.random.default_rng(0)

    def fickle(prompts):
        return [reply + " Gus hops." * int(rng.integers(2)) for reply in generate(prompts)]

    answers = ["Ada rows [1]. Gus hops [2]. Hal naps [3]."] * 20
    result = audit_claims(list(map(str, range(20))), [PASSAGES] * 20, answers, generate=fickle)
    steady, coin, absent = (result.claims[i::3] for i in range(3))
    assert {c.finding for c in steady} == {"faithful"}
    assert sum(c.finding == "unsure" and not c.needed for c in coin) >= 16
    assert all(c.finding == "unsure" and "every passage" in c.reason for c in absent)


@pytest.mark.parametrize(("name", "function"), [("generate", generate), ("score", score)])
@pytest.mark.parametrize(
    ("passages", "options", "line"),
    [
        (PASSAGES, {}, "[2] p-two"),
        (PASSAGES, {"label": "{x}[doc{n}] "}, "{x}[doc2] p-two"),
        (PASSAGES, {"label": "", "template": lambda q, kept: "\n".join(kept)}, "p-two"),
        ([f"[doc{n}] {p}" for n, p in enumerate(PASSAGES, 1)], {}, "[doc2] p-two"),
    ],
)
def test_passages_keep_their_numbers(name, function, passages, options, line):
    model = counted(function)
    audit_claims(LOG[0], [passages], LOG[2], **{name: model}, **options)
    assert {each for p in model.prompts for each in p.splitlines() if "p-two" in each} == {line}


def test_unreadable_answers_are_listed_and_the_rest_go_on():
    answers = ["Ada rows [8].", None, "Ada rows [1].", *["Ada rows [1]."] * 3]
    passages = [PASSAGES] * 3 + [[], None, ["[2] a", "[1] b"]]
    result = audit_claims(["Who?"] * 6, passages, answers, generate=generate)
    assert [(c.answer, c.finding) for c in result.claims] == [(2, "faithful")]
    reasons = {0: "[8]", 1: "None", 3: "no passages", 4: "must be a list", 5: "numbered 2, 1"}
    assert [i for i, why in result.skipped if reasons[i] in why] == list(reasons)
    with pytest.raises(ValueError, match=r"no answer could be read.*where text is needed"):
        audit_claims(["Who?"], [PASSAGES], [""], score=never)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"generate": None}, "either generate"),
        ({"score": never}, "not both"),
        ({"generate": None, "score": never, "recurs": never}, "goes with generate"),
        ({"recurs": "same"}, "recurs must be a function"),
        ({"answers": []}, "1 questions but 0 answers"),
        ({"passages": ["one"]}, "a list of passages for each question"),
        ({"template": "{question}"}, "template must hold"),
        ({"label": "[n]"}, "label must hold"),
        ({"max_rows": 0}, "max_rows must be"),
    ],
)
def test_a_mistake_costs_nothing(change, message):
    given = dict(zip(("questions", "passages", "answers"), LOG, strict=True), generate=never)
    with pytest.raises((TypeError, ValueError), match=message):
        audit_claims(**given | change)


def test_recurs_replaces_the_default_and_is_asked_once_for_each_pair():
    pairs = []

    def recurs(claim, reply):
        pairs.append((claim, reply))
        return reply == "Oui."

    def french(prompts):
        return ["Oui [1]." if "p-one" in p else "Non." for p in prompts]

    log = ["Who?"], [PASSAGES], ["Ada rows [1]."]
    assert audit_claims(*log, generate=french, recurs=recurs).claims[0].finding == "faithful"
    assert sorted(pairs) == [("Ada rows.", "Non."), ("Ada rows.", "Oui.")]
    with pytest.raises(TypeError, match="or None in doubt; got 'no'"):
        audit_claims(*log, generate=french, recurs=lambda *_: "no")


def test_the_cap_stops_the_run_and_keeps_what_was_settled():
    log = Log(0)
    whole = log.audit().claims
    log.calls = 0
    with pytest.warns(FaithlabWarning, match="stopped at max_rows=100"):
        result = log.audit(max_rows=100)
    settled = [c.finding == w.finding for c, w in zip(result.claims, whole, strict=True)]
    assert log.calls == result.rows_evaluated == 100 and sum(settled) >= 15
    assert sum("max_rows" in c.reason for c in result.claims) == settled.count(False)


@pytest.mark.filterwarnings("ignore::faithlab.FaithlabWarning")
@pytest.mark.parametrize(("name", "function"), [("generate", generate), ("score", score)])
def test_a_cache_resumes_and_its_spot_checks_stay_within_the_cap(name, function, tmp_path):
    log = ["A?", "B?", "C?"], *(column * 3 for column in LOG[1:])
    whole, paid = audit_claims(*log, **{name: function}), 0
    for cap in (1, 20, 100, 100, 900):
        model = counted(function)
        result = audit_claims(*log, **{name: model}, max_rows=cap, cache=tmp_path / "a.db")
        assert len(model.prompts) <= cap
        paid += len(model.prompts)
    assert result.claims == whole.claims and paid <= whole.rows_evaluated + 3 * 6


def test_a_repeat_is_a_new_call_even_with_a_cache(tmp_path):
    calls = count()

    def numbered(prompts):
        return [f"{reply} Call {next(calls)}." for reply in generate(prompts)]

    trials = audit_claims(*LOG, generate=numbered, cache=tmp_path / "a.db").claims[0].trials
    assert len({t.seen for t in trials}) == len(trials) > len({t.erased for t in trials})


def test_intervals_count_answers():
    answers = ["Ada rows [1]. " * 5] * 3 + ["Flo runs [1]. " * 5] * 5
    result = audit_claims(["Who?"] * 8, [PASSAGES] * 8, answers, generate=generate)
    share, expected = result.share("faithful"), stats.ttest_1samp([1] * 3 + [0] * 5, 0)
    assert share.mean == 15 / 40
    assert (share.low, share.high) == pytest.approx(expected.confidence_interval())


def test_a_frames_columns_are_matched_by_label_and_the_result_is_a_frame():
    log = pd.DataFrame({"q": "Who?", "a": ["Bo sails [1, 2].", "Flo runs."]}, index=["x", "y"])
    frame = audit_claims(log.q, [PASSAGES] * 2, log.a[::-1], generate=generate).to_frame()
    assert frame.to_numpy().tolist() == [
        [0, "Bo sails.", "padded", [0, 1], [1], [0], ""],
        [1, "Flo runs.", "unmarked", [], [], [], ""],
    ]


@pytest.mark.browser
def test_the_page_shows_text_as_text_and_opens_a_claims_evidence(browser, tmp_path):
    claim = f"Bo `{MARKUP}`"
    log = [MARKUP] * 2, [[MARKUP, "p-two"]] * 2, [f"{claim} [1][2].", "a [<i>1]"]
    result = audit_claims(*log, generate=lambda ps: [f"{claim}." * ("p-two" in p) for p in ps])
    assert "<script" not in result._repr_html_()
    result.to_html(tmp_path / "log.html")
    with browser.new_context(viewport={"width": 344, "height": 900}) as context:
        page = context.new_page()
        page.goto((tmp_path / "log.html").as_uri())
        assert (
            page.locator("summary").inner_text().replace("`", "") == f"Bo {MARKUP}. [1][2] padded"
        )
        page.locator("summary").press("Enter")
        assert f"[1] {MARKUP}\tcited, padding" in page.locator("details").inner_text()
        assert page.locator("script").count() == 0
        assert page.evaluate("document.documentElement.scrollWidth") <= 344


def test_a_reply_that_is_not_text_is_named():
    with pytest.raises(ValueError, match="one reply is None"):
        audit_claims(*LOG, generate=lambda prompts: [*generate(prompts[1:]), None])
