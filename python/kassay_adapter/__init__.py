"""What every Python adapter needs to speak kassay's worker protocol (docs/protocol.md).

Importing this package loads nothing beyond the standard library, so `hello` stays quick.
"""

from .failure import Failure, compiling
from .image import Image
from .request import Arg, Build, Json, Kernel
from .server import Adapter, serve

__all__ = ["Adapter", "Arg", "Build", "Failure", "Image", "Json", "Kernel", "compiling", "serve"]
