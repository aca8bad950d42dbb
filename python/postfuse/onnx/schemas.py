"""What the `onnx` package knows of an op: its defaults, and perhaps a body."""

from collections.abc import Sequence
from functools import cache

from onnx import AttributeProto, FunctionProto, NodeProto, TypeProto, defs, helper

from .errors import UnsupportedError
from .graph import Tensor


@cache
def find_schema(op_type: str, opset: int, domain: str) -> defs.OpSchema | None:
    try:
        return defs.get_schema(op_type, opset, domain)
    except (defs.SchemaError, TypeError):
        return None


def default_attributes(schema: defs.OpSchema) -> dict[str, AttributeProto]:
    return {
        name: attribute.default_value
        for name, attribute in schema.attributes.items()
        if attribute.default_value.type != AttributeProto.UNDEFINED
    }


def has_body(schema: defs.OpSchema) -> bool:
    return schema.has_function or schema.has_context_dependent_function  # type: ignore[attr-defined]


def _type_of(tensor: Tensor | None) -> TypeProto:
    if tensor is None:
        return TypeProto()
    shape = [extent if isinstance(extent, int) else None for extent in tensor.shape]
    return helper.make_tensor_type_proto(tensor.element.code, shape)


def expand(
    schema: defs.OpSchema, opset: int, node: NodeProto, inputs: Sequence[Tensor | None]
) -> FunctionProto:
    """The body that ONNX defines for `node`."""

    def newest(versions: Sequence[int]) -> int:
        return max((x for x in versions if x <= opset), default=min(versions))

    if schema.has_context_dependent_function:  # type: ignore[attr-defined]
        body = schema.get_context_dependent_function_with_opset_version(  # type: ignore[attr-defined]
            newest(schema.context_dependent_function_opset_versions),  # type: ignore[attr-defined]
            node.SerializeToString(),
            [_type_of(tensor).SerializeToString() for tensor in inputs],
        )
    else:
        version = newest(schema.function_opset_versions)  # type: ignore[attr-defined]
        body = schema.get_function_with_opset_version(version)  # type: ignore[attr-defined]
    function = FunctionProto.FromString(body)
    if not function.node:
        raise UnsupportedError("inputs and attributes for which ONNX gives no body")
    return function
