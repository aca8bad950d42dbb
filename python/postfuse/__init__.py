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
    error.add_note(
        "postfuse needs its extension, which `pip install` builds, and that needs "
        "pthreadpool (on Debian: libpthreadpool0)."
    )
    raise

from postfuse._compiled import load
from postfuse._errors import Error
from postfuse._model import Model, Remark, TensorInfo
from postfuse._sources import compile

__all__ = ["Error", "Model", "Remark", "TensorInfo", "__version__", "compile", "load"]
