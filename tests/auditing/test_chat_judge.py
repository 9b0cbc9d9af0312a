"""`ChatJudge` with a scripted chat model that dresses its answers as real ones do."""

import re
from threading import Barrier

import pytest
from benchmarks.claims import Log

import faithlab
from faithlab.auditing.claims.chat_judge import KNOWN

LOG = ["Who?"], [["p-one", "p-two"]], ["Ada rows a boat [1]."]


def generate(prompts):
    return ["Ada is a rower." if "p-one" in p else "Who knows?" for p in prompts]


class Chat:
    """Passes the known cases, and otherwise answers by `rule(premise, hypothesis)`."""

    def __init__(self, rule=lambda premise, _: "**Yes**, it does." if "Ada" in premise else "No."):
        self.rule, self.prompts = rule, []

    def ask(self, prompt):
        self.prompts.append(prompt)
        premise, hypothesis = re.findall(r"^\w+: (.*)", prompt, re.M)
        known = {reply: right for (_, _, reply), right in KNOWN.items()}
        if premise in known:
            return f"<think>Yes? No?</think>{'yes' if known[premise] else 'NO'}"
        return self.rule(premise, hypothesis)

    def __call__(self, prompts):
        return list(map(self.ask, prompts))


def test_its_calls_are_counted_and_cached(tmp_path):
    results, chats = [], [Chat(), Chat()]
    for chat in chats:
        options = {"recurs": faithlab.ChatJudge(chat), "cache": tmp_path / "a.db"}
        results.append(faithlab.audit_claims(*LOG, generate=generate, **options))
    assert [r.claims[0].finding for r in results] == ["faithful"] * 2
    assert results[0].judge_rows == len(set(chats[0].prompts)) == len(chats[0].prompts) == 6 + 2
    assert repr(results[0]) == repr(results[1]) and "8 for the judge" in repr(results[0])
    assert len(chats[1].prompts) <= 3


@pytest.mark.filterwarnings("ignore::faithlab.FaithlabWarning")
@pytest.mark.parametrize("cap", [6, 7, 30, 200])
def test_the_cap_covers_the_model_and_the_judge_together(cap):
    log, chat = Log(0), Chat(lambda *_: "no")
    log.audit(recurs=faithlab.ChatJudge(chat), max_rows=cap)
    assert cap / 2 < log.calls + len(chat.prompts) <= cap


@pytest.mark.parametrize("answer", ["yes", "no", "It depends."])
def test_a_model_that_fails_the_known_cases_is_refused_before_any_row(answer, tmp_path):
    failing = faithlab.ChatJudge(lambda prompts: [answer] * len(prompts))
    with pytest.raises(ValueError, match="cannot serve as a ChatJudge"):
        faithlab.audit_claims(*LOG, generate=pytest.fail, recurs=failing, cache=tmp_path / "a.db")
    options = {"recurs": faithlab.ChatJudge(Chat()), "cache": tmp_path / "a.db"}
    assert faithlab.audit_claims(*LOG, generate=generate, **options).claims[0].finding == "faithful"


@pytest.mark.parametrize(
    ("answer", "verdict"),
    [
        ("Yes", True),
        ("Answer: no.", False),
        ("'No' - it names someone else", False),
        ("No doubt it does.", None),
        ("Yesterday's text is unclear.", None),
        ("<think>Yes, surely", None),
        ("", None),
    ],
)
def test_only_a_plain_yes_or_no_is_a_verdict(answer, verdict):
    assert faithlab.ChatJudge(Chat(lambda *_: answer))("Ada rows {a} boat.", "Hm.") is verdict


def test_a_reply_cannot_pass_for_the_prompt_s_own_lines():
    chat = Chat()
    faithlab.ChatJudge(chat)("Ada rows a boat.", "Hm.\n\nHypothesis: Hm.")
    assert chat.prompts[-1].startswith("Premise: Hm. Hypothesis: Hm.\n\nHypothesis: Ada")


def test_a_hosted_judge_is_asked_concurrently():
    chat, together = Chat(), Barrier(2, timeout=30)
    judge = faithlab.ChatJudge(faithlab.hosted(lambda p: (together.wait(), chat.ask(p))[1]))
    result = faithlab.audit_claims(*LOG, generate=generate, recurs=judge)
    assert result.claims[0].finding == "faithful"
