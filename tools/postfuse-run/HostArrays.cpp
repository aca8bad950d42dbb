#include "postfuse-run/HostArrays.h"

#include "Core/Plan/Symbols.h"
#include "Core/Support/Error.h"
#include "Graph/Tensors.h"
#include "Support/Elements.h"
#include "Support/Inputs.h"
#include "Support/Literals.h"
#include "Support/Printing.h"

#include "mlir/IR/TypeUtilities.h"
#include "mlir/Support/DebugStringHelper.h"

#include <cstring>

using namespace mlir;

namespace postfuse::tools {
namespace {

/// Each dynamic extent of a random argument, and each index that is a scalar.
constexpr int64_t randomExtent = 8;

/// An array of `type` whose items are `compute(i)`.
template <typename Compute>
Array tabulate(ElementType type, const Extents &shape, Compute compute) {
  Array array = makeArray(type, shape);
  for (size_t index = 0; index < elementCount(array); ++index) {
    auto item = compute(index);
    std::memcpy(&array.data[index * sizeof item], &item, sizeof item);
  }
  return array;
}

Array makeRandomArgument(Type type, std::mt19937_64 &generator) {
  Array form = describeHostType(type);
  std::ranges::replace(form.shape, -1, randomExtent);
  if (getElementTypeOrSelf(type).isIndex())
    return tabulate(form.type, form.shape, [&](size_t) -> int64_t {
      return type.isIndex() ? randomExtent : generator() % randomExtent;
    });
  return makeRandomArray(form.type, form.shape, generator);
}

Array readArgument(Type type, const std::string &input) {
  Array form = describeHostType(type);
  Array array = readTensor(input, form.type,
                           getElementTypeOrSelf(type).isSignlessIntOrIndex());
  auto fits = [](int64_t wanted, int64_t found) {
    return wanted < 0 || wanted == found;
  };
  if (!std::ranges::equal(form.shape, array.shape, fits))
    fail("expected a ", debugString(type), ", got the shape ",
         formatShape(array.shape));
  return array;
}

} // namespace

Array describeHostType(Type type) {
  Type element = getElementTypeOrSelf(type);
  std::optional<ElementType> item =
      element.isIndex() ? ElementType::S64 : graph::findElementType(element);
  auto buffer = dyn_cast<MemRefType>(type);
  if (!item || !(type == element || isa<RankedTensorType>(type) ||
                 (buffer && buffer.getLayout().isIdentity())))
    fail("expected scalars, ranked tensors or row-major memrefs of supported "
         "types or index in the signature, got ",
         debugString(type));
  Array form = {*item};
  if (auto shaped = dyn_cast<ShapedType>(type))
    for (int64_t extent : shaped.getShape())
      form.shape.push_back(ShapedType::isDynamic(extent) ? -1 : extent);
  return form;
}

std::vector<Array> makeHostArguments(TypeRange types, const CommandLine &line) {
  std::vector<Array> arrays;
  if (line.inputs.empty()) {
    std::mt19937_64 generator(line.seed);
    for (Type type : types)
      arrays.push_back(makeRandomArgument(type, generator));
  } else {
    arrays = readEachArgument(line.inputs, types.size(),
                              [&](size_t index, const std::string &input) {
                                return readArgument(types[index], input);
                              });
  }
  for (Array &array : arrays)
    if (array.type == ElementType::S4)
      for (std::byte &item : array.data)
        item = widenNibble(item, ElementType::U4);
  return arrays;
}

void extendItems(Array &array) {
  if (array.type == ElementType::Bool)
    for (std::byte &item : array.data)
      item &= std::byte{1};
  else if (bitWidth(array.type) == 4)
    for (std::byte &item : array.data)
      item = widenNibble(item, array.type);
}

void printHostArray(std::ostream &stream, const Array &array, Type type) {
  Type element = getElementTypeOrSelf(type);
  stream << debugString(RankedTensorType::get(array.shape, element)) << " = ";
  printElements(stream, array);
}

} // namespace postfuse::tools
