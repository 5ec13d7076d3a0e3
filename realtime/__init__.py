"""Face landmarks and head pose, by a two-stage Active Appearance Model."""

import lazy_loader

__version__ = "0.2.0"

# The exports are listed in __init__.pyi and imported on first use, so that `aam --help` loads
# neither Numba nor OpenCV.
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
