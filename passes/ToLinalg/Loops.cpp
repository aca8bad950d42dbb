#include "ToLinalg/Loops.h"

#include "Core/Scalar/ScalarOps.h"

#include "mlir/Dialect/Linalg/IR/Linalg.h"

using namespace mlir;

namespace postfuse::structured {

Position Position::where(Scalar condition) const {
  return {coordinates, inside & condition, isPartial};
}

static Value createInteger(Builder &builder, Value index) {
  return arith::IndexCastOp::create(builder, builder.getI64Type(), index);
}

Loops::Loops(Body &body, ArrayRef<Loop> loops)
    : body(body), loops(loops),
      own{.inside = body.program.constant(ScalarType::I1, 1)} {
  for (unsigned loop = 0; loop < loops.size(); ++loop) {
    indices.push_back(
        body.input(ScalarType::I64, {}, [loop](Builder &builder, ValueRange) {
          return createInteger(builder, linalg::IndexOp::create(builder, loop));
        }));
    Scalar digit = build({.strides = {{loop, 1}}});
    if (loops[loop].axis == own.coordinates.size())
      own.coordinates.push_back(digit);
    else
      own.coordinates.back() =
          scale(own.coordinates.back(), extent(loops[loop].extent), digit);
  }
}

Scalar Loops::extent(OpFoldResult value) {
  auto index = dyn_cast<Value>(value);
  if (!index)
    return number(cast<IntegerAttr>(cast<Attribute>(value)).getInt());
  auto [entry, isNew] = extents.try_emplace(index);
  if (isNew)
    entry->second =
        body.input(ScalarType::I64, {}, [index](Builder &builder, ValueRange) {
          return createInteger(builder, index);
        });
  return entry->second;
}

Scalar Loops::build(const Linear &linear) {
  Scalar sum = number(0);
  for (auto [loop, stride] : linear.strides)
    sum = sum + indices[loop] * stride;
  sum = sum + linear.offset;
  forms.try_emplace(sum.id, linear);
  return sum;
}

std::optional<int64_t> Loops::findNumber(Scalar value) const {
  return body.program.constantBits(value);
}

std::optional<Linear> Loops::findLinear(Scalar coordinate) const {
  if (std::optional<int64_t> offset = findNumber(coordinate))
    return Linear{*offset};
  auto found = forms.find(coordinate.id);
  return found == forms.end() ? std::nullopt : std::optional(found->second);
}

bool Loops::isUnitLoop(Scalar coordinate) const {
  return llvm::any_of(llvm::zip_equal(indices, loops), [&](auto pair) {
    auto [index, loop] = pair;
    return index.id == coordinate.id && isOneInteger(loop.extent);
  });
}

Scalar Loops::scale(Scalar coordinate, Scalar stride, Scalar offset) {
  std::optional<Linear> scaled = findLinear(coordinate);
  std::optional<int64_t> factor = findNumber(stride);
  std::optional<Linear> sum = findLinear(offset);
  auto accumulate = [&](int64_t &total, int64_t term) {
    return !llvm::MulOverflow(term, *factor, term) &&
           !llvm::AddOverflow(total, term, total);
  };
  if (scaled && factor && sum && accumulate(sum->offset, scaled->offset) &&
      llvm::all_of(scaled->strides, [&](auto term) {
        return accumulate(sum->strides[term.first], term.second);
      })) {
    std::erase_if(sum->strides, [](auto term) { return term.second == 0; });
    return build(*sum);
  }
  return coordinate * stride + offset;
}

/// Whether `linear` is known to be at least 0 and less than `limit`.
bool Loops::staysBelow(const Linear &linear, int64_t limit) const {
  int64_t least = linear.offset;
  int64_t greatest = linear.offset;
  for (auto [loop, stride] : linear.strides) {
    std::optional<int64_t> extent = getConstantIntValue(loops[loop].extent);
    int64_t span = 0;
    if (!extent || llvm::MulOverflow(stride, *extent - 1, span))
      return false;
    int64_t &bound = stride < 0 ? least : greatest;
    if (llvm::AddOverflow(bound, span, bound))
      return false;
  }
  return least >= 0 && greatest < limit;
}

void Loops::askForSplit(const Linear &linear, int64_t divisor) {
  for (auto [loop, stride] : linear.strides) {
    auto extent = dyn_cast_if_present<IntegerAttr>(
        dyn_cast<Attribute>(loops[loop].extent));
    if (finer || !extent || stride < 0 || divisor % stride != 0)
      continue;
    int64_t inner = divisor / stride;
    if (extent.getInt() <= inner || extent.getInt() % inner != 0)
      continue;
    SmallVector<Loop> &split = finer.emplace(loops);
    split[loop].extent = IntegerAttr::get(extent.getType(), inner);
    split.insert(split.begin() + loop,
                 {IntegerAttr::get(extent.getType(), extent.getInt() / inner),
                  loops[loop].axis});
  }
}

std::pair<Scalar, Scalar> Loops::divide(Scalar coordinate, Scalar divisor) {
  std::optional<Linear> linear = findLinear(coordinate);
  int64_t unit = findNumber(divisor).value_or(0);
  if (linear && unit > 0) {
    Linear quotient{llvm::divideFloorSigned(linear->offset, unit)};
    Linear remainder{llvm::mod(linear->offset, unit)};
    for (auto [loop, stride] : linear->strides)
      if (stride % unit == 0)
        quotient.strides[loop] = stride / unit;
      else
        remainder.strides[loop] = stride;
    if (staysBelow(remainder, unit))
      return {build(quotient), build(remainder)};
    askForSplit(remainder, unit);
  }
  Scalar quotient = coordinate / divisor;
  return {quotient, coordinate - quotient * divisor};
}

Scalar Loops::flatten(ArrayRef<Scalar> coordinates,
                      ArrayRef<OpFoldResult> shape) {
  if (coordinates.empty())
    return number(0);
  Scalar flat = coordinates.front();
  for (size_t axis = 1; axis < shape.size(); ++axis)
    flat = scale(flat, extent(shape[axis]), coordinates[axis]);
  return flat;
}

SmallVector<Scalar> Loops::unflatten(Scalar flat,
                                     ArrayRef<OpFoldResult> shape) {
  SmallVector<Scalar> coordinates(shape.size(), flat);
  for (size_t axis = shape.size(); axis-- > 1;)
    std::tie(coordinates[axis - 1], coordinates[axis]) =
        divide(coordinates[axis], extent(shape[axis]));
  return coordinates;
}

} // namespace postfuse::structured
