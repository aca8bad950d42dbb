#include "ToLinalg/Checks.h"

#include "Analysis/GraphOps.h"
#include "Core/Scalar/ScalarOps.h"
#include "ToLinalg/Elements.h"

#include "mlir/Dialect/Arith/Utils/Utils.h"
#include "mlir/Dialect/ControlFlow/IR/ControlFlowOps.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"

using namespace mlir;

namespace postfuse::structured {

void assertCondition(Builder &builder, Storage &storage, graph::CheckOp op) {
  builder.setLoc(op.getLoc());
  Extents shape = storage.shapeOf(op.getCondition());
  auto countFailures = [&](Nest &nest) -> SmallVector<Term> {
    Scalar holds = Elements(nest, storage)
                       .read({op.getCondition(), nest.loops.position()})
                       .carrier;
    return {{{resize(select(toCondition(holds), nest.loops.number(0), 1),
                     ScalarType::I64),
              ElementType::S64},
             Primitive::ReduceAdd}};
  };
  Memory failures =
      Nest::create(builder, shape,
                   llvm::to_vector(llvm::seq<int64_t>(shape.size())),
                   countFailures)
          .front();
  Value count =
      tensor::ExtractOp::create(builder, failures.tensor, ValueRange());
  Value none = arith::ConstantOp::create(builder, builder.getI64IntegerAttr(0));
  cf::AssertOp::create(
      builder,
      arith::CmpIOp::create(builder, arith::CmpIPredicate::eq, count, none),
      op.getMessage());
}

void assertOffset(Builder &builder, Storage &storage,
                  graph::OffsetOpInterface op) {
  builder.setLoc(op.getLoc());
  auto extentOf = [&](Value tensor) {
    return getValueOrCreateConstantIndexOp(
        builder, op.getLoc(), storage.shapeOf(tensor)[op.getAxis()]);
  };
  Value whole = extentOf(op.getWhole());
  Value last = arith::SubIOp::create(builder, whole, extentOf(op.getPart()));
  Value first = arith::ConstantIndexOp::create(builder, 0);
  std::string message = describe(op) + " needs its part to lie within axis " +
                        std::to_string(op.getAxis());
  for (auto [low, high] :
       {std::pair<Value, Value>(first, op.getOffset()), {op.getOffset(), last}})
    cf::AssertOp::create(
        builder,
        arith::CmpIOp::create(builder, arith::CmpIPredicate::sle, low, high),
        message);
}

} // namespace postfuse::structured
