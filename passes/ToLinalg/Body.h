// A scalar program as the body of a `linalg.generic`.

#ifndef POSTFUSE_TOLINALG_BODY_H
#define POSTFUSE_TOLINALG_BODY_H

#include "Core/Scalar/ProgramBuilder.h"

#include "mlir/IR/Builders.h"

#include <functional>

namespace postfuse::structured {

using Builder = mlir::ImplicitLocOpBuilder;

/// Builds `program` again, and returns its values. `translate` gets each
/// instruction with operands that are values of its own builder.
llvm::SmallVector<Scalar>
replay(const Program &program,
       llvm::function_ref<Scalar(const Instruction &)> translate);

/// A program that computes indices as well as elements, and whose inputs are
/// whatever upstream's ops can make.
class Body {
public:
  using Creator = std::function<mlir::Value(Builder &, mlir::ValueRange)>;

  Body() = default;
  // Each Scalar points to the program.
  Body(const Body &) = delete;

  /// The value that `creator` will make from those of `operands`.
  Scalar input(ScalarType type, llvm::ArrayRef<Scalar> operands,
               Creator creator);
  /// The carrier of the element of `type` that `creator` will make.
  Scalar element(ElementType type, llvm::ArrayRef<Scalar> operands,
                 Creator creator);

  /// Creates the ops that compute `results`, at the end of a block. None of
  /// them traps or gives poison. Some may be dead.
  llvm::SmallVector<mlir::Value> create(Builder &builder,
                                        llvm::ArrayRef<Scalar> results) const;

  ProgramBuilder program;

private:
  struct Input {
    /// Where its operands lie in `inputOperands`.
    size_t begin = 0;
    size_t count = 0;
    Creator creator;
  };

  std::vector<Input> inputs;
  std::vector<ValueId> inputOperands;
};

/// The element of the signless `type` that is in the low bits of `carrier`.
mlir::Value createElement(Builder &builder, mlir::Value carrier,
                          mlir::Type type);

} // namespace postfuse::structured

#endif // POSTFUSE_TOLINALG_BODY_H
