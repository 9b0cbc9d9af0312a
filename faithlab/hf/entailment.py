"""A judge of meaning: a model of natural-language inference says whether a reply makes a claim."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import Any

import torch
from transformers import AutoModelForSequenceClassification

from faithlab.auditing.claims.cases import Case, framed
from faithlab.auditing.claims.marks import said
from faithlab.core.checks import whole_number
from faithlab.hf.batching import batches
from faithlab.hf.borrowing import evaluating
from faithlab.hf.loading import adopt, is_name, load, token_limit

DEFAULT = "MoritzLaurer/DeBERTa-v3-large-mnli-fever-anli-ling-wanli"
# The probability that a reply entails a claim settles it outside the first range. Within it, the
# claim is made if it entails a sentence of the reply in turn, as a rewording does and a near miss
# does not. Failing that, it is in doubt if it is more likely than not.
_OPEN, _IN_TURN, _LIKELY = (0.15, 0.99), 0.9, 0.5
# A special token's name in a reply is text, like any other.
_AS_TEXT = {"split_special_tokens": True, "verbose": False}


class Entailment:
    """Judges whether a reply makes a claim, for `faithlab.audit_claims(..., recurs=)`.

    The default weights read English. For other languages, name a multilingual model such as
    "MoritzLaurer/mDeBERTa-v3-base-mnli-xnli". A loaded model and its tokenizer may be given instead
    of a name. It must have a label called "entailment".
    """

    def __init__(
        self,
        name: Any = DEFAULT,
        tokenizer: Any = None,
        *,
        device: str = "cpu",
        batch_size: int = 16,
    ) -> None:
        self.batch_size = whole_number("batch_size", batch_size, 1)
        missing: set[str] = set()
        if is_name(name, tokenizer):
            self.model, self.tokenizer, missing = load(
                AutoModelForSequenceClassification, name, device
            )
        else:
            self.model, self.tokenizer = adopt(name, tokenizer)
        labels = {label.casefold(): i for i, label in self.model.config.id2label.items()}
        if missing or "entailment" not in labels:
            raise ValueError(
                f"{self.model.name_or_path!r} is not trained for natural-language inference: it "
                f'needs a label "entailment", and has {list(labels)!r:.100}.'
            )
        self._column, self._limit = labels["entailment"], token_limit(self.model, self.tokenizer)

    def __call__(self, claim: str, reply: str, question: str = "") -> bool | None:
        """True if the reply makes the claim, False if it does not, and None if in doubt."""
        return self.verdicts([(question, claim, reply)])[0]

    def verdicts(self, cases: Sequence[Case]) -> list[bool | None]:
        """The same for many cases, each a question, a claim and a reply."""
        forward, (low, high) = self.probabilities(cases), _OPEN
        turned = [
            (i, (question, sentence, claim))
            for i, (question, claim, reply) in enumerate(cases)
            if low <= forward[i] <= high
            for sentence in said(reply)
        ]
        backward = self.probabilities([case for _, case in turned])
        reworded = {i for (i, _), p in zip(turned, backward, strict=True) if p > _IN_TURN}
        return [
            True if p > high or i in reworded else False if p < _LIKELY else None
            for i, p in enumerate(forward)
        ]

    def probabilities(self, cases: Sequence[Case]) -> list[float]:
        """For each case, the probability of entailment. NaN if the claim is too long to read.

        A long reply is read in overlapping stretches, and the highest probability counts.
        """
        pairs = [list(self._pairs(*case)) for case in cases]
        distinct = list(dict.fromkeys(pair for each in pairs for pair in each))
        found: dict[tuple[str, str], float] = {}
        # Where the processor has it, bfloat16 is three times as fast.
        native = getattr(torch.cpu, "get_capabilities", dict[str, bool])().get("avx512_bf16", False)
        with evaluating(self.model), torch.no_grad(), torch.autocast("cpu", enabled=native):
            for batch in batches([len(a + b) for a, b in distinct], self.batch_size, mixed=True):
                asked = [distinct[i] for i in batch]
                texts = map(list, zip(*asked, strict=True))
                rows = self.tokenizer(*texts, padding=True, return_tensors="pt", **_AS_TEXT)
                logits = self.model(**rows.to(self.model.device)).logits.float()
                found.update(
                    zip(asked, logits.softmax(dim=1)[:, self._column].tolist(), strict=True)
                )
        return [max(map(found.__getitem__, each), default=float("nan")) for each in pairs]

    def _pairs(self, question: str, claim: str, reply: str) -> Iterator[tuple[str, str]]:
        """Each stretch of the reply that the model can take beside the claim, and the claim."""
        lead, claim = framed(question, claim)
        spans = self._spans(reply)
        # A cut may divide the words at its edges into other tokens, so some room is left over.
        room = self._limit - len(self._spans(f"{lead}{lead}{claim}")) - 16
        if room < min(len(spans), self._limit // 4):
            return
        step = max(1, room // 2)
        for start in range(0, max(1, len(spans) - room + step), step):
            stretch = spans[start : start + room] or [(0, 0)]
            yield lead + reply[stretch[0][0] : stretch[-1][1]].strip(), lead + claim

    def _spans(self, text: str) -> list[tuple[int, int]]:
        found = self.tokenizer(
            text, add_special_tokens=False, return_offsets_mapping=True, **_AS_TEXT
        )
        return list(found["offset_mapping"])
