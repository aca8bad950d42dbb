// Another library's tensor as a NumPy array. numpy.from_dlpack refuses bf16,
// fp8 and 4-bit integers.

#include "Bindings.h"
#include "NumPy.h"
#include "postfuse/postfuse.hpp"

#include <nanobind/ndarray.h>
#include <nanobind/stl/tuple.h>
#include <nanobind/stl/vector.h>

#include <climits>

namespace nb = nanobind;

namespace postfuse::python {
namespace {

/// The start of DLPack 1's DLManagedTensorVersioned, which older headers lack.
struct VersionedHeader {
  uint32_t major;
  uint32_t minor;
  void *context;
  void *deleter;
  uint64_t flags;
};

/// DLPACK_FLAG_BITMASK_IS_COPIED and
/// DLPACK_FLAG_BITMASK_IS_SUBBYTE_TYPE_PADDED.
constexpr uint64_t copiedFlag = 2;
constexpr uint64_t paddedFlag = 4;

/// nanobind reads only the flag for tensors that are read-only.
uint64_t flagsOf(nb::handle capsule) {
  constexpr const char *name = "dltensor_versioned";
  if (!PyCapsule_IsValid(capsule.ptr(), name))
    return 0;
  const auto *header =
      static_cast<VersionedHeader *>(PyCapsule_GetPointer(capsule.ptr(), name));
  return header->major == 1 ? header->flags : 0;
}

class BorrowedTensor {
public:
  /// Consumes what `__dlpack__` returned.
  explicit BorrowedTensor(nb::handle capsule) : flags(flagsOf(capsule)) {
    nb::ndarray<> writable;
    isWritable = nb::try_cast(capsule, writable, /*convert=*/false);
    if (isWritable)
      tensor = nb::ndarray<nb::ro>(writable);
    else if (!nb::try_cast(capsule, tensor, /*convert=*/false))
      throw api::Error("`__dlpack__` did not return a tensor of DLPack 1");
    // What is written to a copy never reaches the producer.
    isWritable &= (flags & copiedFlag) == 0;
  }

  std::tuple<int, int, int> dtype() const {
    return {tensor.dtype().code, tensor.dtype().bits, tensor.dtype().lanes};
  }

  std::vector<int64_t> shape() const {
    return {tensor.shape_ptr(), tensor.shape_ptr() + tensor.ndim()};
  }

  bool isPadded() const { return (flags & paddedFlag) != 0; }

  /// The elements, for a `type` of their width.
  nb::object view(nb::handle type) const {
    std::vector<int64_t> strides(tensor.ndim());
    for (size_t axis = 0; axis < strides.size(); ++axis)
      strides[axis] = tensor.stride(axis) * tensor.itemsize();
    return lend(type, shape(), strides.data());
  }

  /// The bytes, for elements that are narrower than one.
  nb::object viewPacked() const {
    if (!isRowMajor())
      throw api::Error("expected a row-major tensor, as its elements are "
                       "packed, got one with other strides");
    int64_t bits = tensor.size() * tensor.dtype().bits;
    int64_t bytes = (bits + CHAR_BIT - 1) / CHAR_BIT;
    return lend(byteType(), {&bytes, 1}, nullptr);
  }

private:
  bool isRowMajor() const {
    int64_t stride = 1;
    for (size_t axis = tensor.ndim(); axis--;
         stride *= tensor.shape_ptr()[axis])
      if (tensor.shape(axis) > 1 && tensor.stride(axis) != stride)
        return tensor.size() == 0;
    return true;
  }

  /// An array on the tensor's memory, which keeps this object alive.
  nb::object lend(nb::handle type, std::span<const int64_t> shape,
                  const int64_t *strides) const {
    // An empty tensor may have no address.
    if (tensor.size() == 0)
      return makeArray(type, shape);
    nb::object array =
        makeArray(type, shape, strides, const_cast<void *>(tensor.data()),
                  isWritable ? NPY_ARRAY_WRITEABLE : 0);
    if (PyArray_SetBaseObject(asArray(array), nb::find(this).release().ptr()))
      throw nb::python_error();
    return array;
  }

  uint64_t flags;
  nb::ndarray<nb::ro> tensor;
  bool isWritable;
};

} // namespace

void defineBorrowedTensor(nb::module_ &scope) {
  importNumPy();
  nb::class_<BorrowedTensor>(scope, "BorrowedTensor")
      .def(nb::init<nb::handle>())
      .def_prop_ro("dtype", &BorrowedTensor::dtype)
      .def_prop_ro("shape", &BorrowedTensor::shape)
      .def_prop_ro("is_padded", &BorrowedTensor::isPadded)
      .def("view", &BorrowedTensor::view)
      .def("view_packed", &BorrowedTensor::viewPacked);
}

} // namespace postfuse::python
