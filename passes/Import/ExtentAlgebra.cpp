#include "Import/ExtentAlgebra.h"

#include "Analysis/CallValues.h"
#include "Core/Support/Error.h"

#include "mlir/Dialect/Tensor/IR/Tensor.h"
#include "mlir/Dialect/Utils/StaticValueUtils.h"

using namespace mlir;

namespace postfuse::importer {

std::optional<Size> ExtentAlgebra::compute(Value integer) {
  Operation *op = integer.getDefiningOp();
  if (isa_and_present<tensor::DimOp>(op)) {
    Size extent = sizes.addSymbol(ArgumentExtent{});
    spellings[extent.str()].push_back(integer);
    return extent;
  }
  std::optional<SmallVector<Value>> operands = findSizeOperands(op);
  Type type = integer.getType();
  if (!operands || (!type.isIndex() && type.getIntOrFloatBitWidth() < 32))
    return std::nullopt;
  postfuse::Shape inputs;
  for (Value operand : *operands) {
    std::optional<Size> input = sizeOf(operand);
    if (!input)
      return std::nullopt;
    inputs.push_back(*input);
  }
  // Lowering reports what no polynomial holds, such as a division by 0.
  try {
    return sizes.abbreviate(evaluateSizeOp(op, inputs, sizes));
  } catch (const Error &) {
    return std::nullopt;
  }
}

// The import visits each integer in order, so this recurses only a few steps.
std::optional<Size> ExtentAlgebra::sizeOf(OpFoldResult integer) {
  if (std::optional<int64_t> number = getConstantIntValue(integer))
    return *number;
  auto value = cast<Value>(integer);
  if (auto found = known.find(value); found != known.end())
    return found->second;
  std::optional<Size> size = compute(value);
  return known[value] = size;
}

bool ExtentAlgebra::areEqual(OpFoldResult lhs, OpFoldResult rhs) {
  std::optional<Size> left = sizeOf(lhs);
  return lhs == rhs || (left && left == sizeOf(rhs));
}

bool ExtentAlgebra::isAtMost(OpFoldResult lhs, OpFoldResult rhs,
                             int64_t margin) {
  std::optional<Size> left = sizeOf(lhs);
  std::optional<Size> right = sizeOf(rhs);
  try {
    return left && right && (*left + margin).isAtMost(*right);
  } catch (const Error &) {
    return false;
  }
}

static bool isVisibleAt(Value value, Operation *op) {
  Operation *ancestor = value.getParentBlock()->findAncestorOpInBlock(*op);
  return ancestor && value.getDefiningOp()->isBeforeInBlock(ancestor);
}

OpFoldResult ExtentAlgebra::simplify(Value index) {
  std::optional<Size> size = sizeOf(index);
  if (!size)
    return index;
  if (size->isConstant())
    return IntegerAttr::get(index.getType(), size->constant());
  SmallVector<Value, 1> &equals = spellings[size->str()];
  for (Value earlier : equals)
    if (earlier == index || isVisibleAt(earlier, index.getDefiningOp()))
      return earlier;
  equals.push_back(index);
  return index;
}

} // namespace postfuse::importer
