"""What notebooks draw and write with. `__init__.pyi` lists the names, which load on first use.

Plot functions take `ax=` and return it. `figure`, `say`, `table` and `record` put things on the
page in a form that nbval can compare.
"""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
