#include "Kernel/Ops.h"

#include "Core/Plan/Accesses.h"
#include "Core/Plan/Validate.h"
#include "Core/Support/Error.h"
#include "Graph/ControlFlow.h"
#include "Graph/Ops.h"
#include "Kernel/Build.h"
#include "Kernel/Encode.h"
#include "Kernel/Groups.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/IR/DialectImplementation.h"
#include "llvm/ADT/TypeSwitch.h"

using namespace mlir;

#include "Kernel/Dialect.cpp.inc"

#define GET_ATTRDEF_CLASSES
#include "Kernel/Attributes.cpp.inc"

#define GET_OP_CLASSES
#include "Kernel/Ops.cpp.inc"

namespace postfuse::kernel {
namespace {

/// Turns an Error from `check` into a diagnostic.
LogicalResult verifyWith(Operation *op, llvm::function_ref<void()> check) {
  try {
    check();
    return success();
  } catch (const Error &error) {
    return op->emitOpError(error.what());
  }
}

void checkDirections(const Kernel &kernel, unsigned inputCount) {
  forEachRead(kernel, [&](const Access &access) {
    if (access.buffer >= inputCount)
      fail("expected to read one of ", inputCount, " operands, got buffer ",
           access.buffer);
  });
  forEachWrittenBuffer(kernel, [&](unsigned buffer) {
    if (buffer < inputCount)
      fail("expected to write a result, got buffer ", buffer,
           ", which is an operand");
  });
}

/// Checks that nothing else needs the buffer that `result` takes over.
void checkContinued(OpResult result, const Kernel &kernel) {
  Value earlier = findContinued(result);
  if (!earlier)
    return;
  Operation *op = result.getOwner();
  bool isRead = false;
  forEachRead(kernel, [&](const Access &access) {
    isRead |= op->getOperand(access.buffer) == earlier;
  });
  const auto readsBefore = [&](Operation *user) {
    return isKernel(user) && user->getBlock() == op->getBlock() &&
           user->isBeforeInBlock(op) &&
           llvm::none_of(user->getOpResults(), [&](OpResult other) {
             return findContinued(other) == earlier;
           });
  };
  const auto isLater = [&](OpOperand &use) {
    return !readsBefore(use.getOwner());
  };
  if (isRead || llvm::count_if(earlier.getUses(), isLater) != 1 ||
      !earlier.getDefiningOp() || !isKernel(earlier.getDefiningOp()))
    fail("expected to continue a kernel's result that nothing uses later");
  if (earlier.getType() != result.getType() ||
      geometryOf(earlier).shape != geometryOf(result).shape)
    fail("expected to continue a tensor with the type and the geometry of "
         "result ",
         result.getResultNumber(), ", got ", print(earlier.getType()));
}

/// Checks the offsets, if they are known before a call.
void checkBounds(const Kernel &kernel, Operation *op, size_t symbolCount) {
  if (symbolCount != 0)
    return;
  std::vector<int64_t> bytes;
  for (Value buffer : llvm::concat<Value>(ValueRange(op->getOperands()),
                                          ValueRange(op->getResults()))) {
    // In a program that also has other ops, these may have any extents.
    auto type = dyn_cast<ShapedType>(buffer.getType());
    if (type && !type.hasStaticShape())
      return;
    bytes.push_back(byteSize(readElementType(buffer.getType()),
                             geometryOf(buffer).footprint.constant()));
  }
  validate(kernel.resolve({}), bytes);
}

/// A kernel op is valid if the kernel that it stands for is.
LogicalResult verifyKernel(Operation *op) {
  return verifyWith(op, [&] {
    Kernel kernel = toStep(op).kernel;
    size_t symbolCount =
        countSymbols(op->getParentOfType<FunctionOpInterface>());
    validateStructure(kernel, op->getNumOperands() + op->getNumResults(),
                      symbolCount);
    checkDirections(kernel, op->getNumOperands());
    for (OpResult result : op->getResults()) {
      geometryOf(result);
      checkContinued(result, kernel);
    }
    checkBounds(kernel, op, symbolCount);
  });
}

} // namespace

void KernelDialect::initialize() {
  addAttributes<
#define GET_ATTRDEF_LIST
#include "Kernel/Attributes.cpp.inc"
      >();
  addOperations<
#define GET_OP_LIST
#include "Kernel/Ops.cpp.inc"
      >();
}

LogicalResult KernelDialect::verifyOperationAttribute(Operation *op,
                                                      NamedAttribute named) {
  return verifyWith(op, [&] {
    auto function = dyn_cast<FunctionOpInterface>(op);
    if (function && named.getName() == symbolsAttrName)
      getSymbols(function);
    else if (function && named.getName() == requirementsAttrName)
      getRequirements(function);
    else if (graph::isGroup(op) && named.getName() == countAttrName)
      getCount(op);
    else if (graph::isRows(op) && named.getName() == rowsAttrName)
      getRows(op);
    else
      fail("expected 'kernel.symbols' or 'kernel.requirements' on a function, "
           "'kernel.count' on a loop, or 'kernel.rows' on its rows, got '",
           named.getName().str(), "'");
  });
}

LogicalResult MapOp::verifyRegions() { return verifyKernel(*this); }

LogicalResult ContractionOp::verifyRegions() { return verifyKernel(*this); }

LogicalResult AxisOp::verifyRegions() { return verifyKernel(*this); }

LogicalResult ReduceOp::verifyRegions() {
  if (getReduced().empty())
    return emitOpError("expected a loop to reduce over, got none");
  return verifyKernel(*this);
}

void insertDependentDialects(DialectRegistry &registry) {
  registry.insert<KernelDialect>();
}

} // namespace postfuse::kernel
