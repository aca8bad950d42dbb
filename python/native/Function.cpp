// Calls. Row-major NumPy arrays go straight to the runtime. Python lays out any
// other tensor first, and passes it as an Operand.

#include "Bindings.h"
#include "Gil.h"
#include "NumPy.h"
#include "OutputPool.h"
#include "postfuse/postfuse.hpp"

#include <nanobind/stl/optional.h>
#include <nanobind/stl/pair.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/tuple.h>
#include <nanobind/stl/vector.h>

#include <algorithm>
#include <climits>
#include <memory_resource>
#include <numeric>

namespace nb = nanobind;
using namespace nb::literals;

namespace postfuse::python {
namespace {

using Extents = std::vector<int64_t>;

/// As in _tensors.py: an array or a buffer that holds the memory, the shape,
/// and the strides.
using Operand = std::tuple<nb::object, Extents, std::optional<Extents>>;

std::span<int64_t> allocateExtents(std::pmr::memory_resource &memory,
                                   size_t rank) {
  return {std::pmr::polymorphic_allocator<int64_t>(&memory).allocate(rank),
          rank};
}

/// An argument or a result in the signature.
class Port {
public:
  Port(size_t index, const PostfuseTensorInfo &info, nb::object type = {})
      : index(index), type(std::move(type)), dtype(info.dtype),
        shape(info.shape, info.shape + info.rank),
        isPlain(!*info.layout && info.dtype.bits >= CHAR_BIT) {}

  bool isStatic() const { return std::ranges::count(shape, dynamic) == 0; }

  /// Whether `object` is an array that can go here as it is, and has NumPy's
  /// `flags`.
  bool takes(nb::handle object, int flags) const {
    if (!isPlain || !PyArray_Check(object.ptr()))
      return false;
    PyArrayObject *array = asArray(object);
    return PyArray_CHKFLAGS(array, flags) &&
           PyArray_EquivTypes(PyArray_DESCR(array), asDescriptor(type)) &&
           std::ranges::equal(shape, shapeOf(array), fits);
  }

  DLTensor describe(PyArrayObject *array) const {
    return api::tensor(PyArray_DATA(array), dtype, shapeOf(array));
  }

  /// Nothing unless `object` is a DeviceTensor that has been moved to its
  /// device and can go here. The extents are put in `memory`.
  std::optional<DLTensor>
  describeOnDevice(nb::handle object, std::pmr::memory_resource &memory) const {
    nb::object buffer = nb::getattr(object, "_memory", nb::none());
    if (!isPlain || !nb::isinstance<api::Buffer>(buffer) ||
        !type.equal(object.attr("dtype")))
      return std::nullopt;
    nb::tuple given(object.attr("shape"));
    std::span extents = allocateExtents(memory, given.size());
    for (size_t axis = 0; axis < extents.size(); ++axis)
      extents[axis] = nb::cast<int64_t>(given[axis]);
    if (!std::ranges::equal(shape, extents, fits))
      return std::nullopt;
    return nb::cast<const api::Buffer &>(buffer).tensor(dtype, extents);
  }

  DLTensor describe(const Operand &operand) const {
    const auto &[memory, extents, strides] = operand;
    if (nb::isinstance<api::Buffer>(memory))
      return nb::cast<const api::Buffer &>(memory).tensor(dtype, extents);
    if (!PyArray_Check(memory.ptr()))
      throw nb::type_error("expected an operand's memory to be an array");
    DLTensor tensor =
        api::tensor(PyArray_DATA(asArray(memory)), dtype, extents);
    if (strides)
      tensor.strides = const_cast<int64_t *>(strides->data());
    return tensor;
  }

  /// Among all arguments, or among the results.
  size_t index;
  /// A numpy.dtype.
  nb::object type;
  DLDataType dtype;
  Extents shape;
  /// Row-major, with whole bytes for each element.
  bool isPlain;

private:
  static constexpr int64_t dynamic = -1;

  static bool fits(int64_t wanted, int64_t found) {
    return wanted == found || wanted == dynamic;
  }

  static std::span<const int64_t> shapeOf(PyArrayObject *array) {
    return {PyArray_DIMS(array), static_cast<size_t>(PyArray_NDIM(array))};
  }
};

/// Puts each of `arrays` in its place in `tensors`, if `ports` take them all.
/// They take device tensors only if there is `memory` for the extents.
bool place(std::span<const Port> ports, const nb::tuple &arrays, int flags,
           std::span<DLTensor> tensors, std::pmr::memory_resource *memory) {
  if (arrays.size() != ports.size())
    return false;
  const Port *port = ports.data();
  for (nb::handle array : arrays) {
    std::optional<DLTensor> tensor;
    if (port->takes(array, flags))
      tensor = port->describe(asArray(array));
    else if (memory)
      tensor = port->describeOnDevice(array, *memory);
    if (!tensor)
      return false;
    tensors[port->index] = *tensor;
    ++port;
  }
  return true;
}

/// `count` tensors, with `operands` in the places of `ports`.
std::vector<DLTensor> describe(std::span<const Port> ports,
                               const std::vector<Operand> &operands,
                               size_t count) {
  std::vector<DLTensor> tensors(count);
  for (size_t number = 0; number < ports.size(); ++number)
    tensors[ports[number].index] = ports[number].describe(operands.at(number));
  return tensors;
}

class Function {
public:
  Function(const api::Module &module, const std::vector<Operand> &constants,
           const std::vector<nb::object> &inputTypes,
           const std::vector<nb::object> &outputTypes,
           const std::string &target, size_t threads, const std::string &isa,
           const std::string &device) {
    std::vector<Port> constantPorts;
    for (const PostfuseTensorInfo &info : module.arguments()) {
      if (info.isConstant)
        constantPorts.emplace_back(argumentCount, info);
      else
        inputs.emplace_back(argumentCount, info, inputTypes.at(inputs.size()));
      ++argumentCount;
    }
    for (const PostfuseTensorInfo &info : module.results())
      outputs.emplace_back(outputs.size(), info,
                           outputTypes.at(outputs.size()));

    std::vector<DLTensor> arguments =
        describe(constantPorts, constants, argumentCount);
    WithoutGil unlocked;
    function = module.bind(arguments, {.target = target.c_str(),
                                       .isa = isa.c_str(),
                                       .device = device.c_str(),
                                       .threads = threads});
  }

  nb::object runArrays(nb::handle givenInputs, nb::handle givenOutputs) const {
    // Only a long signature takes memory from the heap.
    constexpr size_t tensorsOnStack = 32;
    std::array<DLTensor, tensorsOnStack> stack;
    std::pmr::monotonic_buffer_resource memory(stack.data(), sizeof stack);
    std::pmr::vector<DLTensor> tensors(argumentCount + outputs.size(), &memory);
    std::span arguments = std::span(tensors).first(argumentCount);
    std::span results = std::span(tensors).subspan(argumentCount);

    // Unlike a list, a tuple holds on to the arrays while other threads run.
    nb::tuple inputArrays(givenInputs);
    // Python allocates the outputs of a call with device tensors.
    if (!place(inputs, inputArrays, NPY_ARRAY_C_CONTIGUOUS, arguments,
               givenOutputs.is_none() ? nullptr : &memory))
      return nb::none();
    nb::list outputArrays;
    if (givenOutputs.is_none()) {
      if (!std::ranges::all_of(outputs, &Port::isPlain))
        return nb::none();
      allocate(arguments, results, outputArrays, memory);
    } else {
      nb::tuple given(givenOutputs);
      if (!place(outputs, given, NPY_ARRAY_C_CONTIGUOUS | NPY_ARRAY_WRITEABLE,
                 results, &memory))
        return nb::none();
      outputArrays.extend(given);
    }
    runUnlocked(arguments, results);
    return outputArrays;
  }

  /// The shape of each result, and an array of as many bytes as it takes.
  std::vector<std::pair<Extents, nb::object>>
  allocateBytes(const std::vector<Operand> &operands) const {
    std::vector<DLTensor> arguments = describe(inputs, operands, argumentCount);
    std::vector<api::ResultShape> forms;
    size_t bytes = 0;
    for (const Port &port : outputs)
      bytes += forms.emplace_back(function->resultShape(arguments, port.index))
                   .bytes;
    OutputPool::Scope scope(pool, bytes);
    std::vector<std::pair<Extents, nb::object>> results;
    results.reserve(forms.size());
    for (const api::ResultShape &form : forms) {
      int64_t size = form.bytes;
      results.emplace_back(form.shape, makeArray(byteType(), {&size, 1}));
    }
    return results;
  }

  api::Buffer allocateBuffer(size_t bytes) const {
    WithoutGil unlocked;
    return function->allocate(bytes);
  }

  std::vector<Extents>
  resultShapes(const std::vector<Operand> &operands) const {
    std::vector<DLTensor> arguments = describe(inputs, operands, argumentCount);
    std::vector<Extents> shapes;
    shapes.reserve(outputs.size());
    for (const Port &port : outputs)
      shapes.push_back(function->resultShape(arguments, port.index).shape);
    return shapes;
  }

  void run(const std::vector<Operand> &arguments,
           const std::vector<Operand> &results) const {
    runUnlocked(describe(inputs, arguments, argumentCount),
                describe(outputs, results, outputs.size()));
  }

private:
  /// Adds a new array for each output to `arrays`, and describes it in
  /// `results`.
  void allocate(std::span<const DLTensor> arguments,
                std::span<DLTensor> results, nb::list &arrays,
                std::pmr::memory_resource &memory) const {
    for (const Port &port : outputs) {
      std::span shape = allocateExtents(memory, port.shape.size());
      std::ranges::copy(port.shape, shape.begin());
      results[port.index] = api::tensor(nullptr, port.dtype, shape);
    }
    if (!std::ranges::all_of(outputs, &Port::isStatic))
      function->resultShapes(arguments, results);

    size_t bytes = 0;
    for (const DLTensor &result : results)
      bytes += std::accumulate(result.shape, result.shape + result.ndim,
                               size_t{result.dtype.bits} / CHAR_BIT,
                               std::multiplies());
    OutputPool::Scope scope(pool, bytes);
    for (const Port &port : outputs) {
      DLTensor &result = results[port.index];
      nb::object array =
          makeArray(port.type, {result.shape, port.shape.size()});
      result.data = PyArray_DATA(asArray(array));
      arrays.append(array);
    }
  }

  void runUnlocked(std::span<const DLTensor> arguments,
                   std::span<const DLTensor> results) const {
    WithoutGil unlocked;
    function->run(arguments, results);
  }

  /// With the constants.
  size_t argumentCount = 0;
  std::vector<Port> inputs;
  std::vector<Port> outputs;
  OutputPool pool;
  /// Always set, once constructed.
  std::optional<api::Function> function;
};

std::span<std::byte> bytesOf(nb::handle object, int flags) {
  if (!PyArray_Check(object.ptr()) || !PyArray_CHKFLAGS(asArray(object), flags))
    throw nb::type_error("expected a row-major array");
  PyArrayObject *array = asArray(object);
  return {static_cast<std::byte *>(PyArray_DATA(array)),
          static_cast<size_t>(PyArray_NBYTES(array))};
}

void defineBuffer(nb::module_ &scope) {
  nb::class_<api::Buffer>(scope, "Buffer")
      .def("write",
           [](api::Buffer &self, nb::handle array) {
             std::span bytes = bytesOf(array, NPY_ARRAY_C_CONTIGUOUS);
             WithoutGil unlocked;
             self.write(bytes);
           })
      .def("read", [](const api::Buffer &self, nb::handle array) {
        std::span bytes =
            bytesOf(array, NPY_ARRAY_C_CONTIGUOUS | NPY_ARRAY_WRITEABLE);
        WithoutGil unlocked;
        self.read(bytes);
      });
}

} // namespace

void defineFunction(nb::module_ &scope) {
  importNumPy();
  defineBuffer(scope);
  using Types = const std::vector<nb::object> &;
  using Text = const std::string &;
  nb::class_<Function>(scope, "Function")
      .def(nb::init<const api::Module &, const std::vector<Operand> &, Types,
                    Types, Text, size_t, Text, Text>(),
           "module"_a, nb::kw_only(), "constants"_a, "input_types"_a,
           "output_types"_a, "target"_a, "threads"_a, "isa"_a, "device"_a)
      .def("run_arrays", &Function::runArrays, nb::arg(), nb::arg().none())
      .def("allocate_buffer", &Function::allocateBuffer)
      .def("result_shapes", &Function::resultShapes)
      .def("allocate", &Function::allocateBytes)
      .def("run", &Function::run);
}

} // namespace postfuse::python
