"""Is this model score real? Noise in LLM evals and coherence of topic models."""

import lazy_loader

__version__ = "0.1.0"

# The public names are in __init__.pyi. Each loads on first use, so that an analysis pays only for
# its own imports.
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
