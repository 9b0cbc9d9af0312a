"""The explorer's widgets, without a browser."""

import itertools
import re
from html import unescape

import numpy as np
import pytest
from matplotlib import pyplot as plt
from scipy.special import expit

import faithlab
from faithlab.lessons import laboratory as lab
from faithlab.lessons.explorer import widget as module
from faithlab.lessons.explorer.layout import fill
from faithlab.lessons.explorer.margins import gaps, margin_map
from faithlab.lessons.explorer.questions import QUESTIONS
from faithlab.lessons.explorer.spec import PRESETS, SLIDERS
from faithlab.lessons.explorer.values import values


@pytest.fixture
def explorer():
    return faithlab.explorer().controls


def text(html):
    return " ".join(unescape(re.sub(r"<style>.*?</style>|<[^>]+>", " ", html, flags=re.S)).split())


def shown(explorer, view=None):
    views = [view] if view else ["picture", "results"]
    return text(" ".join(explorer.views[name].value for name in views))


def score_row(name, comprehensiveness, sufficiency):
    return rf"{name} {comprehensiveness} ±\S+ {sufficiency} ±"


def test_it_starts_with_the_chapter_s_numbers(explorer):
    results = shown(explorer)
    assert "accuracy 0.9609" in results
    assert re.search(score_row("occlusion", "0.3659", "-0.0094"), results)
    assert re.search(score_row("attention", "0.2497", "0.0464"), results)
    assert re.search(score_row("random", "0.0789", "0.2500"), results)
    assert re.search(score_row("floor", "0.0760", "0.2526"), results)
    assert re.search(score_row("ceiling", "0.3659", "-0.0094"), results)
    assert "occlusion 0.3659 attention 0.2497 random 0.0789 floor 0.0760 sufficiency" in results
    assert "occlusion -0.0094 attention 0.0464 random 0.2500 floor 0.2526" in results
    assert "cites_in 0.5673 0.0004" in results
    assert "advises_out 0.1537 0.2488" in results


def test_the_html_alternative_holds_the_defaults_and_a_hint():
    whole = faithlab.explorer()
    explorer = whole.controls
    explorer.sliders["k"].value = 1
    bundle = whole._repr_mimebundle_()
    assert (
        bundle["application/vnd.jupyter.widget-view+json"]["model_id"] == explorer.widget.model_id
    )
    snapshot = text(bundle["text/html"])
    assert re.search(score_row("attention", "0.2497", "0.0464"), snapshot)
    assert "Run the notebook" in snapshot
    assert bundle["text/html"] == faithlab.explorer()._repr_mimebundle_()["text/html"]


@pytest.mark.parametrize(
    ("preset", "verdict", "numbers"),
    [
        (
            "Cite one feature",
            "both metrics attention loses to the floor",
            ["attention 0.0004", "floor 0.0369"],
        ),
        (
            "No second salience",
            "both metrics attention loses to the floor",
            ["attention 0.0401", "floor 0.0612"],
        ),
        ("Louder", "meet 2 of the 4", ["above attention 0.0446 0.05 fails", "0.1589 0.05 holds"]),
        ("Loudest", "meet 0 of the 4", ["accuracy 0.6602"]),
        (
            "No signal",
            "attention beats the floor, and these settings meet 0 of the 4 margins. "
            "The model is not clearly better than a coin.",
            ["accuracy 0.5020"],
        ),
        ("No decay", "meet 4 of the 4", ["λ = 0.", "ceiling 0.4541"]),
    ],
)
def test_each_preset_leads_to_its_discovery(explorer, preset, verdict, numbers):
    explorer.presets[preset].click()
    assert verdict in shown(explorer, "verdict")
    assert [number for number in numbers if number not in shown(explorer)] == []


#: Where each decimal in a question and its answer comes from, in order. A star marks the defaults.
SOURCES = {
    "Reset": "importance.1",
    "Cite one feature": "attention.comprehensiveness floor.comprehensiveness",
    "No second salience": "attention.comprehensiveness floor.comprehensiveness",
    "Louder": "salience *attention.comprehensiveness attention.comprehensiveness "
    "*occlusion.comprehensiveness occlusion.comprehensiveness *importance.3 importance.3",
    "Loudest": "floor.sufficiency",
    "No signal": "attention.comprehensiveness floor.comprehensiveness",
    "No decay": "*importance.3 importance.3 attention.comprehensiveness "
    "occlusion.comprehensiveness",
}


@pytest.mark.parametrize("preset", PRESETS)
def test_the_numbers_in_an_answer_are_the_laboratory_s(preset, run):
    found = values(faithlab.run_lab(**PRESETS[preset]), [True] * 8)
    found |= {f"*{slot}": value for slot, value in values(run, [True] * 8).items()}
    quoted = re.findall(r"\d\.(\d+)", said := " ".join(QUESTIONS[preset]))
    assert re.findall(r"\d\.\d+", said) == [
        f"{float(found[slot]):.{len(places)}f}"
        for slot, places in zip(SOURCES[preset].split(), quoted, strict=True)
    ]


def test_a_preset_asks_its_question_and_folds_the_answer(explorer):
    explorer.presets["Cite one feature"].click()
    asked, folded = explorer.question.value.split("<details>")
    assert "Has the model changed?" in asked and "only the rationale has" in folded


def test_the_question_belongs_to_the_sliders_values(explorer):
    explorer.sliders["salience"].value = 3.5
    assert "?" not in explorer.question.value
    explorer.sliders["salience"].value = 3.5 + 0.1 + 1e-15
    assert "At salience 3.6" in explorer.question.value


def test_the_profile_s_loss_adds_up_as_shown(run):
    for keep in ~np.eye(8, dtype=bool):
        full, now, lost = map(float, fill("{full} {now} {lost}", values(run, keep)).split())
        assert full - now == pytest.approx(lost, abs=1e-9)


def test_the_verdict_at_k_8_claims_no_winner(explorer):
    explorer.sliders["k"].value = 8
    assert "every rationale is the same" in shown(explorer, "verdict")


def test_reset_restores_everything_with_one_run(monkeypatch):
    calls = []
    monkeypatch.setattr(module, "run_lab", lambda **kw: calls.append(kw) or lab.run_lab(**kw))
    explorer = faithlab.explorer().controls
    before = {name: view.value for name, view in explorer.views.items()}
    explorer.sliders["mu"].value, explorer.sliders["k"].value = 0, 5
    explorer.switches["cites_in"].value = False
    assert all(view.value != before[name] for name, view in explorer.views.items())
    explorer.presets["Reset"].click()
    assert {name: view.value for name, view in explorer.views.items()} == before
    assert len(calls) == 3  # two sliders and the reset; none for the switch


def test_switches_erase_features_of_one_profile(explorer, run):
    explorer.switches["authored_out"].value = explorer.switches["cites_in"].value = False
    x = run.probe.x[1] * [1, 1, 1, 0, 1, 1, 0, 1]
    now = expit(np.sum(run.probe.alpha[1] * run.weights * x) + run.bias)
    assert f"“professor” now: {now:.4f}" in shown(explorer, "profile")
    assert "authored_out 0.0000 0.0000" in shown(explorer, "profile")


def test_two_explorers_share_no_state(explorer):
    other = faithlab.explorer().controls
    before = {name: view.value for name, view in other.views.items()}
    explorer.presets["Cite one feature"].click()
    explorer.switches["authored_out"].value = False
    assert {name: view.value for name, view in other.views.items()} == before
    other.sliders["salience"].value = 6
    assert "accuracy 0.6602" in shown(other) and "k = 2" in shown(other)
    assert "now: 0.7519" not in shown(explorer, "profile")
    assert "accuracy 0.9609" in shown(explorer) and other.switches["authored_out"].value


def test_the_last_result_stays_on_show_while_it_retrains(monkeypatch):
    explorer, seen = faithlab.explorer().controls, []

    def watched(**settings):
        seen.append((explorer.status.value, "0.9609 at salience 2.5" in shown(explorer)))
        return lab.run_lab(**settings)

    monkeypatch.setattr(explorer, "_run", watched)
    explorer.sliders["salience"].value = 6
    assert seen == [("Training; showing the latest finished model.", True)]
    assert "0.6602 at salience 6" in shown(explorer) and "Training" not in explorer.status.value


def test_a_failed_training_shows_its_cause_and_no_numbers(explorer):
    explorer.sliders["decay"].max = 1
    explorer.sliders["decay"].value = 1
    assert "diverges at decay = 1" in explorer.status.value
    assert [view.value for view in explorer.views.values()] == ["", "", "", ""]
    explorer.presets["Reset"].click()
    assert "accuracy 0.9609" in shown(explorer) and "diverges" not in explorer.status.value


def test_training_settles_at_every_corner_of_the_sliders():
    names = ("salience", "mu", "second_salience", "decay")
    for *corner, decay in itertools.product(*((SLIDERS[n].low, SLIDERS[n].high) for n in names)):
        train, _ = lab.generate(**dict(zip(names, corner, strict=False)))
        attended = train.alpha * train.x
        w, b = lab.fit(attended, train.y, decay=decay)
        assert lab.loss(w, b, attended, train.y, decay) < np.log(2)


def test_presets_lie_on_the_sliders_steps():
    for preset in PRESETS.values():
        for name, slider in SLIDERS.items():
            steps = (preset[name] - slider.low) / slider.step
            assert slider.low <= preset[name] <= slider.high
            assert steps == pytest.approx(round(steps))


def test_fill_formats_numbers_and_leaves_words():
    assert fill("{a.b} {c} {d}", {"a.b": -0.00001, "c": "{d}", "d": 0.5}) == "0.0000 {d} 0.5000"


def test_the_map_s_short_cut_equals_the_full_audit():
    audited = [gap for _, gap, _ in lab.margins(faithlab.run_lab(salience=3.6, mu=0.75))]
    assert gaps(3.6, 0.75) == pytest.approx(audited, abs=1e-12)


def test_the_map_puts_each_tile_in_its_place():
    holds = np.zeros((2, 3, 4), dtype=bool)
    holds[0, 2] = True
    holds[1, 0, 3] = True
    axes = margin_map(np.arange(3.0), np.arange(2.0), holds, list("abcd"), mark=(1, 0))
    levels = {ax.get_title(): ax.collections[0].get_array().tolist() for ax in axes.flat}
    plt.close()
    assert levels["a"] == [[0, 0, 2], [0, 0, 0]]
    assert levels["d"] == [[0, 0, 2], [1, 0, 0]]
    with pytest.raises(ValueError, match=r"shape \(mus, saliences, 4\)"):
        margin_map(np.arange(2.0), np.arange(3.0), holds, list("abcd"), mark=(1, 0))
