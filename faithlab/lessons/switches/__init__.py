"""Parts that a reader clicks to erase. The output carries its own script, so needs no kernel."""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
