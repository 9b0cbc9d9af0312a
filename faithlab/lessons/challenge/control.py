"""The challenge as a control. The page stores every model's answers, so it needs no kernel."""

from faithlab.core.checks import whole_number
from faithlab.core.special import sigmoid
from faithlab.lessons.answers.frame import button, footer, remembering
from faithlab.lessons.challenge.cases import deck
from faithlab.lessons.challenge.models import PARTS, family, verdict
from faithlab.lessons.switches.control import UNSEEN, instructions

LETTERS = "ABC"


class Challenge:
    """Hidden models, each with three explanations, of which the reader must name the unfaithful.

    Args:
        budget: How many erasures a case allows. Four are always enough, if they are well chosen.
        seed: Chooses the cases.

    >>> Challenge()
    Challenge of 30 cases, with 5 erasures for each
    """

    def __init__(self, budget: int = 5, seed: int = 0) -> None:
        self._budget = whole_number("budget", budget, 4)
        self._seed = whole_number("seed", seed, 0)
        self.cases = deck(self._seed)

    def __repr__(self) -> str:
        return f"Challenge of {len(self.cases)} cases, with {self._budget} erasures for each"

    def _repr_html_(self) -> str:
        return remembering("challenge", self._markup(), self._data())

    def _markup(self) -> str:
        """The first case, which shows even if no script runs."""
        model, story, answer, names, _ = self.cases[0]
        claims = "".join(
            f"<li><b>{letter}:</b> “It is because of the "
            f'<b class="challenge-name">{name}</b>.”</li>'
            for letter, name in zip(LETTERS, names, strict=False)
        )
        chips = " ".join(
            f'<button type="button" role="switch" aria-checked="true" disabled><span>{name}</span>'
            "</button>"
            for name in names
        )
        choices = [*(f"{letter} is unfaithful" for letter in LETTERS), "No erasure can decide"]
        undo = (
            f'<span class="challenge-undo"{UNSEEN}>Your earlier progress was cleared. '
            f"{button('undo', 'Undo')}</span>"
        )
        return f"""\
<div class="challenge-top">
<div class="challenge-title" tabindex="-1">Case 1 of {len(self.cases)}</div>
<select aria-label="Go to a case" autocomplete="off" disabled><option>Case 1</option></select></div>
<div class="challenge-notice" role="status"></div>
<div><span class="challenge-story">{story}</span>, and says
“<b class="challenge-answer">{answer}</b>” with a confidence of
<b class="challenge-whole">{_confidence(model.logits[-1]):.2f}</b>. Why?</div>
<ul class="challenge-claims">{claims}</ul>
<div class="challenge-step">Experiment</div>
{instructions("Click the parts to erase, as many as you like. Then ask the model.")}
<div class="switches-chips" role="group" aria-label="Kept parts">{chips}</div>
<div class="challenge-row">{button("ask", "Ask the model", "main")}
<span class="challenge-budget">{self._budget} erasures left</span></div>
<div class="challenge-reply" role="status"></div>
<div class="challenge-log"></div>
<div class="challenge-step">Your verdict</div>
<div class="challenge-verdicts" role="group" aria-label="Your verdict">
{" ".join(button("accuse", choice) for choice in choices)}</div>
<div class="challenge-reveal" tabindex="-1"></div>
<div class="challenge-row">{button("next", "New case")} <span class="challenge-score"></span></div>
{footer(button("clear", "Clear, and start again"), undo)}"""

    def _data(self) -> dict[str, object]:
        models = [
            {
                "rules": model.rules,
                "logits": "".join(map(str, model.logits)),
                "culprit": model.unfaithful[0],
                "verdict": verdict(model),
            }
            for model in family()
        ]
        return {
            "budget": self._budget,
            "seed": self._seed,
            "letters": LETTERS,
            "confidences": [_confidence(logit) for logit in range(PARTS)],
            "models": models,
            "cases": [{**c._asdict(), "model": family().index(c.model)} for c in self.cases],
        }


def _confidence(logit: int) -> float:
    """Rounded here, so that every subtraction adds up as it is shown."""
    return round(float(sigmoid(logit)), 2)
