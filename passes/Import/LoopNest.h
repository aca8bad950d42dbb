// A linalg op, seen as tensors over its loops.
//
// Each scalar in the body takes one value per iteration, so it is a tensor with
// an axis per loop, of extent 1 for the loops that it does not depend on. Given
// an order for those axes, an operand is a view and a scalar op is a graph op.

#ifndef POSTFUSE_IMPORT_LOOPNEST_H
#define POSTFUSE_IMPORT_LOOPNEST_H

#include "Import/GraphBuilder.h"

#include "mlir/Dialect/ControlFlow/IR/ControlFlowOps.h"
#include "mlir/IR/AffineMap.h"
#include "llvm/ADT/SetVector.h"

#include <map>

namespace postfuse::importer {

/// Positions of loops, in the order of the axes that stand for them.
using Loops = llvm::SmallSetVector<int64_t, 8>;

/// What the translation needs of a linalg op, free of the dialect's headers.
struct StructuredOp {
  mlir::Block *body;
  /// The inputs and then the outputs, each with its indexing map.
  Values operands;
  llvm::SmallVector<mlir::AffineMap> maps;
  /// The scalars of the body that count a loop, such as `linalg.index`.
  llvm::DenseMap<mlir::Value, int64_t> counters;
};

/// The loops of a linalg op and how each operand depends on them.
class LoopNest {
public:
  /// Fails if the body has side effects.
  LoopNest(GraphBuilder &builder, StructuredOp op);

  GraphBuilder &builder;

  int64_t loopCount() const { return std::ssize(loopExtents); }
  bool isUnit(int64_t loop) const;
  /// Whether `loops` may run other than exactly once.
  bool iterates(const Loops &loops) const;
  Shape shapeOf(llvm::ArrayRef<int64_t> loops) const;

  mlir::Block &getBody() const { return *op.body; }
  int64_t resultCount() const { return std::ssize(yielded()); }
  mlir::ValueRange yielded() const;
  /// The position among the operands of the output for `result`.
  int64_t outputOf(int64_t result) const;
  /// An operand, as a tensor.
  mlir::Value getOperand(int64_t operand) const { return op.operands[operand]; }
  /// The body's argument for an operand; null if it has none.
  mlir::Value argumentOf(int64_t operand) const;
  /// The op in the body that computes `scalar`, or null.
  mlir::Operation *findDefinition(mlir::Value scalar) const;

  /// The loops that index an operand, in the order of its axes.
  const Loops &loopsOfOperand(int64_t operand) const;
  /// The loops that do not index the operand `output`, outermost first.
  Loops reducedLoopsOf(int64_t output) const;
  /// The loops that `scalar` depends on, ordered so that its largest operand
  /// needs no transposition.
  Loops loopsOf(mlir::Value scalar) const;
  /// `scalar` and all that the body computes it from.
  llvm::DenseSet<mlir::Value> sourcesOf(mlir::Value scalar) const;

  /// An axis of an operand along which the loop `window` moves the loop `tap`.
  struct Sliding {
    int64_t window = 0;
    int64_t tap = 0;
    graph::WindowAxis axis;
  };
  /// Those of an operand, in the order of its axes.
  llvm::SmallVector<Sliding> slidingsOf(int64_t operand) const;
  /// The elements that an operand's map reads, with one axis per loop. The two
  /// loops of a sliding still share one, which has all that their windows span.
  mlir::Value selectSpans(int64_t operand) const;
  /// Rearranges `tensor`, whose axes are the loops `from`, to broadcast to the
  /// loops `to`. Axes of extent 1 come and go without a transposition.
  mlir::Value align(mlir::Value tensor, const Loops &from, const Loops &to,
                    int64_t leastRank) const;

  /// The counter of `loop`, as a tensor that broadcasts to the axes of `order`.
  mlir::Value count(int64_t loop, const Loops &order) const;
  /// An operand, as a tensor that broadcasts to the axes of `order`.
  mlir::Value view(int64_t operand, const Loops &order) const;
  /// The view of what `output` holds at first, before any broadcast.
  mlir::Value startOf(int64_t output, const Loops &order) const;
  /// The reverse of a view: `tensor`, with an axis per loop of `order`, as an
  /// output.
  mlir::Value store(mlir::Value tensor, const Loops &order,
                    int64_t operand) const;

private:
  friend class BodyEvaluator;

  /// An index that counts through `loops` in row-major order, starting at
  /// `offset` and moving by `step`.
  struct Subscript {
    int64_t offset = 0;
    int64_t step = 1;
    Integers loops;
    /// If it is present, the two `loops` slide a window instead.
    std::optional<graph::WindowAxis> window;
  };
  struct Access {
    llvm::SmallVector<Subscript> subscripts;
    Loops loops;
    /// Whether the map is no view. The subscripts then mean nothing.
    bool isGather = false;
  };

  void measureLoops();
  std::optional<Subscript> parseSubscript(mlir::AffineExpr expression) const;
  Access parseAccess(mlir::AffineMap map) const;
  void requireWholeWrite(int64_t operand) const;
  mlir::Value select(int64_t operand) const;
  mlir::Value gather(int64_t operand, const Loops &order) const;

  StructuredOp op;
  Shape loopExtents;
  llvm::SmallVector<Access> accesses;
};

/// Turns scalars of the body into tensors that broadcast to one order of loops.
class BodyEvaluator {
public:
  BodyEvaluator(const LoopNest &nest, Loops order)
      : nest(nest), order(std::move(order)) {}

  /// Takes `tensor` for the value of `scalar`, which has not been evaluated.
  void assume(mlir::Value scalar, mlir::Value tensor) {
    tensors[scalar] = tensor;
  }
  /// `scalar` may depend only on loops in the order, or of extent 1.
  mlir::Value evaluate(mlir::Value scalar);
  /// The same, with every axis at its full extent.
  mlir::Value evaluateFully(mlir::Value scalar);
  /// Checks `assertion`. Whatever is evaluated later reads the value that it
  /// tests through the check, so that the two share a kernel.
  void check(mlir::cf::AssertOp assertion);

private:
  mlir::Value lookup(mlir::Value scalar);
  Values translate(mlir::Operation &op);
  mlir::Value findIdleBroadcast(mlir::Value scalar) const;

  const LoopNest &nest;
  Loops order;
  llvm::DenseMap<mlir::Value, mlir::Value> tensors;
};

/// An evaluator for each order of loops, so that results share their scalars.
class BodyEvaluators {
public:
  explicit BodyEvaluators(const LoopNest &nest) : nest(nest) {}

  const LoopNest &nest;

  BodyEvaluator &operator[](const Loops &order) {
    return byOrder.try_emplace(Integers(order.getArrayRef()), nest, order)
        .first->second;
  }

private:
  std::map<Integers, BodyEvaluator> byOrder;
};

/// The results of `op`, as graph ops compute them.
Values translateStructured(GraphBuilder &builder, StructuredOp op);

} // namespace postfuse::importer

#endif // POSTFUSE_IMPORT_LOOPNEST_H
