#include "Graph/Extents.h"

#include "Graph/Ops.h"
#include "Graph/Tensors.h"

#include "llvm/ADT/TypeSwitch.h"

using namespace mlir;

namespace postfuse::graph {

int64_t Axis::staticExtent() const {
  return tensorTypeOf(tensor).getDimSize(index);
}

static unsigned rankOf(Value tensor) { return tensorTypeOf(tensor).getRank(); }

namespace {

struct AgreementCollector {
  SmallVector<Agreement> agreements;

  void same(Value operand, Value whole) {
    for (unsigned axis = 0; axis < rankOf(operand); ++axis)
      agreements.push_back({{operand, axis}, {whole, axis}});
  }

  void broadcasts(Value operand, Value whole, bool divides = false) {
    if (!operand)
      return;
    unsigned missing = rankOf(whole) - rankOf(operand);
    for (unsigned index = 0; index < rankOf(operand); ++index)
      if (Axis axis{operand, index}; axis.staticExtent() != 1)
        agreements.push_back({axis, {whole, missing + index}, divides});
  }

  void parameters(std::initializer_list<Value> values, Value described) {
    for (Value parameter : values)
      broadcasts(parameter, described, /*divides=*/true);
  }

  void letters(Value operand, StringRef names, Value result,
               StringRef resultNames) {
    for (unsigned index = 0; index < names.size(); ++index) {
      auto match = static_cast<unsigned>(resultNames.find(names[index]));
      Axis axis{operand, index};
      if (resultNames.contains(names[index]) && axis.staticExtent() != 1)
        agreements.push_back({axis, {result, match}});
    }
  }

  void collect(InnerProductOp op) {
    ProductAxes axes = op.getProductAxes();
    Value source = op.getSource();
    Value weights = op.getWeights();
    letters(source, axes.source, op, axes.result);
    letters(weights, axes.weights, op, axes.result);
    for (unsigned index = 0; index < axes.weights.size(); ++index)
      if (char letter = axes.weights[index]; axes.isSummed(letter))
        agreements.push_back(
            {{weights, index},
             {source, static_cast<unsigned>(axes.source.find(letter))}});
    broadcasts(op.getBias(), op);
    parameters({op.getSourceScale(), op.getSourceZeroPoint()}, source);
    parameters({op.getWeightsScale(), op.getWeightsZeroPoint()}, weights);
  }

  void collect(ReduceOp op) {
    for (unsigned axis = 0; axis < rankOf(op); ++axis)
      if (!llvm::is_contained(op.getAxes(), axis))
        agreements.push_back({{op.getInput(), axis}, {op, axis}});
  }

  void collect(QuantizeWeightsOp op) {
    Value input = op.getInput();
    parameters({op.getScale()}, input);
    if (op.getAppended())
      return;
    same(input, op.getResult(0));
    for (Value compensation : op.getResults().drop_front())
      for (unsigned axis = 0, kept = 0; axis < rankOf(input); ++axis)
        if (!llvm::is_contained(op.getAxes(), axis))
          agreements.push_back({{input, axis}, {compensation, kept++}});
  }

  void collect(ReorderOp op) {
    same(op.getInput(), op);
    broadcasts(op.getPrevious(), op);
    parameters({op.getInputScale(), op.getInputZeroPoint(), op.getOutputScale(),
                op.getOutputZeroPoint()},
               op.getInput());
  }

  void collect(TransposeOp op) {
    for (unsigned axis = 0; axis < rankOf(op); ++axis)
      agreements.push_back(
          {{op.getInput(), static_cast<unsigned>(op.getPermutation()[axis])},
           {op, axis}});
  }

  void collect(GatherOp op) {
    for (unsigned index = 0; index < rankOf(op); ++index)
      for (Axis axis :
           {Axis{op.getIndices(), index}, Axis{op.getData(), index}}) {
        if (axis.staticExtent() != 1)
          agreements.push_back({axis, {op, index}});
        if (index == op.getAxis())
          break;
      }
  }

  void collect(ConcatOp op) {
    for (Value part : op.getInputs())
      for (unsigned axis = 0; axis < rankOf(op); ++axis)
        if (axis != op.getAxis())
          agreements.push_back({{part, axis}, {op, axis}});
  }

  void collect(ShuffleOp op) { same(op.getInput(), op); }
  void collect(BroadcastOp op) { broadcasts(op.getInput(), op); }
};

} // namespace

SmallVector<Agreement> agreementsOf(Operation *op) {
  AgreementCollector collector;
  TypeSwitch<Operation *>(op)
      .Case<BroadcastOp, ConcatOp, GatherOp, InnerProductOp, QuantizeWeightsOp,
            ReduceOp, ReorderOp, ShuffleOp, TransposeOp>(
          [&](auto known) { collector.collect(known); })
      .Case<IotaOp, PadOp, ReshapeOp, SliceOp>([](auto) {})
      .Default([&](Operation *) {
        for (Value operand : op->getOperands())
          collector.broadcasts(operand, op->getResult(0));
      });
  return std::move(collector.agreements);
}

ExtentSource findExtentSource(Axis axis) {
  Operation *op = axis.tensor.getDefiningOp();
  if (isa<BroadcastOp, IotaOp, PadOp, ReshapeOp, SliceOp>(op)) {
    RankedTensorType type = tensorTypeOf(axis.tensor);
    ValueRange extents = op->getOperands().take_back(type.getNumDynamicDims());
    return extents[type.getDynamicDimIndex(axis.index)];
  }
  if (auto quantize = dyn_cast<QuantizeWeightsOp>(op))
    if (quantize.getAppended())
      return {};
  if (auto concat = dyn_cast<ConcatOp>(op);
      concat && axis.index == concat.getAxis())
    return {};
  for (const Agreement &agreement : agreementsOf(op))
    if (agreement.whole == axis)
      return agreement.operand;
  return int64_t{1};
}

} // namespace postfuse::graph
