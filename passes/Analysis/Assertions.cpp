#include "Analysis/Assertions.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/ControlFlow/IR/ControlFlowOps.h"
#include "mlir/Interfaces/FunctionInterfaces.h"

using namespace mlir;

namespace postfuse {

std::optional<Assertion> Assertion::match(Operation *op) {
  auto assertion = dyn_cast<cf::AssertOp>(op);
  if (!assertion || !isa<FunctionOpInterface>(op->getParentOp()) ||
      !op->getBlock()->isEntryBlock())
    return std::nullopt;
  auto compare = assertion.getArg().getDefiningOp<arith::CmpIOp>();
  if (!compare || !compare.getLhs().getType().isIndex())
    return std::nullopt;
  Value lhs = compare.getLhs();
  Value rhs = compare.getRhs();
  StringRef message = assertion.getMsg();
  switch (compare.getPredicate()) {
  case arith::CmpIPredicate::eq:
    return Assertion{lhs, Equal, rhs, message};
  case arith::CmpIPredicate::sle:
    return Assertion{lhs, AtMost, rhs, message};
  case arith::CmpIPredicate::sge:
    return Assertion{rhs, AtMost, lhs, message};
  case arith::CmpIPredicate::slt:
    return Assertion{lhs, Below, rhs, message};
  case arith::CmpIPredicate::sgt:
    return Assertion{rhs, Below, lhs, message};
  default:
    return std::nullopt;
  }
}

} // namespace postfuse
