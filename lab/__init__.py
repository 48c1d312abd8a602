"""Gaussian Bayes Lab: the package behind the notebooks.

The public names are those in `lab.__all__` and `lab.show.__all__`. `__init__.pyi` lists them. Each
loads on first use, so that the command line starts at once and the first lessons never wait for
the compiler.
"""

import lazy_loader

__version__ = "0.6.0"
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
