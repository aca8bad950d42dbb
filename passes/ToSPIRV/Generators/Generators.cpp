#include "ToSPIRV/Generators/Generators.h"

#include "Core/Plan/Accesses.h"
#include "ToSPIRV/Generators/ContractionSpace.h"

#include <algorithm>
#include <set>
#include <utility>

namespace postfuse::shader {

/// The largest index or offset for 32 bits, with room for a tile to stick out.
static constexpr int64_t narrowLimit = (int64_t(1) << 31) - (1 << 20);

/// `size` with all its coefficients made positive.
static Size magnitudeOf(const Size &size) {
  Size sum = std::abs(size.constant());
  for (const Size::Monomial &monomial : size.monomials()) {
    Size term = std::abs(monomial.coefficient);
    for (unsigned symbol : monomial.symbols)
      term = term * Size::symbol(symbol);
    sum = sum + term;
  }
  return sum;
}

static Size offsetBound(const Access &access) {
  const IndexMap &map = access.map;
  Size bound =
      access.buffer == Access::noBuffer ? magnitudeOf(map.base) : map.base;
  if (const auto &indirection = access.indirection)
    bound = bound + magnitudeOf(indirection->stride) * indirection->extent;
  for (const Digit &digit : map.digits) {
    int64_t largestEntry = 0;
    for (int64_t entry : digit.table)
      if (entry != Digit::outside)
        largestEntry = std::max(largestEntry, std::abs(entry));
    Size largest = digit.table.empty() ? digit.field.extent - 1 : largestEntry;
    bound = bound + magnitudeOf(digit.stride) * largest;
  }
  return bound;
}

/// Bounds on all indices and offsets of `kernel`, the count of its results
/// first.
static std::vector<Size> boundsOf(const Kernel &kernel) {
  std::vector<Size> bounds = {extentOf(kernel, keptLoops(kernel))};
  // The two last loops of a scan, a scatter or a sort are not nested.
  if (kernel.algorithm)
    bounds.insert(bounds.end(), kernel.loops.end() - 2, kernel.loops.end());
  else
    bounds.push_back(extentOf(kernel, reducedLoops(kernel)));
  forEachAccess(kernel, [&](const Access &access) {
    bounds.push_back(offsetBound(access));
    if (access.indirection)
      bounds.push_back(access.indirection->extent);
  });
  return bounds;
}

static Generators generatorsOf(const Kernel &kernel) {
  if (kernel.algorithm)
    return lineGenerators(kernel);
  if (kernel.kind() == Kernel::Kind::Map)
    return mapGenerators(kernel);
  if (kernel.kind() == Kernel::Kind::Reduce)
    return reduceGenerators(kernel);
  Generators all = fewRowsGenerators(kernel);
  if (!all.empty() && productShape(kernel)[Row].isConstant())
    return all;
  for (auto *family : {matrixGenerators, tiledGenerators})
    std::ranges::move(family(kernel), std::back_inserter(all));
  return all;
}

namespace {

/// Generates the variants of one step, at the generalities that they need.
class VariantWriter {
public:
  VariantWriter(std::vector<Size> bounds, mlir::MLIRContext &context,
                const std::function<void(Shader &)> &take)
      : bounds(std::move(bounds)), context(context), take(take) {}

  bool isHuge() const {
    return std::ranges::any_of(bounds, [](const Size &bound) {
      return bound.isConstant() && bound.constant() > narrowLimit;
    });
  }
  bool isStatic() const {
    return std::ranges::all_of(bounds, &Size::isConstant);
  }

  void writeNarrow(const Generator &generator) {
    if (write(generator, {}))
      write(generator, {.unaligned = true});
  }
  void writeWide(const Generator &generator) {
    write(generator, {.unaligned = true, .wide = true});
  }

private:
  /// Returns whether the variant assumes an alignment.
  bool write(const Generator &generator, Generality generality) {
    Shader shader(context, generality);
    if (!generality.wide)
      for (const Size &bound : bounds)
        shader.assumeAtMost(bound, narrowLimit);
    generator(shader);
    shader.variant.needs.doubles = shader.usesDoubles();
    if (generality.wide)
      shader.variant.name += "_wide";
    else if (generality.unaligned)
      shader.variant.name += "_unaligned";
    bool assumesAlignment = std::ranges::any_of(
        shader.variant.assumptions,
        [](const Assumption &assumption) { return assumption.multipleOf > 1; });
    // Two generators may come to the same schedule.
    if (names.insert(shader.variant.name).second)
      take(shader);
    return assumesAlignment;
  }

  std::vector<Size> bounds;
  mlir::MLIRContext &context;
  const std::function<void(Shader &)> &take;
  std::set<std::string> names;
};

} // namespace

void generateVariants(const Kernel &kernel, mlir::MLIRContext &context,
                      const std::function<void(Shader &)> &take,
                      bool onlyWide) {
  VariantWriter writer(boundsOf(kernel), context, take);
  bool isHuge = onlyWide || writer.isHuge();
  Generators generators = generatorsOf(kernel);
  for (const Generator &generator : generators)
    isHuge ? writer.writeWide(generator) : writer.writeNarrow(generator);
  if (!isHuge && !writer.isStatic())
    writer.writeWide(generators.back());
}

void generateFusedVariants(const Generators &generators,
                           std::span<Kernel *const> kernels,
                           mlir::MLIRContext &context,
                           const std::function<void(Shader &)> &take) {
  std::vector<Size> bounds;
  for (const Kernel *kernel : kernels) {
    std::vector<Size> own = boundsOf(*kernel);
    // Only the last kernel counts through all of its results.
    bounds.insert(bounds.end(), own.begin() + (kernel != kernels.back()),
                  own.end());
  }
  VariantWriter writer(std::move(bounds), context, take);
  if (!writer.isHuge())
    for (const Generator &generator : generators)
      writer.writeNarrow(generator);
}

std::string variantName(std::string_view stem,
                        std::initializer_list<unsigned> extents) {
  std::string name(stem);
  char separator = '_';
  for (unsigned extent : extents) {
    name += std::exchange(separator, 'x');
    name += std::to_string(extent);
  }
  return name;
}

} // namespace postfuse::shader
