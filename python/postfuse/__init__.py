"""A fusion compiler for MLIR and ONNX models, on x86 and Vulkan.

    model = postfuse.compile("model.onnx")
    y = model(x)
    model.save("model.pfm")
    y = postfuse.load("model.pfm")(x)

The compiler, with MLIR, and the `onnx` package are loaded when first needed.
"""

try:
    from postfuse._runtime import version as __version__
except ImportError as error:
    error.add_note("postfuse needs its extension, which `pip install` builds.")
    raise

from postfuse._compiled import load
from postfuse._device import DeviceTensor
from postfuse._errors import Error
from postfuse._model import Model, Remark, TensorInfo
from postfuse._profile import Profile
from postfuse._sources import compile

__all__ = [
    "DeviceTensor",
    "Error",
    "Model",
    "Profile",
    "Remark",
    "TensorInfo",
    "__version__",
    "compile",
    "load",
]
