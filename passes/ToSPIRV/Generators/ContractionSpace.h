// What the three contraction shaders have in common: a contraction seen as
// batches of matrix products.

#ifndef POSTFUSE_TOSPIRV_GENERATORS_CONTRACTIONSPACE_H
#define POSTFUSE_TOSPIRV_GENERATORS_CONTRACTIONSPACE_H

#include "ToSPIRV/Emitter/Emitter.h"
#include "ToSPIRV/Emitter/Part.h"

namespace postfuse::shader {

/// The dimensions of a contraction. Only the source varies along rows, and only
/// the weights along columns.
enum ProductDimension : unsigned { Row, Column, Batch, Depth };

/// The loops of each ProductDimension.
std::vector<Loops> productLoops(const Kernel &kernel);

/// The extents of each ProductDimension.
Shape productShape(const Kernel &kernel);

/// The source or the weights.
struct Factor {
  /// The elements, then their zero point and their scale where present.
  std::vector<Access> loads;
  /// Computes the number that is multiplied, as an element of some type.
  Program program;
  ValueId result = 0;
  /// The instruction that loads the elements.
  ValueId element = 0;
};

/// The source of a kernel if `side` is Row, or else its weights, converted to
/// `type`. That has to hold their values exactly.
Factor factorOf(const Kernel &kernel, ProductDimension side, ElementType type);

/// The elements of `access` as F32.
Factor asFloats(const Access &access);

/// A factor with the emitter of its values.
struct FactorReader {
  FactorReader(const Space &space, const Factor &factor)
      : emitter(space, factor.loads, factor.program), factor(factor) {}

  const View &view() const { return emitter.load(0); }

  /// The values of a run: of the one in memory, or of one whose elements have
  /// been loaded already, in words or as carriers.
  Values valuesAt(const Point &point, Run run) const;
  Values valuesOf(const Point &point, Run run, const Values &words) const;
  Values convert(const Point &point, Run run, const Values &elements) const;

  Emitter emitter;
  Factor factor;
};

/// The type that holds the factors' values as they are summed: F32 or S32.
ElementType sumType(const Kernel &kernel);

/// The space of a contraction, with zeros past the end of its depth.
Space productSpace(Shader &shader, const Kernel &kernel);

/// Whether `instruction` gives one of a contraction's sums.
bool isSum(const Instruction &instruction);

/// What an Emitter needs for a contraction of floats: one of `sums` for each of
/// its runs, which have one index.
Results resultsWithSums(const Kernel &kernel, const Values &sums);

/// The parts whose sums an invocation adds up in one iteration.
inline constexpr unsigned partsPerStep = 4;

/// How a contraction is dealt out to workgroups.
struct ProductTiling {
  unsigned invocations = 0;
  unsigned rows = 0;
  unsigned columns = 0;
  /// As Split::leastLength. It is a power of two, and whole steps of the depth.
  int64_t leastDepth = 0;
  /// With fewer tiles than this, a long depth is split among workgroups.
  int64_t groupsWanted = 0;
  /// The scratch memory that a part needs after that of its sums.
  int64_t extraWords = 0;
};

/// Launches a workgroup for each Part of each tile.
void launchProduct(
    const Space &space, const ProductTiling &tiling,
    const std::function<void(const Point &, const Part &)> &body);

} // namespace postfuse::shader

#endif // POSTFUSE_TOSPIRV_GENERATORS_CONTRACTIONSPACE_H
