"""The ONNX importer, which `postfuse.compile` calls.

protos      has ONNX's message classes
storage     maps the file, and parses what `wire` leaves: all but the weights
importer    walks the nodes in the order of `scheduling`; `operators` translates
            each into
graph       Python values for the graph dialect's ops, whose `extents` are
            formulas in those of the inputs, under recorded `assumptions`
groups      and for loops and branches, whose `ragged` slices become inner loops
printer     writes them as MLIR
translation does all that for typical sizes, or for those of a call
model       compiles that, and again for a call that breaks an assumption
"""

from .errors import ModelError, UnsupportedError
from .model import compile_onnx
from .storage import ModelFile, Source
from .translation import Translation, Translator

__all__ = ["ModelError", "Translation", "UnsupportedError", "compile_onnx", "translate"]


def translate(source: Source) -> Translation:
    """The model in the graph dialect, if that takes no sample inputs."""
    return Translator(ModelFile(source)).translate()
