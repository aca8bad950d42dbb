// The vocabulary that translations are written in.

#ifndef POSTFUSE_IMPORT_GRAPHBUILDER_H
#define POSTFUSE_IMPORT_GRAPHBUILDER_H

#include "Analysis/CallValues.h"
#include "Core/Support/Error.h"
#include "Graph/Ops.h"
#include "Graph/Tensors.h"
#include "Import/Extents.h"

#include "mlir/Dialect/Utils/StaticValueUtils.h"
#include "mlir/IR/TypeUtilities.h"
#include "mlir/Support/DebugStringHelper.h"

namespace postfuse::importer {

using graph::Algorithm;
using graph::BinaryKind;
using graph::ReduceKind;
using graph::ShiftKind;
using graph::tensorTypeOf;

using Values = llvm::SmallVector<mlir::Value>;
using Integers = llvm::SmallVector<int64_t>;

inline int64_t rankOf(mlir::Value tensor) {
  return tensorTypeOf(tensor).getRank();
}

inline unsigned widthOf(mlir::Value tensor) {
  return tensorTypeOf(tensor).getElementTypeBitWidth();
}

inline bool holdsFloats(mlir::Value value) {
  return mlir::isa<mlir::FloatType>(mlir::getElementTypeOrSelf(value));
}

/// Fails unless `type` is a scalar or a tensor that graph ops can work on.
void requireSupported(mlir::Type type);

/// The number that every element of `tensor` is, if there is one.
std::optional<llvm::APInt> findInteger(mlir::Value tensor);
std::optional<llvm::APFloat> findFloat(mlir::Value tensor);
/// Whether every element is known to be zero, of either sign.
bool isZero(mlir::Value tensor);
bool mayBeNaN(mlir::Value tensor);

/// Creates graph ops with their result types inferred, and leaves out those
/// that would do nothing. Throws Error for an op that would not verify, so a
/// translation need not repeat the dialect's constraints.
class GraphBuilder : public mlir::ImplicitLocOpBuilder {
public:
  using Value = mlir::Value;
  using Type = mlir::Type;

  explicit GraphBuilder(mlir::Location location)
      : ImplicitLocOpBuilder(location, location.getContext()) {}

  Extents extents{*this};
  /// The tensor of rank 0 that stands for each scalar read so far.
  llvm::DenseMap<Value, Value> liftedScalars;
  CallValues callValues;
  /// The checks made so far that only guard a read, and so are dead if it is.
  llvm::DenseSet<mlir::Operation *> guards;
  /// The checks that stand for the `cf.assert` ops of the op at hand.
  llvm::SmallVector<mlir::Operation *> assertions;

  template <typename Op, typename... Arguments>
  Value make(Arguments &&...arguments) {
    return verified(
        Op::create(*this, getLoc(), std::forward<Arguments>(arguments)...));
  }
  /// The result of the new `op`. Erases it and fails if it is not valid.
  Value verified(mlir::Operation *op);

  // Constants of rank 0, with the element type of `like`.
  Value integer(Value like, int64_t number);
  Value integer(Value like, const llvm::APInt &bits);
  Value real(Value like, double number);
  Value zero(Value like);
  Value scalar(mlir::TypedAttr value);

  /// The `i64` index along `axis` of a tensor of `shape`. On the other axes it
  /// has the extent 1.
  Value counter(llvm::ArrayRef<Extent> shape, int64_t axis);
  /// One for each axis.
  Values counters(llvm::ArrayRef<Extent> shape);

  // Elementwise ops.
  Value eltwise(Algorithm algorithm, Value input);
  Value binary(BinaryKind kind, Value lhs, Value rhs);
  Value select(Value condition, Value onTrue, Value onFalse);
  Value shift(ShiftKind kind, Value input, Value amounts,
              graph::Rounding rounding = graph::Rounding::Floor);
  Value complement(Value bits);
  Value isNaN(Value input);
  Value isFinite(Value input);
  /// Compares the magnitude of `input` with the number that `limit` makes.
  Value compareMagnitude(BinaryKind kind, Value input,
                         llvm::APFloat (*limit)(const llvm::fltSemantics &,
                                                bool));
  /// `min` or `max` that gives the other operand when one is NaN.
  Value binaryIgnoringNaN(BinaryKind kind, Value lhs, Value rhs);

  // Changes of the element type.
  Value cast(Value input, Type element);
  /// Extends integers to `element`. A splat becomes a constant of rank 0.
  Value widen(Value integers, Type element);
  Value reorder(Value input, Type element);
  Value bitcast(Value input, Type element);
  Value asUnsigned(Value integers);
  Value asSignless(Value integers);

  // Data movement.
  Value reshape(Value input, llvm::ArrayRef<Extent> shape);
  Value broadcast(Value input, llvm::ArrayRef<Extent> shape);
  Value transpose(Value input, llvm::ArrayRef<int64_t> permutation);
  Value slice(Value input, llvm::ArrayRef<int64_t> offsets,
              llvm::ArrayRef<int64_t> steps, llvm::ArrayRef<Extent> shape);
  Value dynamicSlice(Value whole, int64_t axis, Extent offset, Extent size);
  Value update(Value part, Value whole, int64_t axis, Extent offset);
  Value pad(Value input, Value value, llvm::ArrayRef<int64_t> low,
            llvm::ArrayRef<Extent> shape);
  Value concat(mlir::ValueRange parts, int64_t axis);
  /// Gives `input` the static extents and the layout that `type` declares.
  Value conform(Value input, Type type);

  // Reductions, which keep their axes, given in any order, with extent 1.
  Value reduce(ReduceKind kind, Value input, llvm::ArrayRef<int64_t> axes);
  /// `min` or `max` of `start` and the elements that are not NaN. It is NaN
  /// only where all of them are.
  Value reduceIgnoringNaN(ReduceKind kind, Value input,
                          llvm::ArrayRef<int64_t> axes, Value start);

private:
  template <typename Op> Value retype(Value input, Type element);
  template <typename Op, typename... Arguments>
  Value resize(llvm::ArrayRef<Extent> shape, Value input,
               const Arguments &...arguments);
  bool hasShape(Value tensor, llvm::ArrayRef<Extent> shape);
};

} // namespace postfuse::importer

#endif // POSTFUSE_IMPORT_GRAPHBUILDER_H
