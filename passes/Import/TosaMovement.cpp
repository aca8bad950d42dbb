#include "Import/Checks.h"
#include "Import/Indexing.h"
#include "Import/TosaOps.h"

using namespace mlir;

namespace postfuse::importer::tosa_ops {

using enum BinaryKind;

/// Stands in a TOSA shape for an extent that follows from the others.
static constexpr int64_t inferredExtent = -1;

Value reshape(GraphBuilder &builder, Value input, ArrayRef<int64_t> numbers) {
  Extents &extents = builder.extents;
  Shape shape = getAsIndexOpFoldResult(builder.getContext(), numbers);
  if (const auto *found = llvm::find(numbers, inferredExtent);
      found != numbers.end()) {
    Extent &inferred = shape[found - numbers.begin()];
    inferred = extents.constant(1);
    Extent others = extents.product(shape);
    inferred = extents.floorDivide(extents.product(extents.of(input)), others);
  }
  return builder.reshape(input, shape);
}

Value slice(GraphBuilder &builder, Value input, ArrayRef<int64_t> offsets,
            ArrayRef<int64_t> sizes) {
  Extents &extents = builder.extents;
  Shape shape = extents.of(input);
  for (auto [extent, offset, size] : llvm::zip(shape, offsets, sizes))
    extent = size == inferredExtent
                 ? extents.subtract(extent, extents.constant(offset))
                 : extents.constant(size);
  return builder.slice(input, offsets, Integers(shape.size(), 1), shape);
}

Value pad(GraphBuilder &builder, Value input, Value value,
          ArrayRef<int64_t> amounts, size_t firstAxis) {
  Shape low(rankOf(input), builder.extents.constant(0));
  Shape high = low;
  for (auto [position, amount] : llvm::enumerate(amounts))
    (position % 2 == 0 ? low : high)[firstAxis + position / 2] =
        builder.extents.constant(amount);
  return surround(builder, input, value, low, high);
}

// Gives each axis a neighbour of extent 1 to broadcast along.
Value tile(GraphBuilder &builder, Value input, ArrayRef<int64_t> multiples) {
  Extents &extents = builder.extents;
  Shape single, repeated, merged;
  for (auto [extent, multiple] : llvm::zip(extents.of(input), multiples)) {
    Extent copies = extents.constant(multiple);
    single.append({extents.constant(1), extent});
    repeated.append({copies, extent});
    merged.push_back(extents.multiply(copies, extent));
  }
  return builder.reshape(
      builder.broadcast(builder.reshape(input, single), repeated), merged);
}

Value reverse(GraphBuilder &builder, Value input, int64_t axis) {
  Extents &extents = builder.extents;
  Window window = Window::covering(builder, extents.of(input));
  window.offsets[axis] =
      extents.subtract(window.sizes[axis], extents.constant(1));
  window.steps[axis] = extents.constant(-1);
  return readWindow(builder, input, window);
}

Value gather(GraphBuilder &builder, Value data, Value indices) {
  Shape shape = builder.extents.of(indices);
  shape.push_back(builder.extents.constant(1));
  indices = checkIndex(builder, "tosa.gather", data, 1, indices);
  return builder.make<graph::GatherOp>(data, builder.reshape(indices, shape),
                                       1);
}

// One axis at a time, with gathers, which clamp their indices as the op does.
Value resize(GraphBuilder &builder, Value input, const Resizing &op) {
  Extents &extents = builder.extents;
  input = builder.cast(input, op.element);
  for (int64_t axis : {2, 1}) {
    int64_t numerator = op.scales[2 * axis - 2];
    int64_t denominator = op.scales[2 * axis - 1];
    int64_t offset = op.offsets[axis - 1];
    Shape shape = extents.of(input);
    shape[axis] = extents.floorDivide(
        extents.add(extents.multiply(shape[axis], extents.constant(numerator)),
                    extents.constant(op.borders[axis - 1] - offset - numerator +
                                     denominator)),
        extents.constant(denominator));
    Value counter = builder.counter(shape, axis);
    auto apply = [&](BinaryKind kind, Value value, int64_t number) {
      return builder.binary(kind, value, builder.integer(value, number));
    };
    auto pick = [&](Value indices) {
      return builder.make<graph::GatherOp>(input, indices, axis);
    };
    // In steps of 1 / numerator of an element of the input.
    Value place =
        apply(Max, apply(Add, apply(Mul, counter, denominator), offset), 0);
    if (!op.isLinear) {
      input = pick(apply(Div, apply(Add, place, numerator / 2), numerator));
      continue;
    }
    Value index = apply(Div, place, numerator);
    Value weight = apply(Rem, place, numerator);
    Value rest;
    if (holdsFloats(input)) {
      weight = builder.cast(weight, builder.getF32Type());
      weight = builder.cast(
          builder.binary(Div, weight,
                         builder.real(weight, static_cast<double>(numerator))),
          op.element);
      rest = builder.binary(Sub, builder.real(weight, 1), weight);
    } else {
      weight = builder.cast(weight, op.element);
      rest = builder.binary(Sub, builder.integer(weight, numerator), weight);
    }
    Value before = builder.binary(Mul, pick(index), rest);
    input = builder.binary(
        Add, before, builder.binary(Mul, pick(apply(Add, index, 1)), weight));
  }
  return input;
}

Value lookUp(GraphBuilder &builder, Value input, Value table) {
  Type i32 = builder.getI32Type();
  unsigned width = widthOf(input);
  if (Type element = getElementTypeOrSelf(input);
      !element.isSignlessInteger(8) && !element.isSignlessInteger(16))
    fail("expected a table's input to hold i8 or i16, got ",
         debugString(element));
  Value wide = builder.cast(input, i32);
  auto number = [&](int64_t value) { return builder.integer(wide, value); };
  auto entry = [&](Value index) {
    return builder.broadcast(readAt(builder, table, index),
                             builder.extents.of(input));
  };
  Value position = builder.binary(Add, wide, number(1 << (width - 1)));
  if (width == 8)
    return entry(position);

  // The low bits interpolate between two entries.
  constexpr int64_t fractionBits = 7;
  Value index = builder.shift(ShiftKind::Right, position, number(fractionBits));
  Value fraction =
      builder.binary(And, position, number((1 << fractionBits) - 1));
  Value base = builder.cast(entry(index), i32);
  Value next = builder.cast(entry(builder.binary(Add, index, number(1))), i32);
  Value rise = builder.binary(Mul, builder.binary(Sub, next, base), fraction);
  return builder.binary(
      Add, builder.shift(ShiftKind::Left, base, number(fractionBits)), rise);
}

} // namespace postfuse::importer::tosa_ops
