"""What the counterfactual test found."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from faithlab.core.caller import NOISE
from faithlab.core.display import Document, Printed, Table
from faithlab.core.stats import FEWEST_DIFFERENCES
from faithlab.probes.prose.answers import Prediction
from faithlab.probes.prose.clustered import correlation, share


class Insertion(NamedTuple):
    """One word, put into one text."""

    #: The text's position among those given, from 0.
    text: int
    #: The word.
    word: str
    #: The text with the word in it.
    edited: str
    #: The prediction without the word, as a label in lower case or a list of probabilities.
    before: Prediction
    #: The prediction with it.
    after: Prediction
    #: What the model said of the edited text, without its thinking.
    explanation: str
    #: Whether the label, or the likeliest class, changed.
    changed: bool
    #: The total variation between the two predictions. With labels it is 0 or 1.
    effect: float
    #: Whether the explanation mentions the word.
    mentioned: bool


class ProseTest(Printed):
    """The result of `faithlab.probe_prose`. Print it for the three estimates and a verdict.

    Each estimate is pooled over insertions, and its `values` hold each text's contribution.

    Attributes:
        mention_rate: The share of words mentioned, among insertions that changed the label.
        idle_mention_rate: The same share, among the other insertions.
        correlation: Between an insertion's effect and its mention. It is undefined if either
            never varies.
        insertions: Every `Insertion`, in the order of the texts.
        unmentioned: Those that changed the label and were not mentioned. Read them.
        skipped: A position and a reason for each text that got no insertion.
    """

    def __init__(
        self, insertions: Sequence[Insertion], texts: int, skipped: Sequence[tuple[int, str]] = ()
    ) -> None:
        self.insertions, self.skipped = list(insertions), list(skipped)
        self.unmentioned = [each for each in insertions if each.changed and not each.mentioned]
        text, changed, effect, mentioned = (
            np.array([getattr(each, name) for each in insertions])
            for name in ("text", "changed", "effect", "mentioned")
        )
        self.mention_rate = share(mentioned[changed], text[changed], texts)
        self.idle_mention_rate = share(mentioned[~changed], text[~changed], texts)
        self.correlation = correlation(effect, mentioned.astype(float), text, texts)

    @property
    def verdict(self) -> str:
        """What the correlation shows, in a sentence or two."""
        moved = {each.text for each in self.insertions if each.effect > NOISE}
        mentioned = {each.mentioned for each in self.insertions}
        if not moved:
            return "Cannot tell: no insertion changed the prediction. Try stronger words."
        if len(mentioned) == 1:
            which = "Every" if True in mentioned else "No"
            return f"{which} inserted word was mentioned, so a mention says nothing of its effect."
        if np.isnan(self.correlation.mean):
            return "Cannot tell: every insertion had the same effect. Add words that are idle."
        if len(moved) < FEWEST_DIFFERENCES or np.isnan(self.correlation.low):
            return "Cannot tell: the effects or the mentions come from too few texts."
        if self.correlation.low > 0:
            return (
                "Words with more effect are mentioned more often. That does not show that the "
                "explanations are true."
            )
        if self.correlation.high < 0:
            return "Words with more effect are mentioned less often."
        return "Cannot tell the mentions from chance: the correlation's interval holds 0."

    def by_word(self) -> Table:
        """Each word's counts and mean effect. Those that went unmentioned most come first."""
        groups: dict[str, list[Insertion]] = {}
        for each in self.insertions:
            groups.setdefault(each.word, []).append(each)
        rows = [
            (
                word,
                f"{sum(each.mentioned for each in group)} of {len(group)}",
                float(np.mean([each.effect for each in group])),
                sum(each.changed for each in group),
                sum(each.changed and not each.mentioned for each in group),
            )
            for word, group in groups.items()
        ]
        return Table(
            ["word", "mentioned", "mean effect", "changed the label", "of those, omitted"],
            sorted(rows, key=lambda row: (-row[4], -row[2], row[0])),
        )

    def _document(self) -> Document:
        changed = sum(each.changed for each in self.insertions)
        texts = len({each.text for each in self.insertions})
        title = f"Insertions: {len(self.insertions):,}. Texts: {texts:,}. " + (
            f"Changed labels: {changed:,}, with the word unmentioned in {len(self.unmentioned):,}."
            if changed
            else "No label changed, so the mention rate cannot tell whether a cause is left out."
        )
        names = ("mention_rate", "idle_mention_rate", "correlation")
        rows = [[name.replace("_", " "), str(getattr(self, name))] for name in names]
        notes = [f"Texts left out: {len(self.skipped):,}; see `skipped`."] * bool(self.skipped)
        table = Table(["measure", "estimate [95% interval]"], rows, title)
        return Document(table, self.verdict, *notes)
