"""ONNX's protobuf classes, without the rest of the `onnx` package.

Importing that takes longer than compiling a small model, mostly for `ml_dtypes`. So
only its generated file is run. Protobuf keeps one class for each message, so these
are the package's own, whether that is imported earlier or later.
"""

import importlib.util
from importlib.machinery import PathFinder
from typing import TYPE_CHECKING, Any

__all__ = [
    "AttributeProto",
    "FunctionProto",
    "GraphProto",
    "ModelProto",
    "NodeProto",
    "OperatorSetIdProto",
    "TensorProto",
    "ValueInfoProto",
    "value_of",
]


def _run_generated_file() -> Any:
    package = importlib.util.find_spec("onnx")
    folders = package.submodule_search_locations if package else None
    spec = PathFinder.find_spec("onnx.onnx_ml_pb2", folders or [])
    if spec is None or spec.loader is None:
        raise ModuleNotFoundError("No module named 'onnx'", name="onnx")
    module = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(module)
    return module


if TYPE_CHECKING:
    from onnx import (
        AttributeProto,
        FunctionProto,
        GraphProto,
        ModelProto,
        NodeProto,
        OperatorSetIdProto,
        TensorProto,
        ValueInfoProto,
    )
else:
    _generated = _run_generated_file()
    AttributeProto = _generated.AttributeProto
    FunctionProto = _generated.FunctionProto
    GraphProto = _generated.GraphProto
    ModelProto = _generated.ModelProto
    NodeProto = _generated.NodeProto
    OperatorSetIdProto = _generated.OperatorSetIdProto
    TensorProto = _generated.TensorProto
    ValueInfoProto = _generated.ValueInfoProto

#: The field of each type of attribute that is no list. A list's has its type's name.
_SINGLE_FIELDS = {
    "FLOAT": "f",
    "INT": "i",
    "STRING": "s",
    "TENSOR": "t",
    "GRAPH": "g",
    "SPARSE_TENSOR": "sparse_tensor",
    "TYPE_PROTO": "tp",
}


def value_of(attribute: AttributeProto) -> Any:
    """The field that the attribute's type names, or `None` if it has no type."""
    kind = AttributeProto.AttributeType.Name(attribute.type)
    if kind in _SINGLE_FIELDS:
        return getattr(attribute, _SINGLE_FIELDS[kind])
    return None if kind == "UNDEFINED" else list(getattr(attribute, kind.lower()))
