// The way between Core's plain data and the kernel dialect, in both directions.
// What reads IR throws Error if that is malformed.

#ifndef POSTFUSE_KERNEL_BUILD_H
#define POSTFUSE_KERNEL_BUILD_H

#include "Core/Plan/Plan.h"

#include "mlir/IR/Builders.h"
#include "mlir/Interfaces/FunctionInterfaces.h"

namespace postfuse::kernel {

/// The extents of a tensor in terms of its function's symbols.
struct Geometry {
  Shape shape;
  /// The elements that it spans, padding included.
  Size footprint;
};

struct ResultTensor {
  mlir::RankedTensorType type;
  Geometry geometry;
  /// The number of the input whose buffer it takes over, if any.
  std::optional<unsigned> continued;
};

/// Adds the dialects that createKernel() uses, for a pass that calls it.
void insertDependentDialects(mlir::DialectRegistry &registry);

/// Creates the op for `step`, whose buffer numbers count first `inputs` and
/// then `results`. An input is a tensor or a scalar. `location` stands in for
/// the step's own.
mlir::Operation *createKernel(mlir::OpBuilder &builder, mlir::Location location,
                              const Step &step, mlir::ValueRange inputs,
                              llvm::ArrayRef<ResultTensor> results);

/// Whether `op` is a `kernel.map`, `contraction`, `reduce` or `axis`.
bool isKernel(mlir::Operation *op);

/// The step of a kernel op, with buffer numbers that count first its operands
/// and then its results. Loads are numbered in the order of the program.
Step toStep(mlir::Operation *op);

/// The operand whose buffer a kernel's `result` takes over, or null.
mlir::Value findContinued(mlir::OpResult result);

void setSymbols(mlir::FunctionOpInterface function,
                llvm::ArrayRef<Symbol> symbols,
                llvm::ArrayRef<Requirement> requirements);
std::vector<Symbol> getSymbols(mlir::FunctionOpInterface function);
std::vector<Requirement> getRequirements(mlir::FunctionOpInterface function);

/// Records the geometry of an argument, unless its type says it all.
void setArgumentGeometry(mlir::FunctionOpInterface function, unsigned argument,
                         const Geometry &geometry);
/// The geometry of a scalar, a static tensor, an argument or a kernel's result.
Geometry geometryOf(mlir::Value value);

/// Such as `model.mlir:3:8`. Without a file, the name in `location`, if any.
std::string formatLocation(mlir::Location location);

} // namespace postfuse::kernel

#endif // POSTFUSE_KERNEL_BUILD_H
