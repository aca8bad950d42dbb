#include "Import/Checks.h"

#include "Import/Indexing.h"
#include "Import/Translations.h"

#include "llvm/Support/FormatVariadic.h"

using namespace mlir;

namespace postfuse::importer {

/// Whether `index` is a number or a counter that stays below `extent`.
static bool isPlainlyWithin(GraphBuilder &builder, Value index, Extent extent) {
  std::optional<int64_t> limit = getConstantIntValue(extent);
  if (std::optional<APInt> number = findInteger(index))
    return limit && number->isNonNegative() && number->slt(*limit);
  std::optional<int64_t> axis = findCountedAxis(index);
  if (!axis)
    return false;
  Extent count = builder.extents.of(index, *axis);
  std::optional<int64_t> number = getConstantIntValue(count);
  return number && limit ? *number <= *limit : count == extent;
}

Value checkIndex(GraphBuilder &builder, StringRef reader, Value data,
                 int64_t axis, Value index) {
  Extent extent = builder.extents.of(data, axis);
  if (isPlainlyWithin(builder, index, extent))
    return index;
  std::optional<int64_t> limit = getConstantIntValue(extent);
  std::string message = llvm::formatv(
      "{0}: expected an index {1} axis {2}", reader,
      limit > 0 ? llvm::formatv("from 0 to {0} on", *limit - 1).str()
                : "within",
      axis);
  Value wide = builder.cast(index, builder.getI64Type());
  Value isWithin = builder.binary(
      BinaryKind::And, builder.binary(BinaryKind::Ge, wide, builder.zero(wide)),
      builder.binary(BinaryKind::Lt, wide, readExtent(builder, extent)));
  index = stripExtension(index);
  Value checked =
      builder.make<graph::CheckOp>(index.getType(), index, isWithin, message);
  builder.guards.insert(checked.getDefiningOp());
  return checked;
}

Value checkOffset(GraphBuilder &builder, int64_t axis, Extent extent,
                  Extent offset, Extent step, Extent size) {
  using enum BinaryKind;
  Value first = readExtent(builder, offset);
  // The op's own verifier has seen these.
  if (getConstantIntValues({extent, offset, step, size}))
    return first;
  Value count = readExtent(builder, size);
  Value limit = readExtent(builder, extent);
  Value zero = builder.zero(first);
  auto isWithin = [&](Value index) {
    Value isAbove = builder.binary(Ge, index, zero);
    return builder.binary(And, isAbove, builder.binary(Lt, index, limit));
  };
  Value steps = builder.binary(Sub, count, builder.integer(count, 1));
  Value last = builder.binary(
      Add, first, builder.binary(Mul, steps, readExtent(builder, step)));
  Value fits = isWithin(first);
  fits = builder.binary(And, fits, isWithin(last));
  fits = builder.binary(Or, fits, builder.binary(Eq, count, zero));
  Value checked =
      builder.make<graph::CheckOp>(first.getType(), first, fits,
                                   "tensor.insert_slice: expected an offset "
                                   "that keeps the part within axis " +
                                       std::to_string(axis));
  builder.guards.insert(checked.getDefiningOp());
  return checked;
}

Value checkAssertion(GraphBuilder &builder, Value input, Value condition,
                     StringRef message) {
  input = builder.broadcast(input, builder.extents.of(condition));
  Value checked = builder.make<graph::CheckOp>(
      input.getType(), input, condition, ("cf.assert: " + message).str());
  builder.assertions.push_back(checked.getDefiningOp());
  return checked;
}

} // namespace postfuse::importer
