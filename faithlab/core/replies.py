"""A model that answers with text, as a `Caller` reads it."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from faithlab.core.types import Floats


class Replies:
    """One string for each input.

    >>> from faithlab.core.caller import Caller
    >>> shout = Caller(lambda texts: [t.upper() for t in texts], Replies(), batch_size=8)
    >>> shout(["a", "b"])[:, 0].tolist()
    ['A', 'B']
    """

    filed_as = "reply"

    def read(self, output: Any, rows: int) -> NDArray[Any]:
        replies = np.asarray(output, dtype=object)
        if replies.shape not in ((rows,), (rows, 1)):
            raise ValueError(
                f"the model must return a list with one string for each of its {rows} prompts; "
                f"got {output!r:.80}. A function of one prompt goes in faithlab.hosted"
            )
        for reply in replies.flat:
            if not isinstance(reply, str):
                raise ValueError(
                    f"the model must return one string for each prompt; one reply is {reply!r:.80}."
                    " Return the reply's text, or '' if it has none"
                )
        return replies.reshape(rows, 1)

    def scale(self, outputs: Floats) -> float:
        """Replies are equal or not, so no scale applies."""
        return 1.0
