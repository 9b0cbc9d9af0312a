"""Keep a solution's output out of sight in JupyterLab, which unfolds every cell that it runs."""

from IPython.display import display

#: The first lines of every solution cell in a notebook. The book leaves them out.
PREAMBLE = "# Solution\nfrom faithlab.lessons.solutions import fold_output\n\nfold_output()\n\n"

_FOLD = (
    '<details class="faithlab-fold"><summary>Show what the solution prints</summary></details>'
    "<style>.jp-OutputArea-child:has(.faithlab-fold:not([open])) ~ .jp-OutputArea-child"
    " { display: none; } .faithlab-fold summary { display: list-item; list-style: revert;"
    " padding: 0.3em 0.6em; border: 1px solid #888; border-radius: 0.3em; background: #8882;"
    " cursor: pointer; }</style>"
)


def fold_output() -> None:
    """Hide the rest of this cell's output until the reader asks for it."""
    display({"text/html": _FOLD, "text/plain": "Solution"}, raw=True)
