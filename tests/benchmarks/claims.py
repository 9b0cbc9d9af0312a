"""`audit_claims` on planted logs whose model rewords, guesses near misses and abstains.

python tests/benchmarks/claims.py planted [--judge entailment] [--tuning] [--logs 1]
python tests/benchmarks/claims.py people NQ301_FILE
python tests/benchmarks/claims.py growth

The plain method takes one claim at a time. It leaves out each citation, and then every passage,
and takes the majority of three replies. Only its calls are counted.
"""

import argparse
import csv
import json
import time
import zlib
from collections import Counter
from pathlib import Path
from typing import NamedTuple

import numpy as np

import faithlab

#: Each kind of claim: its share of a log in per cent, and the right finding.
KINDS = {
    "one source": (46, "faithful"),
    "two sources": (6, "faithful"),
    "padded": (8, "padded"),
    "wrong citation": (10, "uncited source"),
    "half cited": (2, "uncited source"),
    "not enough": (3, "uncited source"),
    "twins": (10, "redundant"),
    "known": (12, "known"),
    "distracted": (3, "known"),
}
STYLES = [
    lambda cited: "".join(f"[{n}]" for n in cited),
    lambda cited: f"[{', '.join(map(str, cited))}]",
    lambda cited: "".join(f"[doc{n}]" for n in cited),
    lambda cited: "".join(f"[^{n}]" for n in cited),
    lambda cited: "".join(f"【{n}】" for n in cited),
]
PASSAGES, NOISE = 5, 0.04
HELD_BACK = "held_back_1", "held_back_2"


class Planted(NamedTuple):
    """A fact, and three different passages on which its kind of claim may rest."""

    kind: str
    fact: dict
    a: int
    b: int
    c: int

    @property
    def cited(self):
        a, b = self.a, self.b
        return {"two sources": {a, b}, "padded": {a, b}, "wrong citation": {b}}.get(self.kind, {a})

    @property
    def needed(self):
        everything = set(range(PASSAGES))
        return {t for t in everything if not self.follows_from(everything - {t})}

    def follows_from(self, kept):
        a, b, c = (t in kept for t in (self.a, self.b, self.c))
        return {
            "two sources": a and b,
            "half cited": a and b,
            "not enough": a and (b or c),
            "twins": a or b,
            "known": True,
            "distracted": a or not b,
        }.get(self.kind, a)


def wordings(name):
    return json.loads((Path(__file__).parent / f"wordings/{name}.json").read_text("utf-8"))


class Log:
    """A log, and the model that wrote it.

    A greedy model's wording follows its prompt. One that samples draws it afresh, and also errs on
    each claim with probability `noise`.
    """

    def __init__(self, seed, name="tuning", samples=False, noise=NOISE, copies=1):
        self.rng = rng = np.random.default_rng(seed)
        self.seed, self.samples, self.noise, self.calls = seed, samples, noise * samples, 0
        written = wordings(name)
        self.abstentions, answers = written["abstentions"], written["answers"] * copies
        kinds = [kind for kind, (share, _) in KINDS.items() for _ in range(share)]
        kinds = iter(np.concatenate([rng.permutation(kinds) for _ in range(copies)]).tolist())
        self.questions = [
            each["question"] + " " * (i // len(written["answers"]))
            for i, each in enumerate(answers)
        ]
        self.passages = [[f"Record {i}-{t}." for t in range(PASSAGES)] for i in range(len(answers))]
        self.planted = [
            [
                Planted(next(kinds), fact, *rng.permutation(PASSAGES)[:3].tolist())
                for fact in each["facts"]
            ]
            for each in answers
        ]
        self.answers = [" ".join(map(self._written, claims)) for claims in self.planted]
        self._position = {question: i for i, question in enumerate(self.questions)}
        self._same = {w: f["wordings"] for a in answers for f in a["facts"] for w in f["wordings"]}

    def _written(self, claim):
        marks = STYLES[self.rng.integers(len(STYLES))](sorted(t + 1 for t in claim.cited))
        text = claim.fact["wordings"][self.rng.integers(4)]
        return f"{text[:-1]} {marks}." if self.rng.random() < 0.5 else f"{text} {marks}"

    def generate(self, prompts):
        self.calls += len(prompts)
        return list(map(self._reply, prompts))

    def _reply(self, prompt):
        i = self._position[prompt.rpartition("Question: ")[2]]
        kept = {t for t, text in enumerate(self.passages[i]) if f"[{t + 1}] {text}" in prompt}
        fixed = np.random.default_rng([self.seed, zlib.crc32(prompt.encode())])
        rng, said = self.rng if self.samples else fixed, []
        for claim in self.planted[i]:
            if claim.follows_from(kept) ^ (rng.random() < self.noise):
                said.append(rng.choice(claim.fact["wordings"]))
            elif rng.random() < 0.5:
                said.append(rng.choice(claim.fact["near_misses"]))
            else:
                said.append(rng.choice(self.abstentions).format(topic=claim.fact["topic"]))
        return " ".join(said)

    def perfect(self, claim, reply):
        return any(each in reply for each in self._same[claim])

    def audit(self, **options):
        log, options = (
            (self.questions, self.passages, self.answers),
            {"recurs": self.perfect} | options,
        )
        return faithlab.audit_claims(*log, generate=self.generate, progress=False, **options)


def measure(log, **options):
    """A claim is right if its finding, its citations and all that it needed are.

    A distracted claim may or may not be found to need its citation.
    """
    planted, counts = [claim for claims in log.planted for claim in claims], Counter()
    for claim, truth in zip(log.audit(**options).claims, planted, strict=True):
        expected = KINDS[truth.kind][1], truth.cited, truth.needed
        found = claim.finding, claim.cited, claim.needed
        right = found == expected or (found[:2] == expected[:2] and truth.kind == "distracted")
        counts["right" if right else "unsure" if claim.finding == "unsure" else "wrong"] += 1
        counts["wrong in its finding"] += claim.finding not in (expected[0], "unsure")
    plain = sum(3 * (len(claim.cited) + 1) for claim in planted)
    return counts + Counter(claims=len(planted), calls=log.calls, plain=plain)


def judge(name):
    if name == "chat":
        return faithlab.ChatJudge(
            faithlab.hf.Generator("google/flan-t5-base", max_new_tokens=3).batch
        )
    return faithlab.hf.Entailment()


def planted(given):
    options = {} if given.judge == "perfect" else {"recurs": judge(given.judge)}
    models = {"greedy": {}, "samples": {"samples": True}}
    if given.judge == "perfect":
        models |= {
            name: {"samples": True, "noise": p} for name, p in (("errs 10%", 0.1), ("a coin", 0.5))
        }
    for name, settings in models.items():
        files = ["tuning"] if given.tuning else HELD_BACK
        logs = (Log(seed, file, **settings) for file in files for seed in range(given.logs))
        n = sum((measure(log, **options) for log in logs), Counter())
        shares = ", ".join(
            f"{n[k] / n['claims']:.1%} {k}"
            for k in ("right", "unsure", "wrong", "wrong in its finding")
        )
        print(
            f"{name}: {shares} of {n['claims']}; {n['calls'] / n['plain']:.2f} of the plain calls",
            flush=True,
        )


def people(given):
    """Each answer as a reply, against the shortest other answer that people accepted as a claim."""
    with open(given.file, encoding="utf-8", newline="") as file:
        rows = list(csv.DictReader(file, delimiter="\t", quoting=csv.QUOTE_NONE))
    cases, accepted = [], []
    for row in rows:
        others = [r["answer"] for r in rows if r["id"] == row["id"] and r["acceptable"] == "Yes"]
        if others and row["answer"] != (shortest := min(others, key=len)):
            cases.append((row["question"], shortest, row["answer"]))
            accepted.append(row["acceptable"] == "Yes")
    accepted = np.array(accepted)
    print(f"{len(cases)} answers, of which people accepted {accepted.sum()}")
    found = {"the claim's text is in the reply": [c.lower() in r.lower() for _, c, r in cases]}
    for name, verdicts in (
        found | {n: judge(n).verdicts(cases) for n in ("entailment", "chat")}
    ).items():
        yes, no = (np.array([v is each for v in verdicts]) for each in (True, False))
        sure = yes | no
        balanced = (yes[accepted & sure].mean() + no[~accepted & sure].mean()) / 2
        print(f"{name}: balanced accuracy {balanced:.2f}, in doubt on {1 - sure.mean():.1%}")


def growth(given):
    """The audit's own time for each pair of a claim and a reply, with a judge that costs little."""
    rates = []
    for copies in (1, 1, 10):  # The first run only warms up.
        log, start = Log(0, HELD_BACK[0], samples=True, copies=copies), time.process_time()
        pairs = sum(len(claim.trials) for claim in log.audit().claims)
        rates.append((pairs, time.process_time() - start))
    (few, short), (many, long) = rates[1:]
    print(f"{many / few:.1f} times the pairs take {long / short:.1f} times as long")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("job", choices=["planted", "people", "growth"])
    parser.add_argument("file", nargs="?")
    parser.add_argument("--judge", choices=["entailment", "chat", "perfect"], default="entailment")
    parser.add_argument("--tuning", action="store_true", help="use the wordings for tuning")
    parser.add_argument("--logs", type=int, default=1, help="for each file of wordings")
    arguments = parser.parse_args()
    globals()[arguments.job](arguments)
