"""Takes the weights out of a serialized model, before protobuf parses it.

Protobuf would copy every tensor. So each large `raw_data` is replaced by a
reference to its place in the file.
"""

from collections.abc import Iterator

from google.protobuf.message import DecodeError  # type: ignore[import-untyped,unused-ignore]

from .printer import MAX_INLINE_BYTES
from .protos import (
    AttributeProto,
    FunctionProto,
    GraphProto,
    ModelProto,
    NodeProto,
    TensorProto,
)

#: For each message, the numbers of the fields under which tensors lie.
_FIELDS_WITH_TENSORS: dict[type, dict[int, type]] = {
    ModelProto: {7: GraphProto, 25: FunctionProto},
    FunctionProto: {7: NodeProto},
    GraphProto: {1: NodeProto, 5: TensorProto},
    NodeProto: {5: AttributeProto},
    AttributeProto: {5: TensorProto, 6: GraphProto},
    TensorProto: {},
}
_RAW_DATA = 9
_VARINT, _FIXED64, _BYTES, _FIXED32 = 0, 1, 2, 5
#: Protobuf's own limit.
_MAX_NESTING = 100
#: In one message. That is more than the nodes and tensors of any graph that works.
_MAX_FIELDS = 1_000_000
#: The key in `external_data` for the bytes of the file that `raw_data` took up.
_STRIPPED = "postfuse.raw_data"


def _read_varint(data: memoryview, position: int, end: int) -> tuple[int, int]:
    if position < end and (first := data[position]) < 0x80:
        return first, position + 1
    value = 0
    for shift, byte in enumerate(data[position : min(position + 10, end)]):
        value |= (byte & 0x7F) << 7 * shift
        if byte < 0x80:
            return value, position + shift + 1
    raise DecodeError(f"a number at byte {position} has no end")


def _encode_varint(value: int) -> bytes:
    encoded = bytearray()
    while value >= 0x80:
        encoded.append(value & 0x7F | 0x80)
        value >>= 7
    return bytes([*encoded, value])


def _scan(data: memoryview, start: int, end: int) -> Iterator[tuple[int, ...]]:
    """The number of each field, its start, that of its payload, and its end."""
    for _ in range(_MAX_FIELDS + 1):
        if start == end:
            return
        tag, payload = _read_varint(data, start, end)
        if tag >> 3 == 0:
            raise DecodeError(f"the field at byte {start} has no number")
        if tag & 7 == _BYTES:
            length, payload = _read_varint(data, payload, end)
        elif tag & 7 == _VARINT:
            length = _read_varint(data, payload, end)[1] - payload
        elif tag & 7 in (_FIXED32, _FIXED64):
            length = 4 if tag & 7 == _FIXED32 else 8
        else:
            raise DecodeError(f"the field at byte {start} has no known wire type")
        if payload + length > end:
            raise DecodeError(f"the field at byte {start} is cut short")
        yield tag >> 3, start, payload, payload + length
        start = payload + length
    raise DecodeError(f"a message has more than {_MAX_FIELDS} fields")


def _strip(data: memoryview, message: type, start: int, end: int, depth: int) -> bytes:
    """The `message` between `start` and `end`, without its large tensors' data."""
    if depth > _MAX_NESTING:
        raise DecodeError(f"messages nest more than {_MAX_NESTING} deep")
    parts: list[bytes | memoryview] = []
    for number, first, payload, last in _scan(data, start, end):
        is_large = last - payload > MAX_INLINE_BYTES
        if is_large and (inner := _FIELDS_WITH_TENSORS[message].get(number)):
            stripped = _strip(data, inner, payload, last, depth + 1)
            tag = _encode_varint(number << 3 | _BYTES)
            parts += [tag, _encode_varint(len(stripped)), stripped]
        elif is_large and message is TensorProto and number == _RAW_DATA:
            reference = TensorProto()
            reference.external_data.add(key=_STRIPPED, value=f"{payload}:{last}")
            parts.append(reference.SerializeToString())
        else:
            parts.append(data[first:last])
    return b"".join(parts)


def strip_weights(model: memoryview) -> bytes:
    """Raises `DecodeError` for what it cannot follow."""
    return _strip(model, ModelProto, 0, len(model), 0)


def find_stripped(tensor: TensorProto) -> slice | None:
    """Where the model's bytes hold the `raw_data` that was taken out of `tensor`."""
    places = [entry.value for entry in tensor.external_data if entry.key == _STRIPPED]
    return slice(*map(int, places[-1].split(":")[:2])) if places else None
