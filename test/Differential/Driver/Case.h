#ifndef POSTFUSE_DIFFERENTIAL_CASE_H
#define POSTFUSE_DIFFERENTIAL_CASE_H

#include "Compiler/Driver/Compiler.h"
#include "Core/Scalar/Array.h"
#include "Core/Support/AlignedMemory.h"

#include <set>

namespace postfuse::differential {

/// How the back ends are tried.
struct Variation {
  /// Whether LLVM optimizes the lowering to linalg.
  bool optimizes = true;
  /// The part of a back end's code that is made wrong, if any, to show that
  /// this is found. See Faults.h.
  std::string fault;
  /// Where the runtime's own memory on x86 has guard pages, if anywhere.
  std::optional<GuardPages::Side> guard;
};

/// A graph, its arguments, and what the reference makes of them.
struct Case {
  Case(Compiler &compiler, std::string_view text, std::vector<Array> arguments);

  /// Throws Error unless `found` are the expected results. Any NaN stands for
  /// any other.
  void check(std::span<const Array> found) const;

  /// Makes check() pass over the elements that depend on an `f32` subnormal.
  void excuseSubnormals();

  /// A copy of the graph as it was written.
  mlir::OwningOpRef<mlir::ModuleOp> clone() const {
    return written.get().clone();
  }

  ImportedFunction imported;
  mlir::OwningOpRef<mlir::ModuleOp> written;
  CompileOptions options;
  Variation variation;
  std::vector<Array> arguments;
  std::vector<Array> expected;
  /// The results that hold approximations.
  std::set<size_t> approximate;
  /// The results if `f32` subnormals are flushed to zero, once
  /// excuseSubnormals() has been called.
  std::vector<Array> flushed;
  /// What the routes did that not every graph gets them to do: the rewrites
  /// that were made, for example.
  std::set<std::string> events;
};

/// Whether two lists of results have the same bits, but for those of NaNs.
bool areSame(std::span<const Array> left, std::span<const Array> right);

/// The one function of a generated module.
mlir::func::FuncOp entryOf(mlir::ModuleOp module);

// The routes to a graph's results. Each throws Error if it finds a fault.

/// The reference, after each pass up to fusion.
void checkPasses(Case &test);
/// The ranges and the shapes that upstream's interfaces give for each value.
void checkInterfaces(Case &test);
/// The JIT, for each instruction set that the processor has.
void checkX86(Case &test);
void checkVulkan(Case &test);
/// The lowering to linalg, compiled by upstream.
void checkLinalg(Case &test);

} // namespace postfuse::differential

#endif // POSTFUSE_DIFFERENTIAL_CASE_H
