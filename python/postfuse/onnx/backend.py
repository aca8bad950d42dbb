"""postfuse behind the interface of `onnx.backend`."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from onnx import ModelProto, NodeProto, defs, helper, shape_inference
from onnx.backend import base

import postfuse
from postfuse import Error, Model

from .errors import NeedsCallError
from .node import OPSETS
from .storage import ModelFile
from .translation import Translator


class Prepared(base.BackendRep):
    def __init__(self, model: Model):
        self.model = model

    def run(self, inputs: Any, **kwargs: Any) -> tuple[Any, ...]:
        """`inputs` is a sequence, a mapping by name, or the only input."""
        if isinstance(inputs, Mapping):
            results = self.model(**inputs)
        elif isinstance(inputs, list | tuple):
            results = self.model(*inputs)
        else:
            results = self.model(inputs)
        names = [info.name for info in self.model.outputs]
        outputs = base.namedtupledict("Outputs", names)
        return outputs(results) if len(names) == 1 else outputs(*results)


class Backend(base.Backend):
    """Keywords are those of `postfuse.compile`; Vulkan is `target="vulkan"`."""

    @classmethod
    def supports_device(cls, device: str) -> bool:
        return device.partition(":")[0] == "CPU"

    @classmethod
    def is_compatible(
        cls, model: ModelProto, device: str = "CPU", **kwargs: Any
    ) -> bool:
        try:
            Translator(ModelFile(model)).translate()
        except NeedsCallError:
            pass
        except Error:
            return False
        return cls.supports_device(device)

    @classmethod
    def prepare(cls, model: ModelProto, device: str = "CPU", **kwargs: Any) -> Prepared:
        if not cls.supports_device(device):
            raise Error(f"expected the device 'CPU', got {device!r}")
        # ONNX's test runner passes its tolerances along.
        options = {key: x for key, x in kwargs.items() if key not in ("atol", "rtol")}
        return Prepared(postfuse.compile(model, **options))

    @classmethod
    def run_node(
        cls,
        node: NodeProto,
        inputs: Any,
        device: str = "CPU",
        outputs_info: Sequence[tuple[np.dtype[Any], tuple[int, ...]]] | None = None,
        **kwargs: Any,
    ) -> tuple[Any, ...]:
        """The types of the outputs are inferred, unless `outputs_info` has them."""

        def describe(name: str, dtype: np.dtype[Any], shape: Sequence[int]) -> Any:
            code = helper.np_dtype_to_tensor_dtype(np.dtype(dtype))
            return helper.make_tensor_value_info(name, code, shape)

        if not isinstance(inputs, Mapping):
            inputs = dict(zip(filter(None, node.input), inputs, strict=True))
        arrays = {name: np.asarray(value) for name, value in inputs.items()}
        names = list(filter(None, node.output))
        outputs = list(map(helper.make_empty_tensor_value_info, names))
        if outputs_info:
            outputs = [
                describe(x, *info) for x, info in zip(names, outputs_info, strict=True)
            ]
        ports = [describe(name, x.dtype, x.shape) for name, x in arrays.items()]
        opset = kwargs.pop(
            "opset_version", min(defs.onnx_opset_version(), OPSETS[""][-1])
        )
        opsets = {node.domain: 1, "": opset}
        model = helper.make_model(
            helper.make_graph([node], "node", ports, outputs),
            opset_imports=[helper.make_opsetid(*entry) for entry in opsets.items()],
        )
        return cls.prepare(shape_inference.infer_shapes(model), device, **kwargs).run(
            arrays
        )


is_compatible = Backend.is_compatible
prepare = Backend.prepare
run_model = Backend.run_model
run_node = Backend.run_node
supports_device = Backend.supports_device
