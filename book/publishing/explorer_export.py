"""A Sphinx extension: hand the explorer's scripts everything that Python defines.

The browser cannot reproduce numpy's generator, so the random draws are exported too. No slider
changes them.
"""

import base64
import json
from pathlib import Path
from typing import Any

import explorer_weights
import numpy as np
from numpy.typing import ArrayLike
from sphinx.application import Sphinx

from faithlab.core.randomisation import TRIALS, Trials
from faithlab.core.special import student_cutoff
from faithlab.lessons import laboratory as lab
from faithlab.lessons.explorer import layout, spec
from faithlab.lessons.explorer.static import ROOT
from faithlab.measure.bounds import random_orderings
from faithlab.measure.metrics import METRICS
from faithlab.results import scores as results

_DATA = "explorer-data.js"
_PARTS = ("training", "models", "audit", "verdict", "values")
_SCRIPTS = (_DATA, *(f"explorer-{part}.js" for part in _PARTS), "explorer.js")


def _packed(array: ArrayLike) -> str:
    return base64.b64encode(np.asarray(array, dtype="<f8").tobytes()).decode()


def _randomisation(run: lab.LabRun) -> dict[str, Any]:
    """The floor's orderings and the trials' picks in the run's audit, one character a number."""
    model, draws = run.erasable(), (run.report.settings or {})["floor_draws"]
    ranks = random_orderings(model, np.arange(len(model)), model.width, draws, run.seed)
    picks = Trials(run.seed, explanations=1, tests=1).pick(len(model), draws)
    ranks_text, picks_text = (
        (a + ord("0")).astype(np.uint8).tobytes().decode() for a in (ranks, picks)
    )
    return {
        "draws": draws,
        "trials": TRIALS,
        "level": results.LEVEL,
        "ranks": ranks_text,
        "picks": picks_text,
    }


def exported() -> dict[str, Any]:
    """`recipe` is for training and auditing, `table` holds trained models, and the rest is text."""
    run = lab.run_lab()
    train, probe = (
        {"y": draws.y.tolist(), "noise": _packed(draws.noise), "jitter": _packed(draws.jitter)}
        for draws in lab.draw(spec.SEED)
    )
    return {
        "recipe": {
            "train": train,
            "probe": probe,
            "initialWeights": lab.initial_weights(spec.SEED).tolist(),
            "randomScores": lab.random_scores(spec.SEED).astype(int).tolist(),
            "signal": lab.SIGNAL,
            "loud": lab.LOUD,
            "second": lab.SECOND,
            "steps": lab.STEPS,
            "rate": lab.RATE,
            "student": student_cutoff(lab.PROBE_ROWS - 1),
            "rounding": results.ROUNDING,
            "profile": spec.PROFILE,
        },
        "randomisation": _randomisation(run),
        "table": {
            "weights": _packed(explorer_weights.load()),
            **{name: explorer_weights.positions(name) for name in ("salience", "mu")},
            **{name: spec.DEFAULTS[name] for name in ("second_salience", "decay")},
        },
        "metrics": METRICS,
        "required": [required for _, _, required in lab.margins(run)],
        "presets": spec.PRESETS,
        "words": spec.WORDS,
        "slot": layout.SLOT,
        "templates": layout.templates(run),
    }


def _write_data(app: Sphinx) -> None:
    # A script, because a page opened from file:// may not fetch a data file.
    if app.builder.format == "html":
        path = Path(app.outdir, "_static", _DATA)
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(f"const explorerData = {json.dumps(exported())};\n", encoding="ascii")


def _add_scripts(app: Sphinx, page: str, template: str, context: dict[str, Any], tree: Any) -> None:
    if f'<div class="faithlab {ROOT} ' in context.get("body", ""):
        # The stored hint is for a notebook. Here the controls only wait for these scripts.
        context["body"] = context["body"].replace(spec.WORDS["idle"], spec.WORDS["loading"])
        for script in _SCRIPTS:
            app.add_js_file(script, loading_method="defer")


def setup(app: Sphinx) -> dict[str, bool]:
    app.connect("builder-inited", _write_data)
    app.connect("html-page-context", _add_scripts)
    return {"parallel_read_safe": True}
