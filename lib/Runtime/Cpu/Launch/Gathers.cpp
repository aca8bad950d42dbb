// Where one index serves a whole row of consecutive elements, a gather only
// moves the start of that row. Otherwise the program works out an offset for
// each lane, and fetches the 32-bit word that holds the element.

#include "Runtime/Cpu/Launch/Gathers.h"

#include "Core/Scalar/ScalarOps.h"

#include <algorithm>
#include <limits>
#include <utility>

namespace postfuse::cpu {
namespace {

constexpr int64_t wordBytes = 4;
constexpr int wordBits = 32;
constexpr int64_t greatestInt32 = std::numeric_limits<int32_t>::max();

/// What `index` adds to an offset, as `type`, which holds that.
Scalar displacementOf(Scalar index, const Indirection &indirection,
                      ScalarType type) {
  int64_t last = indirection.extent.constant() - 1;
  if (index.type() == ScalarType::I32)
    last = std::min(last, greatestInt32);
  return resize(clamp(index, 0, last), type) * indirection.stride.constant();
}

bool readsRows(const TileRecipe &recipe, const TileOperand &operand,
               Scalar index) {
  const Term &columns = operand.columns;
  return recipe.isUniform(index) && bitWidth(operand.type) >= 8 &&
         columns.isLinear() && (columns.isConstant() || columns.at(1) == 1) &&
         !operand.outer.isGuarded() && !operand.rows.isGuarded();
}

Scalar gatherRows(TileRecipe &recipe, TileOperand operand,
                  Scalar displacement) {
  if (!operand.rows.isLinear())
    displacement =
        displacement +
        recipe.load({ElementType::S64, false, Access::noBuffer, 0, Term(),
                     std::exchange(operand.rows, Term()), Term()});
  const int64_t width = byteSize(operand.type, 1);
  return recipe.gather(std::move(operand), displacement * width);
}

/// The elements at `offset` in the buffer of `operand`, within `reach`.
Scalar gatherLanes(TileRecipe &recipe, const TileOperand &operand,
                   Scalar offset, const Range &reach) {
  const auto fetch = [&](ElementType unit, Scalar byte) {
    return recipe.gather({unit, false, operand.buffer, 0}, byte);
  };
  const int bits = bitWidth(operand.type);
  const Scalar byte = bits < 8 ? offset >> 1 : offset * (bits / 8);
  if (bits == wordBits)
    return fetch(operand.type, byte);
  if (bits > wordBits) {
    const auto half = [&](int64_t number) {
      return resize(fetch(ElementType::S32, byte + number * wordBytes),
                    ScalarType::I64);
    };
    const Scalar low = half(0) & std::numeric_limits<uint32_t>::max();
    const Scalar whole = low | half(1) << wordBits;
    return isFloat(operand.type) ? asFloat(whole) : whole;
  }

  // The last elements are taken from the last whole word, if there is one.
  const int64_t lastWord =
      byteSize(operand.type, reach.greatest.constant() + 1) - wordBytes;
  const bool hasWord =
      lastWord >= byteSize(operand.type, reach.least.constant());
  const Scalar start = hasWord ? minimum(byte, lastWord) : byte;
  const ElementType narrow = bits > 8 ? ElementType::U16 : ElementType::U8;
  const Scalar word = fetch(hasWord ? ElementType::S32 : narrow, start);
  Scalar below = (byte - start) << 3;
  if (bits < 8)
    below = below + ((offset & 1) << 2);
  const Scalar top = word << (wordBits - bits - resize(below, ScalarType::I32));
  return isSignedInteger(operand.type)
             ? top >> (wordBits - bits)
             : shiftRightUnsigned(top, wordBits - bits);
}

} // namespace

Scalar includeGather(TileRecipe &recipe, const TileOperand &operand,
                     const Indirection &indirection, const Range &reach,
                     Scalar index) {
  const Scalar zero = recipe.builder.constant(carrierOf(operand.type), 0);
  if (reach.isEmpty())
    return zero;
  if (readsRows(recipe, operand, index))
    return gatherRows(recipe, operand,
                      displacementOf(index, indirection, ScalarType::I64));

  const int64_t last = reach.greatest.constant();
  const int64_t bytes = byteSize(operand.type, last + 1);
  const bool isNarrow = std::max(last + 1, bytes) <= greatestInt32;
  const ScalarType type = isNarrow ? ScalarType::I32 : ScalarType::I64;
  const Scalar displacement = displacementOf(index, indirection, type);
  if (operand.outer.isConstant() && operand.rows.isConstant() &&
      operand.columns.isConstant())
    return gatherLanes(recipe, operand, displacement + operand.base, reach);

  // One more than the offset, so that 0 tells where a guard fails. That and an
  // idle lane may lead anywhere, and so the sum is clamped again.
  const Scalar next = recipe.load(
      {elementHolding(type), false, Access::noBuffer, operand.base + 1,
       operand.outer, operand.rows, operand.columns});
  const Scalar element = gatherLanes(
      recipe, operand,
      clamp(next - 1 + displacement, reach.least.constant(), last), reach);
  const bool isGuarded = operand.outer.isGuarded() ||
                         operand.rows.isGuarded() ||
                         operand.columns.isGuarded();
  return isGuarded ? select(equal(next, 0), zero, element) : element;
}

} // namespace postfuse::cpu
