"""Small models, and tensors of another library, for several test files."""

import ctypes

import numpy as np
import onnx
import onnx.parser

ADD = """
func.func @main(%a: tensor<?x3xf32> {postfuse.name = "a"},
                %b: tensor<?x3xf32> {postfuse.name = "b"})
    -> (tensor<?x3xf32> {postfuse.name = "sum"}) {
  %0 = postfuse.binary add %a, %b
      : tensor<?x3xf32>, tensor<?x3xf32> -> tensor<?x3xf32>
  return %0 : tensor<?x3xf32>
}
"""

LAYER = """
func.func @main(%w: tensor<5x4xi8> {postfuse.constant}, %x: tensor<?x4xui8>)
    -> tensor<?x5xi32> {
  %0 = postfuse.inner_product %x, %w
      : tensor<?x4xui8>, tensor<5x4xi8> -> tensor<?x5xi32>
  %1 = postfuse.shift right %0 by 2 : tensor<?x5xi32>
  return %1 : tensor<?x5xi32>
}
"""

WEIGHTS = np.arange(12, dtype=np.float32).reshape(4, 3) - 5


def reorder(source, destination):
    """MLIR that converts between two tensor types, given as `2x3xf32`."""
    return f"""
    func.func @main(%x: tensor<{source}>) -> tensor<{destination}> {{
      %0 = postfuse.reorder %x : tensor<{source}> -> tensor<{destination}>
      return %0 : tensor<{destination}>
    }}"""


def dense_model():
    """An ONNX model whose outputs are `x @ WEIGHTS`, and its relu."""
    model = onnx.parser.parse_model("""
    <ir_version: 10, opset_import: ["": 21]>
    dense (float[batch, 4] x) => (float[batch, 3] raw, float[batch, 3] active) {
      raw = MatMul(x, w)
      active = Relu(raw)
    }""")
    model.graph.initializer.append(onnx.numpy_helper.from_array(WEIGHTS, "w"))
    return model


class Foreign:
    """A tensor that has only DLPack's protocol, on the memory of `array`.

    `element` overrides DLPack's code and bits, for types that NumPy cannot export.
    `flags` are added to DLPack's.
    """

    def __init__(self, array, element=None, device=1, flags=0):
        self.array, self.element, self.device = array, element, device
        self.flags = flags

    def __dlpack_device__(self):
        return self.device, 0

    def __dlpack__(self, **keywords):
        capsule = self.array.__dlpack__(**keywords)
        get = ctypes.pythonapi.PyCapsule_GetPointer
        get.restype = ctypes.c_void_p
        get.argtypes = [ctypes.py_object, ctypes.c_char_p]
        address = get(capsule, b"dltensor_versioned")
        # The offsets of `flags` and `dl_tensor.dtype` in DLManagedTensorVersioned.
        ctypes.c_uint64.from_address(address + 24).value |= self.flags
        if self.element:
            (ctypes.c_uint8 * 2).from_address(address + 52)[:] = self.element
        return capsule


class OldForeign(Foreign):
    """The same from before DLPack 1.0."""

    def __dlpack__(self, stream=None):
        return self.array.__dlpack__()
