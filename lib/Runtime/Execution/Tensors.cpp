#include "Runtime/Execution/Tensors.h"

#include "Core/Support/Error.h"
#include "postfuse/postfuse.h"

#include <algorithm>
#include <numeric>

namespace postfuse::runtime {
namespace {

uint8_t typeCodeOf(ElementType type) {
  switch (type) {
  case ElementType::F64:
  case ElementType::F32:
  case ElementType::F16:
    return kDLFloat;
  case ElementType::BF16:
    return kDLBfloat;
  case ElementType::E4M3:
    return PostfuseCodeFloat8E4M3;
  case ElementType::E5M2:
    return PostfuseCodeFloat8E5M2;
  case ElementType::Bool:
    return PostfuseCodeBool;
  default:
    if (isFloat(type))
      fail("expected a float type that has a DLPack code, got ", nameOf(type));
    return isSignedInteger(type) ? kDLInt : kDLUInt;
  }
}

std::string formatStrides(const int64_t *strides, size_t rank) {
  if (!strides)
    return "none";
  std::string text = "[";
  for (size_t axis = 0; axis < rank; ++axis)
    text += (axis ? ", " : "") + std::to_string(strides[axis]);
  return text + "]";
}

/// Whether each stride steps over all the axes with smaller strides.
bool keepsElementsApart(const Extents &extents, const Extents &strides) {
  std::vector<std::pair<int64_t, int64_t>> axes;
  for (size_t axis = 0; axis < strides.size(); ++axis)
    if (extents[axis] > 1)
      axes.emplace_back(strides[axis], extents[axis]);
  std::ranges::sort(axes);
  int64_t span = 1;
  for (const auto &[stride, extent] : axes) {
    if (stride < span)
      return false;
    span += (extent - 1) * stride;
  }
  return true;
}

} // namespace

std::string formatType(DLDataType type) {
  for (size_t number = 0; number < elementTraits.size(); ++number) {
    DLDataType known = dataTypeOf(static_cast<ElementType>(number));
    if (type.code == known.code && type.bits == known.bits && type.lanes == 1)
      return std::string(elementTraits[number].name);
  }
  return "{code " + std::to_string(type.code) + ", bits " +
         std::to_string(type.bits) + ", lanes " + std::to_string(type.lanes) +
         "}";
}

DLDataType dataTypeOf(ElementType type) {
  return {typeCodeOf(type), static_cast<uint8_t>(bitWidth(type)), 1};
}

Extents stridesOf(const Layout &layout, const Extents &extents) {
  if (!layout.blocks.empty() || !layout.strides.empty()) {
    Extents strides;
    for (const Size &stride : layout.strides)
      strides.push_back(stride.isConstant() ? stride.constant() : -1);
    return strides;
  }
  std::vector<unsigned> order = layout.order;
  if (order.empty()) {
    order.resize(extents.size());
    std::iota(order.begin(), order.end(), 0);
  }
  Extents strides(extents.size());
  // Only an empty tensor can wrap, and then its strides mean nothing.
  uint64_t stride = 1;
  bool isKnown = true;
  for (auto axis = order.rbegin(); axis != order.rend(); ++axis) {
    strides[*axis] = isKnown ? static_cast<int64_t>(stride) : -1;
    stride *= extents[*axis];
    isKnown &= extents[*axis] >= 0;
  }
  return strides;
}

std::string nameOf(const Layout &layout) {
  if (layout.isRowMajor())
    return "";
  if (!layout.strides.empty())
    return "strided";
  std::string tag;
  for (unsigned axis : layout.order)
    tag += static_cast<char>((layout.blockExtent(axis) > 1 ? 'A' : 'a') + axis);
  for (Layout::Block block : layout.blocks)
    tag += std::to_string(block.extent) + static_cast<char>('a' + block.axis);
  return tag;
}

std::ostream &operator<<(std::ostream &stream, Port port) {
  return stream << (port.isResult ? "result " : "argument ") << port.index;
}

std::vector<Port> argumentPorts(const Plan &plan, bool constant) {
  std::vector<Port> ports;
  for (unsigned index = 0; index < plan.arguments.size(); ++index)
    if (plan.buffers[plan.arguments[index]].constant == constant)
      ports.push_back({.index = index});
  return ports;
}

Extents readExtents(const DLTensor &tensor, Port port) {
  // NumPy's limit. A larger number is taken for an uninitialised tensor.
  constexpr int rankLimit = 64;
  if (tensor.ndim < 0 || tensor.ndim > rankLimit)
    fail(port, ": expected a rank from 0 to ", rankLimit, ", got ",
         tensor.ndim);
  if (tensor.ndim && !tensor.shape)
    fail(port, ": expected a shape, got a null pointer");
  return {tensor.shape, tensor.shape + tensor.ndim};
}

TensorForm::TensorForm(const Plan &plan, Port port,
                       std::span<const int64_t> symbols, size_t bytes)
    : port(port), buffer(port.bufferIn(plan)), bytes(bytes) {
  const Buffer &declared = plan.buffers[buffer];
  extents = extentsOf(declared, symbols);
  type = dataTypeOf(declared.type);
  otherCode =
      declared.signless && type.code == kDLInt ? uint8_t{kDLUInt} : type.code;
  strides = stridesOf(declared.layout.resolve(symbols), extents);
  if (port.isResult && bytes > 0 &&
      !std::ranges::all_of(declared.layout.strides, &Size::isConstant) &&
      !keepsElementsApart(extents, strides))
    fail(port, ": expected strides that keep the elements of shape ",
         formatShape(extents), " apart, got ",
         formatStrides(strides.data(), strides.size()));
  needsStrides = !declared.layout.isRowMajor() && !strides.empty() &&
                 !fitsStrides(stridesOf({}, extents).data());
}

bool TensorForm::fitsStrides(const int64_t *found) const {
  if (bytes == 0)
    return true;
  if (strides.size() != extents.size())
    return false;
  for (size_t axis = 0; axis < extents.size(); ++axis)
    if (found[axis] != strides[axis] && extents[axis] != 1)
      return false;
  return true;
}

void TensorForm::requireOnDevice(const DLTensor &tensor,
                                 const DeviceMemory *device) const {
  if (!device || tensor.device.device_type != kDLVulkan)
    fail(port, ": expected host memory (kDLCPU)",
         device ? " or a buffer (kDLVulkan)" : "", ", got device type ",
         static_cast<int>(tensor.device.device_type));
  try {
    if (bytes > 0)
      device->requireTensor(addressOf(tensor), bytes);
  } catch (const Error &error) {
    fail(port, ": ", error.what());
  }
}

void TensorForm::refuse(const DLTensor &tensor) const {
  if (!fitsType(tensor.dtype))
    fail(port, ": expected type ", formatType(type), ", got ",
         formatType(tensor.dtype));
  if (!fitsShape(tensor))
    fail(port, ": expected shape ", formatShape(extents), ", got ",
         formatShape(readExtents(tensor, port)));
  if (!hasData(tensor))
    fail(port, ": expected ", bytes, " bytes of data, got a null pointer");
  std::string found = formatStrides(tensor.strides, extents.size());
  if (strides.empty())
    fail(port, ": expected no strides, as its layout is blocked, got ", found);
  fail(port, ": expected strides ",
       formatStrides(strides.data(), strides.size()), ", got ", found);
}

DLTensor TensorForm::describe(const void *data) const {
  return {.data = const_cast<void *>(data),
          .device = {kDLCPU, 0},
          .ndim = static_cast<int>(extents.size()),
          .dtype = type,
          .shape = const_cast<int64_t *>(extents.data()),
          .strides =
              needsStrides ? const_cast<int64_t *>(strides.data()) : nullptr};
}

} // namespace postfuse::runtime
