"""Fast statistical NLP for ordinary CPUs, that shows its work.

`__init__.pyi` lists the public names. Each is imported when first used, so `import syntagma` costs nothing.
"""

import lazy_loader

__version__ = "0.1.0"
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
