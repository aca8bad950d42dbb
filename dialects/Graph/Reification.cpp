// The extents of each op's results, as index arithmetic on its operands.

#include "Graph/Reification.h"

#include "Graph/Ops.h"
#include "Graph/Tensors.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"
#include "mlir/Interfaces/InferTypeOpInterface.h"

using namespace mlir;

namespace postfuse::graph {
namespace {

class Reifier {
public:
  Reifier(OpBuilder &builder, Location location)
      : builder(builder), location(location) {}

  /// Builds the dynamic extents of the results of `op`. Those of a chain are
  /// built from values outside it, by visiting its ops in order.
  void visit(Operation *op) {
    if (auto chain = dyn_cast<ChainOp>(op))
      for (Operation &inner : chain.getBody()->without_terminator())
        visit(&inner);
    for (Value result : op->getResults())
      for (unsigned index = 0; index < tensorTypeOf(result).getRank(); ++index)
        if (tensorTypeOf(result).isDynamicDim(index))
          remember({result, index}, derive({result, index}));
  }

  /// The shape of a result of a visited op.
  SmallVector<OpFoldResult> shapeOf(Value result) {
    SmallVector<OpFoldResult> shape;
    for (int64_t extent : tensorTypeOf(result).getShape())
      if (ShapedType::isStatic(extent))
        shape.push_back(builder.getIndexAttr(extent));
      else
        shape.push_back(
            extentOf({result, static_cast<unsigned>(shape.size())}));
    return shape;
  }

private:
  Value remember(Axis axis, Value extent) {
    return extents[{axis.tensor, axis.index}] = extent;
  }

  Value constant(int64_t number) {
    return arith::ConstantIndexOp::create(builder, location, number);
  }

  Value extentOf(Axis axis) {
    if (Value known = extents.lookup({axis.tensor, axis.index}))
      return known;
    if (ShapedType::isStatic(axis.staticExtent()))
      return remember(axis, constant(axis.staticExtent()));
    return remember(axis, tensor::DimOp::create(builder, location, axis.tensor,
                                                axis.index));
  }

  Value derive(Axis axis) {
    auto result = cast<OpResult>(axis.tensor);
    if (auto chain = dyn_cast<ChainOp>(result.getOwner())) {
      Operation *yield = chain.getBody()->getTerminator();
      return extentOf(
          {yield->getOperand(result.getResultNumber()), axis.index});
    }
    ExtentSource source = findExtentSource(axis);
    if (auto *operand = std::get_if<Value>(&source))
      return *operand;
    if (auto *other = std::get_if<Axis>(&source))
      return extentOf(*other);
    if (auto *number = std::get_if<int64_t>(&source))
      return constant(*number);
    ExtentFormula formula = *findExtentFormula(axis);
    return formula.create(builder, location,
                          llvm::map_to_vector(formula.axes, [&](Axis other) {
                            return extentOf(other);
                          }));
  }

  OpBuilder &builder;
  Location location;
  DenseMap<std::pair<Value, unsigned>, Value> extents;
};

template <typename Op>
struct Model : ReifyRankedShapedTypeOpInterface::ExternalModel<Model<Op>, Op> {
  LogicalResult reifyResultShapes(Operation *op, OpBuilder &builder,
                                  ReifiedRankedShapedTypeDims &shapes) const {
    Reifier reifier(builder, op->getLoc());
    reifier.visit(op);
    for (Value result : op->getResults())
      shapes.push_back(reifier.shapeOf(result));
    return success();
  }
};

template <typename... Ops> void attachModels(MLIRContext &context) {
  (Ops::template attachInterface<Model<Ops>>(context), ...);
}

} // namespace

void attachShapeReification(MLIRContext &context) {
  attachModels<
#define GET_OP_LIST
#include "Graph/Ops.cpp.inc"
      >(context);
}

} // namespace postfuse::graph
