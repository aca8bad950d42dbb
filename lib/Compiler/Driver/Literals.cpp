#include "Compiler/Driver/Literals.h"

#include "Core/Index/Fields.h"
#include "Core/Index/Padding.h"
#include "Core/Support/Arithmetic.h"
#include "Core/Support/Error.h"

#include "mlir/IR/BuiltinAttributes.h"
#include "mlir/IR/DialectResourceBlobManager.h"

#include <cstring>

using namespace mlir;

namespace postfuse {
namespace {

using Bytes = std::vector<std::byte>;

/// A few words of text can describe a constant that no memory holds, so those
/// that are not spelled out have a limit.
constexpr int64_t largestExpansion = int64_t{4} << 30;

/// The logical values of a constant in row-major order, each in whole bytes. A
/// splat has just one.
class Elements {
public:
  Elements(Attribute value, const Buffer &buffer)
      : width(byteSize(buffer.type, 1)) {
    auto dense = dyn_cast<DenseElementsAttr>(value);
    if (auto resource = dyn_cast<DenseResourceElementsAttr>(value))
      readResource(resource, buffer.type);
    else if (dense && dense.isSplat())
      append(dense.getSplatValue<Attribute>());
    else if (dense && buffer.type != ElementType::Bool)
      data = dense.getRawData();
    else if (auto sparse = dyn_cast<SparseElementsAttr>(value))
      readSparse(sparse, buffer);
    else if (auto elements = dyn_cast<ElementsAttr>(value))
      readOneByOne(elements);
    else
      append(value);
  }

  bool isSplat() const { return data.size() == width; }
  ArrayRef<char> bytes() const { return data; }
  ArrayRef<char> operator[](int64_t index) const {
    return data.slice(isSplat() ? 0 : index * width, width);
  }

private:
  void readResource(DenseResourceElementsAttr resource, ElementType type) {
    std::string name = resource.getRawHandle().getKey().str();
    const AsmResourceBlob *blob = resource.getRawHandle().getBlob();
    if (!blob)
      fail("expected data for the resource '", name, "', got none");
    data = blob->getData();
    int64_t count = resource.getNumElements();
    if (bitWidth(type) == 4 && std::ssize(data) == ceilDiv(count, 2))
      return unpackNibbles(count);
    Size expected = Size(count) * width;
    if (expected != std::ssize(data))
      fail("expected ", expected.str(), " bytes in the resource '", name,
           "', got ", data.size());
  }

  void unpackNibbles(int64_t count) {
    storage.resize(count);
    for (int64_t index = 0; index < count; ++index)
      storage[index] = static_cast<char>(data[index / 2] >> index % 2 * 4);
    data = storage;
  }

  /// MLIR's own iterator searches the indices for each element.
  void readSparse(SparseElementsAttr sparse, const Buffer &buffer) {
    Elements values(sparse.getValues(), buffer);
    auto coordinates = sparse.getIndices().getValues<uint64_t>();
    ArrayRef<int64_t> shape = sparse.getType().getShape();
    storage.resize(sparse.getNumElements() * width);
    // Of two values for one index, the first counts.
    for (size_t entry = sparse.getValues().size(); entry-- > 0;) {
      uint64_t index = 0;
      for (auto [axis, extent] : llvm::enumerate(shape))
        index = index * extent + coordinates[entry * shape.size() + axis];
      llvm::copy(values[entry], &storage[index * width]);
    }
    data = storage;
  }

  void readOneByOne(ElementsAttr elements) {
    auto values = elements.tryGetValues<Attribute>();
    if (!values)
      fail("expected a constant whose elements can be read");
    for (Attribute element : *values)
      append(element);
  }

  void append(Attribute element) {
    uint64_t bits = 0;
    if (auto number = dyn_cast<FloatAttr>(element))
      bits = number.getValue().bitcastToAPInt().getZExtValue();
    else if (auto integer = dyn_cast<IntegerAttr>(element))
      bits = integer.getValue().getZExtValue();
    else
      fail("expected a constant of integers or floats");
    for (size_t byte = 0; byte < width; ++byte)
      storage.push_back(static_cast<char>(bits >> 8 * byte));
    data = storage;
  }

  size_t width;
  std::vector<char> storage;
  ArrayRef<char> data;
};

/// Calls `visit` with the offset of each element, in row-major order.
void forEachOffset(const Buffer &buffer, auto visit) {
  const Shape &shape = buffer.shape;
  std::vector<IndexMap> coordinates;
  coordinates.reserve(shape.size());
  for (unsigned axis = 0; axis < shape.size(); ++axis)
    coordinates.push_back(IndexMap::loop(axis, shape[axis]));
  IndexMap map = *buffer.layout.offset(
      coordinates, paddedShape(buffer.layout, shape), shape);
  // Dividing the loops' own indices makes neither tables nor guards.
  auto walk = [&](auto &self, unsigned axis, int64_t base) -> void {
    if (axis == shape.size())
      return visit(base);
    IndexMap term = termOf(map, axis);
    for (int64_t index = 0; index < shape[axis].constant(); ++index) {
      int64_t offset = base;
      for (const Digit &digit : term.digits)
        offset += digit.stride.constant() * valueAt(digit.field, index);
      self(self, axis + 1, offset);
    }
  };
  walk(walk, 0, map.base.constant());
}

void storeElement(Bytes &bytes, ElementType type, int64_t offset,
                  ArrayRef<char> element) {
  if (bitWidth(type) == 4)
    bytes[offset / 2] |= std::byte(element[0] & 0xF) << offset % 2 * 4;
  else if (type == ElementType::Bool)
    bytes[offset] = std::byte(element[0] != 0);
  else
    std::memcpy(&bytes[offset * element.size()], element.data(),
                element.size());
}

int64_t sizeOf(const Buffer &buffer) {
  return (buffer.footprint * bitWidth(buffer.type) + 7).constant() / 8;
}

/// The one of `resources` that holds `value` just as it lies in `buffer`, or
/// null. Booleans never do, as any byte but 0 and 1 has to be replaced.
const SharedBytes *findReady(Attribute value, const Buffer &buffer,
                             const Resources &resources) {
  auto resource = dyn_cast<DenseResourceElementsAttr>(value);
  if (!resource || !buffer.layout.isRowMajor() ||
      buffer.type == ElementType::Bool)
    return nullptr;
  auto found =
      resources.find(std::string_view(resource.getRawHandle().getKey()));
  bool isReady = found != resources.end() &&
                 std::ssize(found->second.bytes) == sizeOf(buffer);
  return isReady ? &found->second : nullptr;
}

Bytes layOut(Attribute value, const Buffer &buffer) {
  int64_t size = sizeOf(buffer);
  if (size == 0)
    return {};
  auto dense = dyn_cast<DenseElementsAttr>(value);
  bool spelledOut =
      buffer.layout.isRowMajor() &&
      (isa<DenseResourceElementsAttr>(value) || (dense && !dense.isSplat()));
  // Strides may put many elements in one place, and each is still visited.
  Size bits = product(buffer.shape) * bitWidth(buffer.type);
  int64_t expansion = std::max(size, bits.constant() / 8);
  if (!spelledOut && expansion > largestExpansion)
    fail("expected a constant that expands to at most ", largestExpansion,
         " bytes, got ", expansion);

  Elements elements(value, buffer);
  if (buffer.layout.isRowMajor() && !elements.isSplat() &&
      bitWidth(buffer.type) >= 8 && buffer.type != ElementType::Bool) {
    const auto *first =
        reinterpret_cast<const std::byte *>(elements.bytes().data());
    return {first, first + size};
  }
  Bytes bytes(size);
  int64_t index = 0;
  forEachOffset(buffer, [&](int64_t offset) {
    storeElement(bytes, buffer.type, offset, elements[index++]);
  });
  return bytes;
}

} // namespace

SharedBytes exportLiteral(Attribute value, const Buffer &buffer,
                          const Resources &resources) {
  if (const SharedBytes *ready = findReady(value, buffer, resources))
    return *ready;
  auto bytes = std::make_shared<const Bytes>(layOut(value, buffer));
  return {*bytes, bytes};
}

} // namespace postfuse
