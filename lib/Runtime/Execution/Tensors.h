#ifndef POSTFUSE_RUNTIME_EXECUTION_TENSORS_H
#define POSTFUSE_RUNTIME_EXECUTION_TENSORS_H

#include "Core/Plan/Symbols.h"
#include "Runtime/Execution/DeviceMemory.h"

#include <dlpack/dlpack.h>

namespace postfuse::runtime {

DLDataType dataTypeOf(ElementType type);
/// Such as `s8`.
std::string formatType(DLDataType type);

/// The strides of a tensor, in elements; none if `layout` is blocked. An extent
/// may be -1 for one that is unknown, and so are the strides that depend on it
/// or on a symbol.
Extents stridesOf(const Layout &layout, const Extents &extents);

/// Nothing for row-major, a tag such as `aBcd16b`, or `strided`.
std::string nameOf(const Layout &layout);

/// The address of the first element.
inline std::byte *addressOf(const DLTensor &tensor) {
  return static_cast<std::byte *>(tensor.data) + tensor.byte_offset;
}

/// An argument or a result, by its place in the signature.
struct Port {
  bool isResult = false;
  unsigned index = 0;

  unsigned bufferIn(const Plan &plan) const {
    return (isResult ? plan.results : plan.arguments)[index];
  }
};

/// Prints such as `argument 2`.
std::ostream &operator<<(std::ostream &stream, Port port);

/// The arguments that are constant, or those that are not.
std::vector<Port> argumentPorts(const Plan &plan, bool constant);

/// Throws Error if the tensor's rank or shape is senseless.
Extents readExtents(const DLTensor &tensor, Port port);

/// What the tensor for one buffer has to be, once its extents are known.
class TensorForm {
public:
  TensorForm(const Plan &plan, Port port, std::span<const int64_t> symbols)
      : TensorForm(plan, port, symbols,
                   bytesOf(plan.buffers[port.bufferIn(plan)], symbols)) {}
  /// For a caller that knows the buffer's size already.
  TensorForm(const Plan &plan, Port port, std::span<const int64_t> symbols,
             size_t bytes);

  /// Whether `tensor` has this form. Its data is not looked at.
  bool fits(const DLTensor &tensor) const {
    return fitsType(tensor.dtype) && fitsShape(tensor) &&
           (tensor.strides ? fitsStrides(tensor.strides) : !needsStrides);
  }

  /// The address of `tensor`. Throws Error unless it has its data, on the host
  /// or on `device`, which may be null.
  std::byte *locate(const DLTensor &tensor, const DeviceMemory *device) const {
    if (!hasData(tensor)) [[unlikely]]
      refuse(tensor);
    if (tensor.device.device_type != kDLCPU) [[unlikely]]
      requireOnDevice(tensor, device);
    return addressOf(tensor);
  }

  /// Throws Error with the reason why `tensor` does not fit or has no data.
  [[noreturn]] void refuse(const DLTensor &tensor) const;

  /// A tensor of this form at `data`. It points into this object.
  DLTensor describe(const void *data) const;

  Port port;
  unsigned buffer;
  size_t bytes;
  Extents extents;
  /// In elements. A blocked layout has none.
  Extents strides;

private:
  bool hasData(const DLTensor &tensor) const {
    return tensor.data || bytes == 0;
  }

  void requireOnDevice(const DLTensor &tensor,
                       const DeviceMemory *device) const;

  bool fitsType(DLDataType found) const {
    return (found.code == type.code || found.code == otherCode) &&
           found.bits == type.bits && found.lanes == 1;
  }

  bool fitsShape(const DLTensor &tensor) const {
    if (static_cast<size_t>(tensor.ndim) != extents.size() ||
        (tensor.ndim && !tensor.shape))
      return false;
    for (size_t axis = 0; axis < extents.size(); ++axis)
      if (tensor.shape[axis] != extents[axis])
        return false;
    return true;
  }

  bool fitsStrides(const int64_t *found) const;

  DLDataType type;
  /// A signless integer has two codes.
  uint8_t otherCode;
  bool needsStrides = false;
};

} // namespace postfuse::runtime

#endif // POSTFUSE_RUNTIME_EXECUTION_TENSORS_H
