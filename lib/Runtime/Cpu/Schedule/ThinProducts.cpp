#include "Runtime/Cpu/Schedule/ThinProducts.h"

#include "Core/Scalar/Encoding.h"
#include "Core/Scalar/ScalarOps.h"
#include "Runtime/Cpu/Schedule/MapBuilder.h"
#include "Runtime/Cpu/Schedule/ProductSchedule.h"

#include <algorithm>
#include <utility>

namespace postfuse::cpu {

static bool isPlainProduct(const Kernel &kernel) {
  const std::optional<Contraction> &product = kernel.contraction;
  return product && kernel.reducedAxes != 0 && !product->weightsScale &&
         !product->weightsZeroPoint &&
         product->dequantizedType == ElementType::F32;
}

/// Whether the depth goes over overlapping windows, and then over an even
/// number of channels. A microkernel reads those in place and spreads them over
/// its lanes, where a reduction would copy each window.
static bool slidesOverChannels(const Kernel &product) {
  const unsigned kept = product.loops.size() - product.reducedAxes;
  const auto &digits = product.contraction->source.map.digits;
  const auto isTap = [&](const Digit &digit) {
    return digit.field.axis >= kept &&
           std::ranges::any_of(digits, [&](const Digit &other) {
             return other.field.axis < kept && other.stride == digit.stride;
           });
  };
  return product.reducedAxes > 1 && product.loops.back().dividedBy(2) &&
         std::ranges::any_of(digits, isTap);
}

bool hasOneColumn(const Kernel &kernel) {
  // A dot instruction sums four bytes in a lane, and so wastes fewer.
  if (!isPlainProduct(kernel) || slidesOverChannels(kernel) ||
      kernel.contraction->accumulator != ScalarType::F32)
    return false;
  for (unsigned axis = 0; axis < kernel.loops.size() - kernel.reducedAxes;
       ++axis)
    if (kernel.loops[axis] != 1 && !kernel.contraction->source.map.uses(axis))
      return false;
  return true;
}

bool streamsWeights(const Kernel &kernel) {
  // The processor follows a panel by itself if its rows share their pages.
  constexpr int64_t leastRowBytes = 2048;
  if (!isPlainProduct(kernel) || kernel.reducedAxes != 1)
    return false;
  const Product product(kernel);
  const ElementType type = kernel.contraction->weights.type;
  // An instruction for bf16 adds two products at a time.
  const bool hasSameBits =
      kernel.contraction->accumulator == ScalarType::I32 ||
      (type != ElementType::BF16 && product.depth.extent <= shortSumDepth &&
       kernel.contraction->precision == Precision::Full);
  // With so few terms, writing the result in order is all that counts.
  constexpr int64_t fewTerms = 4;
  return hasSameBits &&
         (product.rows.extent == 1 || product.depth.extent <= fewTerms) &&
         bitWidth(type) >= 8 &&
         product.columns.terms[Product::Weights] == Term(1) &&
         byteSize(type, product.columns.extent) >= leastRowBytes;
}

Kernel asReduction(const Kernel &product) {
  Kernel kernel = product;
  const Contraction contraction = *std::exchange(kernel.contraction, {});
  const ScalarType type = contraction.accumulator;
  ProgramBuilder builder;
  // The factors come first, so that one of them leads the order of the loops.
  kernel.loads.insert(kernel.loads.begin(),
                      {contraction.source, contraction.weights});
  const auto factor = [&](unsigned load) {
    const ElementType element = kernel.loads[load].type;
    const Scalar value =
        builder.input(Primitive::Load, carrierOf(element), load);
    if (type == ScalarType::F32)
      return decodeToFloat(value, element);
    return element == ElementType::Bool ? minimum(value, 1) : value;
  };
  const auto sumOf = [&](Scalar terms) {
    return builder.apply(Primitive::ReduceAdd, type, {terms});
  };

  const auto copy = [&](Instruction instruction) {
    if (instruction.primitive == Primitive::Accumulator)
      return sumOf(factor(0) * factor(1));
    if (instruction.primitive == Primitive::SourceSum)
      return sumOf(factor(0));
    if (instruction.primitive == Primitive::WeightsSum)
      return sumOf(factor(1));
    instruction.immediate += isLoad(instruction.primitive) ? 2 : 0;
    return builder.append(instruction);
  };
  setProgram(kernel, builder, copyProgram(product.program, copy));
  return kernel;
}

} // namespace postfuse::cpu
