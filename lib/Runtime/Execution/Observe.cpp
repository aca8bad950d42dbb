#include "Runtime/Execution/Observe.h"

#include "Core/Support/Error.h"

#include <algorithm>

namespace postfuse::runtime {

static Extents givenStrides(const DLTensor &tensor, const Extents &extents) {
  return tensor.strides ? Extents(tensor.strides, tensor.strides + tensor.ndim)
                        : stridesOf({}, extents);
}

static int64_t readValue(const ArgumentValue &value, ElementType type,
                         const DLTensor &tensor) {
  const Port port{.index = value.argument};
  if (tensor.device.device_type != kDLCPU || !tensor.data)
    fail(port,
         ": expected data in host memory, as it gives an extent or an offset, "
         "got ",
         tensor.data ? "a device's memory" : "a null pointer");
  if (tensor.dtype.bits != bitWidth(type) || tensor.dtype.lanes != 1)
    fail(port, ": expected type ", nameOf(type), ", got ",
         formatType(tensor.dtype));
  const Extents extents = readExtents(tensor, port);
  requireElement(value, extents);
  // Whether the strides are the right ones is only known later.
  const Extents strides = givenStrides(tensor, extents);
  Size offset;
  for (int64_t axis = tensor.ndim, rest = value.element; axis-- > 0;
       rest /= extents[axis])
    offset = offset + Size(rest % extents[axis]) * strides[axis];
  return readInteger(addressOf(tensor), type, offset.constant());
}

/// Nothing for a tensor of too low a rank, which is refused later.
static std::optional<int64_t> readStride(const TensorStride &stride,
                                         const DLTensor &tensor) {
  const Port port{stride.ofResult, stride.number};
  const Extents extents = readExtents(tensor, port);
  if (stride.axis >= extents.size())
    return std::nullopt;
  // A stride that takes no step may be anything.
  if (extents[stride.axis] == 1 || std::ranges::count(extents, 0) > 0)
    return 0;
  const int64_t found = givenStrides(tensor, extents)[stride.axis];
  if (found < 0)
    fail(port, ": expected a stride that is not negative on axis ", stride.axis,
         ", got ", found);
  return found;
}

void observe(const Plan &plan, bool constant, const DLTensor *arguments,
             const DLTensor *results, Observations &observed) {
  observed.resize(plan.symbols.size());
  for (size_t symbol = 0; symbol < observed.size(); ++symbol) {
    if (const auto *value = std::get_if<ArgumentValue>(&plan.symbols[symbol])) {
      const Buffer &buffer = plan.buffers[plan.arguments[value->argument]];
      if (buffer.constant == constant)
        observed[symbol] =
            readValue(*value, buffer.type, arguments[value->argument]);
    } else if (const auto *stride =
                   std::get_if<TensorStride>(&plan.symbols[symbol])) {
      const DLTensor *tensors = stride->ofResult ? results : arguments;
      if (tensors && bufferOf(plan, *stride).constant == constant)
        observed[symbol] = readStride(*stride, tensors[stride->number]);
    }
  }
}

} // namespace postfuse::runtime
