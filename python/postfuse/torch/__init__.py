"""The back end for `torch.compile`. Importing it registers the name "postfuse".

    model = torch.compile(model, backend="postfuse")

dynamo          takes a graph from `torch.compile`, and has it made functional
exported        does the same for `postfuse.compile` of an `ExportedProgram`
decompositions  says which ops PyTorch is to spell out in others first
partition       cuts the graph into segments, and the ops that stay in PyTorch
translation     writes a segment with the ONNX importer's builder; `operators`
                has a function for each op, which sees it as a `site`
segment         compiles and calls it, with `weights` packed once and `tensors`
                shared with PyTorch
"""

from torch._dynamo import list_backends, register_backend

from .dynamo import backend, explain, remarks

__all__ = ["backend", "explain", "remarks"]

# If the package is installed, its entry point has the name already.
if "postfuse" not in list_backends():
    register_backend(backend, "postfuse")
