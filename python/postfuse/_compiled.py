"""A model that is one module of the runtime."""

import re
import tempfile
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from postfuse import _runtime
from postfuse._device import BufferPool, DeviceTensor
from postfuse._errors import Error
from postfuse._fork import ForkSafeLock
from postfuse._model import Model, Remark, StrPath, Tensor, TensorInfo, arrange
from postfuse._options import Options, Target
from postfuse._profile import Profile
from postfuse._progress import reporting
from postfuse._tensors import Operand, Port, dtype_of


def load(
    source: StrPath | bytes,
    *,
    target: Target = "cpu",
    threads: int | None = None,
    isa: str | None = None,
    device: str | None = None,
    progress: bool = True,
) -> Model:
    """Opens a module file, or its bytes. This needs neither MLIR nor `onnx`.

    The keywords are those of `compile`. The model does not depend on the file
    afterwards.
    """
    options = Options(
        target=target, threads=threads, isa=isa, device=device, status_line=progress
    )
    if isinstance(source, bytes):
        return CompiledModel(_runtime.load_memory(source), options)
    return CompiledModel(_runtime.load_file(source), options)


def _unpickle(contents: bytes, options: Options) -> "CompiledModel":
    return CompiledModel(_runtime.load_memory(contents), options)


class CompiledModel(Model):
    """A module, which is bound to its target by `bind` or by the first call.

    So a model that is only saved or explained needs no device, and packs nothing.
    """

    def __init__(self, module: _runtime.Module, options: Options) -> None:
        self._module = module
        self._options = options
        self._function: _runtime.Function | None = None
        self._binding = ForkSafeLock()
        self._buffers: BufferPool | None = None

        self._arguments: list[Port] = []
        self._inputs: list[Port] = []
        self._constants: list[Port] = []
        for index, native in enumerate(module.arguments):
            noun = "constant" if native.is_constant else "input"
            port = _describe(native, noun, f"arg{index}")
            self._arguments.append(port)
            (self._constants if native.is_constant else self._inputs).append(port)
        self._outputs = [
            _describe(native, "output", f"result{index}")
            for index, native in enumerate(module.results)
        ]
        self.inputs = tuple(port.info for port in self._inputs)
        self.constants = tuple(port.info for port in self._constants)
        self.outputs = tuple(port.info for port in self._outputs)

    def run(
        self, inputs: Sequence[Tensor], outputs: Sequence[Tensor] | None = None
    ) -> list[Any]:
        function = self._function
        if function is None:
            return self._run_first(inputs, outputs)
        try:
            results = function.run_arrays(inputs, outputs)
            if results is None:
                return self._convert_and_run(function, inputs, outputs)
        except Error as error:
            self._name_ports(error)
            raise
        return results

    def run_if_plain(
        self, inputs: Sequence[Tensor], outputs: Sequence[Tensor] | None
    ) -> list[Any] | None:
        """Runs if the model is bound, and the tensors are arrays that fit exactly."""
        return self._function.run_arrays(inputs, outputs) if self._function else None

    def _prepare(self, inputs: Sequence[Tensor]) -> None:
        def place(port: Port, tensor: Tensor) -> Operand:
            if isinstance(tensor, DeviceTensor) and port.is_plain:
                return Operand(tensor._memory, tensor.shape, None)
            return port.store(port.view_to_read(tensor))

        if self._function:
            self._function.result_shapes(list(map(place, self._inputs, inputs)))

    def with_threads(self, threads: int) -> "CompiledModel":
        """The same module, not yet bound."""
        return CompiledModel(self._module, replace(self._options, threads=threads))

    def __reduce__(self) -> tuple[Any, ...]:
        if self.constants and self._function:
            raise Error(
                "cannot pickle bound constants, which are packed for this machine: "
                "pickle the model that `bind` was called on, and bind it again"
            )
        with tempfile.TemporaryDirectory() as folder:
            self.save(f"{folder}/model.pfm")
            with open(f"{folder}/model.pfm", "rb") as file:
                return _unpickle, (file.read(), replace(self._options, progress=None))

    def bind(self, /, *constants: Tensor, **named: Tensor) -> Model:
        tensors = arrange(self.constants, constants, named, "constant")
        with reporting(self._options.status_line, "preparing") as report:
            if report:
                report("packing the weights", 0)
            if not tensors:
                self._bind_without_constants()
                return self
            bound = CompiledModel(self._module, self._options)
            bound._function = self._make_function(tensors)
            return bound

    def save(self, path: StrPath) -> None:
        self._module.save(path)

    def explain(self, *, full: bool = False) -> str:
        return self._module.explain(full)

    def explain_html(self, profile: Profile | None = None) -> str:
        return self._module.explain_html(profile._recorded() if profile else None)

    @property
    def remarks(self) -> tuple[Remark, ...]:
        return tuple(Remark(*fields) for fields in self._module.remarks)

    def _run_first(
        self, inputs: Sequence[Tensor], outputs: Sequence[Tensor] | None
    ) -> list[Any]:
        with reporting(self._options.status_line, "first call") as report:
            if report:
                report("packing the weights", 0)
            self._bind_without_constants()
            if report:
                report("generating code and running it", 0.5)
            return self.run(inputs, outputs)

    def _bind_without_constants(self) -> _runtime.Function:
        if self.constants:
            names = ", ".join(info.name for info in self.constants)
            raise Error(f"the model has constants: call what bind({names}) returns")
        with self._binding:
            self._function = self._function or self._make_function([])
            return self._function

    def _make_function(self, constants: Sequence[Tensor]) -> _runtime.Function:
        try:
            return _runtime.Function(
                self._module,
                constants=[
                    port.store(port.view(tensor))
                    for port, tensor in zip(self._constants, constants, strict=True)
                ],
                input_types=[port.info.dtype for port in self._inputs],
                output_types=[port.info.dtype for port in self._outputs],
                target=self._options.target,
                threads=self._options.threads or 0,
                isa=self._options.isa or "",
                device=self._options.device or "",
            )
        except Error as error:
            self._name_ports(error)
            raise

    def _convert_and_run(
        self,
        function: _runtime.Function,
        inputs: Sequence[Tensor],
        outputs: Sequence[Tensor] | None,
    ) -> list[Any]:
        """Takes all that `run_arrays` does not, and says what is wrong."""
        if any(isinstance(x, DeviceTensor) for x in (*inputs, *(outputs or ()))):
            return self._run_on_device(function, inputs, outputs)
        given = zip(self._inputs, arrange(self.inputs, inputs, {}), strict=True)
        arrays = [port.view_to_read(tensor) for port, tensor in given]
        targets = None
        if outputs is not None:
            outputs = arrange(self.outputs, outputs, {}, "output")
            given = zip(self._outputs, outputs, strict=True)
            targets = [port.view_to_write(tensor) for port, tensor in given]

        results = function.run_arrays(arrays, targets)
        if results is None:
            results = self._lay_out_and_run(function, arrays, targets)
        return results if outputs is None else list(outputs)

    def _run_on_device(
        self,
        function: _runtime.Function,
        inputs: Sequence[Tensor],
        outputs: Sequence[Tensor] | None,
    ) -> list[Any]:
        """Each tensor may lie on the host or on the device."""
        if self._buffers is None:
            self._buffers = BufferPool(function, most_idle=2 * len(self._outputs) + 1)
        buffers = self._buffers

        def place(port: Port, tensor: Tensor, is_output: bool) -> Operand:
            if isinstance(tensor, DeviceTensor) and port.is_plain:
                buffer = buffers.buffer_of(port.check_on_device(tensor))
                return Operand(buffer, tensor.shape, None)
            view = port.view_to_write if is_output else port.view_to_read
            return port.store(view(tensor))

        given = zip(self._inputs, arrange(self.inputs, inputs, {}), strict=True)
        arguments = [place(port, tensor, is_output=False) for port, tensor in given]
        if outputs is None:
            shapes = map(tuple, function.result_shapes(arguments))
            outputs = [
                (buffers.empty if port.is_plain else np.zeros)(shape, port.info.dtype)
                for port, shape in zip(self._outputs, shapes, strict=True)
            ]
        outputs = arrange(self.outputs, outputs, {}, "output")
        targets = list(zip(self._outputs, outputs, strict=True))
        results = [place(port, tensor, is_output=True) for port, tensor in targets]
        function.run(arguments, results)
        for (port, tensor), result in zip(targets, results, strict=True):
            if not isinstance(tensor, DeviceTensor):
                port.view_to_write(tensor)[...] = port.load(result)
        return list(outputs)

    def _lay_out_and_run(
        self,
        function: _runtime.Function,
        inputs: Sequence[Any],
        targets: Sequence[Any] | None,
    ) -> list[Any]:
        arguments = list(map(Port.store, self._inputs, inputs))
        if targets is None:
            forms = zip(self._outputs, function.allocate(arguments), strict=True)
            results = [port.place(*form) for port, form in forms]
        else:
            results = list(map(Port.store, self._outputs, targets))
        function.run(arguments, results)

        arrays = list(map(Port.load, self._outputs, results))
        for target, array in zip(targets or (), arrays, strict=False):
            if not np.may_share_memory(target, array):
                target[...] = array
        return arrays

    def _name_ports(self, error: Error) -> None:
        """Has `error` call tensors by their names, where the runtime counts them."""

        def label(match: re.Match[str]) -> str:
            ports = self._arguments if match[1] == "argument" else self._outputs
            # The words may also be part of a name that the message quotes.
            index = int(match[2])
            return ports[index].label if index < len(ports) else match[0]

        error.args = (re.sub(r"(?<!')\b(argument|result) (\d+)\b", label, str(error)),)


def _describe(native: _runtime.TensorInfo, noun: str, default_name: str) -> Port:
    info = TensorInfo(
        name=native.name or default_name,
        dtype=dtype_of(native.code, native.bits),
        shape=tuple(None if extent < 0 else extent for extent in native.shape),
        layout=native.layout,
    )
    return Port(info, noun, native)
