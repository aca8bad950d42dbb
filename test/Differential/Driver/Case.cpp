#include "Case.h"

#include "Compiler/Driver/Read.h"
#include "Compiler/Reference/Arrays.h"
#include "Compiler/Reference/Interpreter.h"
#include "Core/Support/Error.h"
#include "Graph/Constraints.h"
#include "Import/Statistics.h"
#include "Support/Elements.h"

#include "llvm/ADT/ScopeExit.h"

#include <cmath>
#include <pmmintrin.h>

namespace postfuse::differential {

using reference::Element;

// Loose beside the errors in docs/numerics.md, which have tests of their own.
static constexpr float relativeError = 1e-4F;
static constexpr float absoluteError = 2e-6F;

mlir::func::FuncOp entryOf(mlir::ModuleOp module) {
  return findEntry(module, {});
}

Case::Case(Compiler &compiler, std::string_view text,
           std::vector<Array> arguments)
    : imported(compiler.import({text}, {}, {}, HostOps::Refused)),
      written(parse(admitToBuffer({text}), *imported.context)),
      arguments(std::move(arguments)) {
  // This is the one part of the import that is meant to change values.
  importer::widenStatistics(*written);
  expected = reference::interpret(entryOf(*written), this->arguments);
}

void Case::excuseSubnormals() {
  llvm::scope_exit restore([control = _mm_getcsr()] { _mm_setcsr(control); });
  _MM_SET_FLUSH_ZERO_MODE(_MM_FLUSH_ZERO_ON);
  _MM_SET_DENORMALS_ZERO_MODE(_MM_DENORMALS_ZERO_ON);
  flushed = reference::interpret(entryOf(*written), arguments);
}

/// Whether flushing subnormals changes an element, or `found` is it, flushed.
static bool isExcused(Element found, Element expected, Element flushed) {
  return flushed.bits() != expected.bits() ||
         (std::fpclassify(expected.f32()) == FP_SUBNORMAL && found.f32() == 0);
}

/// Whether two approximations are near enough, or are rounded to neighbours.
static bool areClose(Element found, Element expected) {
  float rounding = isFloat(expected.type()) ? absoluteError : 1;
  bool areNeighbours = found.bits() + 1 == expected.bits() ||
                       found.bits() == expected.bits() + 1;
  return (isFloat(expected.type()) && areNeighbours) ||
         (std::isfinite(expected.f32()) &&
          std::abs(found.f32() - expected.f32()) <=
              rounding + relativeError * std::abs(expected.f32()));
}

static bool agree(Element found, Element expected, bool isApproximate) {
  if (found.bits() == expected.bits())
    return true;
  if (std::isnan(found.f32()) || std::isnan(expected.f32()))
    return std::isnan(found.f32()) && std::isnan(expected.f32());
  return isApproximate && areClose(found, expected);
}

bool areSame(std::span<const Array> left, std::span<const Array> right) {
  return std::ranges::equal(left, right, [](const Array &x, const Array &y) {
    return x.data == y.data ||
           llvm::all_of(
               llvm::seq<size_t>(tools::elementCount(x)), [&](size_t at) {
                 return agree(reference::load(x, at), reference::load(y, at),
                              /*isApproximate=*/false);
               });
  });
}

void Case::check(std::span<const Array> found) const {
  for (auto [index, array, wanted] : llvm::enumerate(found, expected)) {
    if (array.shape != wanted.shape)
      fail("result ", index, " has the shape ",
           graph::describeShape(array.shape), ", and the reference has ",
           graph::describeShape(wanted.shape));
    if (array.type != wanted.type)
      fail("result ", index, " holds ", nameOf(array.type),
           ", and the reference has ", nameOf(wanted.type));
    if (array.data == wanted.data)
      continue;
    std::vector<size_t> wrong;
    for (size_t at = 0, count = tools::elementCount(wanted); at < count; ++at) {
      Element x = reference::load(array, at);
      Element right = reference::load(wanted, at);
      if (!agree(x, right, approximate.contains(index)) &&
          (flushed.empty() ||
           !isExcused(x, right, reference::load(flushed[index], at))))
        wrong.push_back(at);
    }
    if (!wrong.empty())
      fail("result ", index, " differs at ", wrong.size(), " of ",
           tools::elementCount(wanted), " elements; at ", wrong.front(),
           " it is ", tools::formatElement(array, wrong.front()),
           ", and the reference has ",
           tools::formatElement(wanted, wrong.front()));
  }
}

} // namespace postfuse::differential
