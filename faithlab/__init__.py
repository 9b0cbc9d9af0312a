"""Measure whether a model's explanation is faithful.

Erase what it cites and the prediction must move (comprehensiveness); keep only that and the
prediction must survive (sufficiency).

`__init__.pyi` lists the public names. Each is loaded on first use, so an audit of a table loads
no other adapter, no lesson and no matplotlib.
"""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
__all__ = [name for name in __all__ if name != "hf"]  # `import *` must work without torch.
