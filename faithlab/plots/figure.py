"""The figure that `style.panels` draws on, and how large its text comes out."""

from typing import Any

import matplotlib as mpl
import numpy as np
from matplotlib import figure as figures
from matplotlib.text import Text


class Figure(figures.Figure):
    """A figure that saves with TrueType fonts, since publishers refuse Type 3."""

    def savefig(self, *args: Any, **options: Any) -> None:
        with mpl.rc_context({"pdf.fonttype": 42, "ps.fonttype": 42}):
            super().savefig(*args, **options)


def smallest_text_on_phone(figure: figures.Figure) -> float:
    """In pixels, when the book stretches the figure across a screen 360 px wide. Keep it over 9."""
    figure.draw_without_rendering()
    texts = [text for text in figure.findobj(Text) if text.get_visible() and text.get_text()]
    points = min((float(text.get_fontsize()) for text in texts), default=np.inf)
    # A notebook trims the figure, then adds a tenth of an inch on each side.
    inches = figure.get_tightbbox().width + 0.2
    return float(points / 72 * 360 / inches)
