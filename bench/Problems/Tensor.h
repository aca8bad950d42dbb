#ifndef POSTFUSE_BENCH_PROBLEMS_TENSOR_H
#define POSTFUSE_BENCH_PROBLEMS_TENSOR_H

#include "Core/Index/Layout.h"
#include "Core/Plan/Symbols.h"

namespace postfuse::bench {

/// Memory for either side: zeroed, aligned, and in huge pages however small.
std::shared_ptr<std::byte> allocate(int64_t bytes);

/// The element at `offset` of `data`, which holds `type`.
double readElement(ElementType type, const std::byte *data, int64_t offset);

/// A tensor that both sides work on. Copies share its memory.
class Tensor {
public:
  /// Zeros. `tag` is a oneDNN tag of letters, or empty for row-major.
  Tensor(ElementType type, Extents shape, std::string tag = {});

  /// Row-major floats between `low` and `high`, the same in every run.
  static Tensor randomFloats(Extents shape, float low, float high,
                             ElementType type = ElementType::F32);
  /// Floats between -1 and 1, or integers of any value. Padding stays zero.
  static Tensor random(ElementType type, Extents shape, std::string tag = {});

  std::byte *data() const { return memory.get(); }
  /// The logical elements.
  int64_t count() const;
  /// The size of its memory, with padding.
  int64_t bytes() const;

  /// In elements, for a layout without blocks.
  Extents strides() const;

  /// The coordinates of the element at the row-major `position`.
  Extents indexOf(int64_t position) const;
  /// Where an element lies. `index` may be that of a tensor to which this one
  /// broadcasts.
  int64_t offsetOf(std::span<const int64_t> index) const;
  double atOffset(int64_t offset) const {
    return readElement(type, data(), offset);
  }
  double at(std::span<const int64_t> index) const {
    return atOffset(offsetOf(index));
  }

  /// Such as `tensor<4x8xf32>`.
  std::string mlirType() const;

  ElementType type;
  Extents shape;
  std::string tag;
  Layout layout;

private:
  int64_t paddedExtent(unsigned axis) const;
  int64_t paddedCount() const;
  void fillFloats(float low, float high);
  void clearPadding();

  std::shared_ptr<std::byte> memory;
};

/// Such as `tensor<4x8xf32, #postfuse.tag<"ba">>`.
std::string mlirTensorType(ElementType type, const Extents &shape,
                           const std::string &tag = {});

} // namespace postfuse::bench

#endif // POSTFUSE_BENCH_PROBLEMS_TENSOR_H
