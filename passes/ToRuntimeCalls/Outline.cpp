#include "ToRuntimeCalls/Outline.h"

#include "Analysis/GraphOps.h"
#include "Graph/Tensors.h"

#include "mlir/Dialect/Tensor/IR/Tensor.h"
#include "mlir/IR/IRMapping.h"

using namespace mlir;

namespace postfuse::calls {

using namespace graph;

namespace {

bool holdsNibbles(Value tensor) { return bitWidth(elementTypeOf(tensor)) == 4; }

class Outliner {
public:
  Outliner(Location location, const OpSet &repeatable)
      : repeatable(repeatable), builder(location, location.getContext()) {
    outlined.module = ModuleOp::create(location);
    builder.setInsertionPointToEnd(outlined.module->getBody());
    function =
        func::FuncOp::create(builder, "part", builder.getFunctionType({}, {}));
    builder.setInsertionPointToEnd(function.addEntryBlock());
  }

  /// Copies `root`, after the repeatable ops that it depends on.
  void copy(Operation *root) {
    SmallVector<Operation *> pending = {root};
    while (!pending.empty()) {
      Operation *op = pending.back();
      size_t depth = pending.size();
      for (Value input : inputsOf(op)) {
        if (copies.contains(input))
          continue;
        if (isRepeated(input))
          pending.push_back(input.getDefiningOp());
        else
          copies.map(input, addArgument(input));
      }
      if (pending.size() > depth)
        continue;
      pending.pop_back();
      if (!copies.contains(op))
        builder.clone(*op, copies);
    }
  }

  void addResult(Value output) {
    outlined.outputs.push_back(output);
    builder.setLoc(output.getLoc());
    Value value = reorderTo(withoutLayout(output), copies.lookup(output));
    if (holdsNibbles(value)) {
      // LLVM expects the unused bits of a byte to be zero.
      for (unsigned bits : {4, 8})
        value = castTo(builder.getIntegerType(bits, /*isSigned=*/false), value);
    }
    results.push_back(value);
  }

  OutlinedPart finish(bool bindsConstants) && {
    auto terminator = func::ReturnOp::create(builder, results);
    function.setType(builder.getFunctionType(
        function.front().getArgumentTypes(), terminator.getOperandTypes()));
    for (auto [index, input] : llvm::enumerate(outlined.inputs))
      if (bindsConstants && isConstantArgument(input))
        function.setArgAttr(index, constantAttrName, builder.getUnitAttr());
    return std::move(outlined);
  }

private:
  bool isRepeated(Value value) const {
    auto dim = value.getDefiningOp<tensor::DimOp>();
    return repeatable.contains(value.getDefiningOp()) &&
           (!dim || isGraphTensor(dim.getSource().getType()));
  }

  Value reorderTo(Type type, Value tensor) {
    return tensor.getType() == type ? tensor
                                    : ReorderOp::create(builder, type, tensor);
  }

  Value castTo(Type element, Value tensor) {
    Type type = withElementType(tensor, element);
    return tensor.getType() == type ? tensor
                                    : CastOp::create(builder, type, tensor);
  }

  /// Adds an argument for `input`, and returns it in the type of `input`.
  Value addArgument(Value input) {
    outlined.inputs.push_back(input);
    builder.setLoc(input.getLoc());
    auto add = [&](Type type) {
      return function.front().addArgument(type, input.getLoc());
    };
    Type byte = builder.getI8Type();
    if (input.getType().isIndex())
      return tensor::DimOp::create(
          builder, add(RankedTensorType::get({ShapedType::kDynamic, 0}, byte)),
          0);
    Value argument = add(holdsNibbles(input) ? withElementType(input, byte)
                                             : withoutLayout(input));
    return reorderTo(input.getType(),
                     castTo(tensorTypeOf(input).getElementType(), argument));
  }

  const OpSet &repeatable;
  ImplicitLocOpBuilder builder;
  OutlinedPart outlined;
  func::FuncOp function;
  IRMapping copies;
  SmallVector<Value> results;
};

} // namespace

OutlinedPart outline(ArrayRef<Operation *> part, const OpSet &repeatable,
                     bool bindsConstants) {
  Outliner outliner(part.front()->getLoc(), repeatable);
  for (Operation *op : part)
    outliner.copy(op);

  OpSet members(part.begin(), part.end());
  Block *block = part.front()->getBlock();
  auto isOutside = [&](Operation *user) {
    return !members.contains(block->findAncestorOpInBlock(*user));
  };
  for (Operation *op : part)
    for (Value result : op->getResults())
      if (llvm::any_of(result.getUsers(), isOutside))
        outliner.addResult(result);
  return std::move(outliner).finish(bindsConstants);
}

} // namespace postfuse::calls
