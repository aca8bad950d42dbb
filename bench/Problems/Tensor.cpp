#include "Problems/Tensor.h"

#include "Core/Support/Error.h"
#include "Support/Elements.h"

#include <algorithm>
#include <bit>
#include <cstring>
#include <numeric>
#include <random>
#include <sys/mman.h>

namespace postfuse::bench {
namespace {

template <typename Item> Item load(const std::byte *data, int64_t offset) {
  Item item;
  std::memcpy(&item, data + offset * sizeof item, sizeof item);
  return item;
}

/// Seeded by the shape, so a row has the same data whichever rows ran before.
std::mt19937_64 generatorFor(const Extents &shape) {
  std::seed_seq seeds(shape.begin(), shape.end());
  return std::mt19937_64(seeds);
}

std::string mlirElementType(ElementType type) {
  if (type == ElementType::Bool)
    return "i1";
  if (type == ElementType::E4M3)
    return "f8E4M3FN";
  if (type == ElementType::E5M2)
    return "f8E5M2";
  if (isFloat(type))
    return std::string(nameOf(type));
  return (isSignedInteger(type) ? "i" : "ui") + std::to_string(bitWidth(type));
}

} // namespace

std::shared_ptr<std::byte> allocate(int64_t bytes) {
  constexpr int64_t hugePageBytes = 2 << 20;
  // If all buffers began at the start of a page, they would compete for the
  // same cache sets, and loads would seem to depend on unrelated stores.
  constexpr int64_t staggerBytes = 5 * 64, staggerCount = 64;
  static int64_t allocations = 0;
  int64_t stagger = allocations++ % staggerCount * staggerBytes;

  size_t size = roundUp(stagger + bytes, hugePageBytes) + hugePageBytes;
  void *mapping = mmap(nullptr, size, PROT_READ | PROT_WRITE,
                       MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (mapping == MAP_FAILED)
    fail("out of memory: cannot allocate ", bytes, " bytes");
  madvise(mapping, size, MADV_HUGEPAGE);
  int64_t start = roundUp(reinterpret_cast<int64_t>(mapping), hugePageBytes);
  return {reinterpret_cast<std::byte *>(start + stagger),
          [=](std::byte *) { munmap(mapping, size); }};
}

double readElement(ElementType type, const std::byte *data, int64_t offset) {
  switch (type) {
  case ElementType::F32:
    return load<float>(data, offset);
  case ElementType::BF16:
    return std::bit_cast<float>(uint32_t{load<uint16_t>(data, offset)} << 16);
  case ElementType::S8:
    return load<int8_t>(data, offset);
  case ElementType::U8:
    return load<uint8_t>(data, offset);
  case ElementType::S4:
  case ElementType::U4:
    return static_cast<int8_t>(
        tools::widenNibble(data[offset / 2] >> offset % 2 * 4, type));
  default: {
    const std::byte *item = data + byteSize(type, offset);
    return tools::valueAt({type, {}, {item, item + byteSize(type, 1)}}, 0);
  }
  }
}

std::string mlirTensorType(ElementType type, const Extents &shape,
                           const std::string &tag) {
  std::string encoding = tag.empty() ? "" : ", #postfuse.tag<\"" + tag + "\">";
  return "tensor<" + formatShape(shape) + "x" + mlirElementType(type) +
         encoding + ">";
}

Tensor::Tensor(ElementType type, Extents extents, std::string layoutTag)
    : type(type), shape(std::move(extents)), tag(std::move(layoutTag)) {
  if (!tag.empty())
    layout = Layout::parse(tag, shape.size());
  if (layout.order.empty()) {
    layout.order.resize(shape.size());
    std::iota(layout.order.begin(), layout.order.end(), 0);
  }
  memory = allocate(bytes());
}

Tensor Tensor::randomFloats(Extents shape, float low, float high,
                            ElementType type) {
  Tensor tensor(type, std::move(shape));
  tensor.fillFloats(low, high);
  return tensor;
}

Tensor Tensor::random(ElementType type, Extents shape, std::string tag) {
  Tensor tensor(type, std::move(shape), std::move(tag));
  if (isFloat(type)) {
    tensor.fillFloats(-1, 1);
  } else {
    std::mt19937_64 generator = generatorFor(tensor.shape);
    uint64_t mask = type == ElementType::Bool ? 0x0101010101010101 : ~0ULL;
    for (int64_t at = 0, end = tensor.bytes(); at < end; at += sizeof mask) {
      uint64_t bits = generator() & mask;
      std::memcpy(tensor.data() + at, &bits,
                  std::min<size_t>(sizeof bits, end - at));
    }
  }
  tensor.clearPadding();
  return tensor;
}

void Tensor::fillFloats(float low, float high) {
  if (type != ElementType::F32 && type != ElementType::BF16)
    fail("expected random floats of f32 or bf16, got ", nameOf(type));
  std::mt19937_64 generator = generatorFor(shape);
  for (int64_t offset = 0, end = paddedCount(); offset < end; ++offset) {
    float fraction = static_cast<int64_t>(generator() >> 1) * 0x1p-63F;
    float value = low + (high - low) * fraction;
    if (type == ElementType::F32)
      reinterpret_cast<float *>(data())[offset] = value;
    else
      reinterpret_cast<uint16_t *>(data())[offset] =
          std::bit_cast<uint32_t>(value) >> 16;
  }
}

void Tensor::clearPadding() {
  for (unsigned axis = 0; axis < shape.size(); ++axis) {
    if (paddedExtent(axis) == shape[axis])
      continue;
    // Walks the slab between the extent and its padded form.
    Tensor slab = *this;
    slab.shape[axis] = paddedExtent(axis) - shape[axis];
    for (int64_t position = 0, end = slab.count(); position < end; ++position) {
      Extents index = slab.indexOf(position);
      index[axis] += shape[axis];
      std::fill_n(data() + byteSize(type, offsetOf(index)), byteSize(type, 1),
                  std::byte{0});
    }
  }
}

int64_t Tensor::count() const {
  return std::reduce(shape.begin(), shape.end(), int64_t{1}, std::multiplies());
}

int64_t Tensor::paddedExtent(unsigned axis) const {
  return roundUp(shape[axis], layout.blockExtent(axis));
}

int64_t Tensor::paddedCount() const {
  int64_t elements = 1;
  for (unsigned axis = 0; axis < shape.size(); ++axis)
    elements *= paddedExtent(axis);
  return elements;
}

int64_t Tensor::bytes() const { return byteSize(type, paddedCount()); }

Extents Tensor::strides() const {
  Extents steps(shape.size());
  int64_t step = 1;
  for (size_t place = shape.size(); place-- > 0;) {
    steps[layout.order[place]] = step;
    step *= shape[layout.order[place]];
  }
  return steps;
}

Extents Tensor::indexOf(int64_t position) const {
  Extents index(shape.size());
  for (size_t axis = shape.size(); axis-- > 0; position /= shape[axis])
    index[axis] = position % shape[axis];
  return index;
}

int64_t Tensor::offsetOf(std::span<const int64_t> index) const {
  index = index.last(shape.size());
  Extents rest(index.begin(), index.end());
  for (size_t axis = 0; axis < shape.size(); ++axis)
    if (shape[axis] == 1)
      rest[axis] = 0;

  int64_t offset = 0;
  int64_t stride = 1;
  auto takeDigit = [&](unsigned axis, int64_t extent) {
    offset += rest[axis] % extent * stride;
    rest[axis] /= extent;
    stride *= extent;
  };
  for (size_t block = layout.blocks.size(); block-- > 0;)
    takeDigit(layout.blocks[block].axis, layout.blocks[block].extent);
  for (size_t place = shape.size(); place-- > 0;) {
    unsigned axis = layout.order[place];
    takeDigit(axis, ceilDiv(shape[axis], layout.blockExtent(axis)));
  }
  return offset;
}

std::string Tensor::mlirType() const {
  return mlirTensorType(type, shape, tag);
}

} // namespace postfuse::bench
