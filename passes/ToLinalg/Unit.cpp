#include "ToLinalg/Unit.h"

#include "Analysis/GraphOps.h"
#include "Core/Scalar/ScalarOps.h"
#include "Graph/Tensors.h"
#include "ToLinalg/Appended.h"
#include "ToLinalg/AxisLoops.h"
#include "ToLinalg/Checks.h"
#include "ToLinalg/Layouts.h"
#include "ToLinalg/Schedule.h"
#include "ToLinalg/Sums.h"
#include "ToLinalg/Types.h"

#include "mlir/Dialect/Arith/Utils/Utils.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"

using namespace mlir;

namespace postfuse::structured {

using namespace graph;

void enterParts(UnrealizedConversionCastOp entry, Storage &storage) {
  Value tensor = entry.getResult(0);
  Layout layout = layoutOf(tensorTypeOf(tensor));
  Stored stored = storage.find(entry.getOperand(0));
  auto hidden = entry.getOperands().begin();
  Extents shape;
  for (auto [axis, extent] : llvm::enumerate(tensorTypeOf(tensor).getShape())) {
    if (ShapedType::isStatic(extent))
      shape.push_back(getAsIndexOpFoldResult(entry.getContext(), extent));
    else if (hidesExtent(layout, axis))
      shape.push_back(*++hidden);
    else
      shape.push_back(stored.memory.shape[physicalAxis(layout, axis)]);
  }
  storage.setShape(tensor, std::move(shape));
  storage.store(tensor, {stored.memory, layout});
}

/// `items` in groups of those that `match`, in the order of their first.
template <typename Item>
static std::vector<SmallVector<Item>> groupBy(ArrayRef<Item> items,
                                              auto match) {
  std::vector<SmallVector<Item>> groups;
  for (Item item : items) {
    auto group = llvm::find_if(groups, [&](ArrayRef<Item> members) {
      return match(members.front(), item);
    });
    (group == groups.end() ? groups.emplace_back() : *group).push_back(item);
  }
  return groups;
}

namespace {

class UnitLowering {
public:
  UnitLowering(Operation *unit, Storage &storage, const Boundaries &boundaries)
      : unit(unit), storage(storage), boundaries(boundaries),
        builder(unit->getLoc(), unit) {}

  void run(ArrayRef<Operation *> ops, ValueRange outputs);

private:
  SmallVector<Memory> compute(ValueRange tensors, const Layout &layout);
  bool isRowMajorInMemory(Value tensor);
  bool isAssembled(Value tensor) const;
  void assemble(Value tensor);
  void store(ValueRange tensors);

  void replaceExit(Operation *exit, Value output);
  void replaceResult(Value result, Value output);
  Value createReplacement(Value result, Value output);

  Operation *unit;
  Storage &storage;
  const Boundaries &boundaries;
  Builder builder;
  /// Laid-out tensors from outside, which `storage` has row-major copies of.
  /// Other units may not be able to see those.
  SmallVector<std::pair<Value, Stored>, 0> copied;
};

} // namespace

/// The physical tensors of `tensors`, which have one shape, from one nest.
SmallVector<Memory> UnitLowering::compute(ValueRange tensors,
                                          const Layout &layout) {
  Extents shape = storage.shapeOf(tensors.front());
  builder.setLoc(tensors.back().getLoc());
  auto computeElements = [&](Nest &nest) {
    Elements elements(nest, storage);
    Position position =
        toLogical(nest.loops, layout, shape, nest.loops.position());
    return llvm::map_to_vector(tensors, [&](Value tensor) {
      auto [carrier, type] = elements.read({tensor, position});
      return Term{{select(position.inside, carrier, 0), type}};
    });
  };
  return Nest::create(builder, physicalShape(builder, layout, shape), {},
                      computeElements);
}

bool UnitLowering::isRowMajorInMemory(Value tensor) {
  return !storage.isComputed(tensor) &&
         storage.find(tensor).layout.isRowMajor();
}

/// Whether the tensor dialect makes `tensor` from whole tensors, with no nest.
bool UnitLowering::isAssembled(Value tensor) const {
  if (!storage.isComputed(tensor))
    return false;
  if (tensor.getDefiningOp<AxisOpInterface>())
    return true;
  if (auto reshape = tensor.getDefiningOp<ReshapeOp>())
    return canReshape(storage.shapeOf(reshape.getInput()),
                      storage.shapeOf(tensor));
  return isa<ConcatOp, UpdateOp>(tensor.getDefiningOp()) &&
         !isEmpty(storage.shapeOf(tensor));
}

void UnitLowering::assemble(Value tensor) {
  Operation *op = tensor.getDefiningOp();
  builder.setLoc(op->getLoc());
  Memory memory = {.shape = storage.shapeOf(tensor)};
  if (auto reshape = dyn_cast<ReshapeOp>(op)) {
    Memory input = storage.find(reshape.getInput()).memory;
    memory.tensor =
        createReshape(builder, input.tensor, input.shape, memory.shape);
  } else if (auto alongAxis = dyn_cast<AxisOpInterface>(op)) {
    memory.tensor = createAxisLoops(builder, storage, alongAxis);
  } else if (auto concat = dyn_cast<ConcatOp>(op)) {
    auto pieces = llvm::map_to_vector(concat.getInputs(), [&](Value input) {
      return storage.find(input).memory.tensor;
    });
    memory.tensor = createConcat(builder, pieces, concat.getAxis());
  } else if (auto update = dyn_cast<UpdateOp>(op)) {
    Memory part = storage.find(update.getPart()).memory;
    Extents offsets(part.shape.size(), builder.getIndexAttr(0));
    offsets[update.getAxis()] = Value(update.getOffset());
    memory.tensor = tensor::InsertSliceOp::create(
        builder, part.tensor, storage.find(update.getWhole()).memory.tensor,
        offsets, tensor::getMixedSizes(builder, op->getLoc(), part.tensor),
        Extents(offsets.size(), builder.getIndexAttr(1)));
  } else {
    memory.tensor =
        createAppended(builder, storage, cast<QuantizeWeightsOp>(op));
  }
  storage.store(tensor, {memory});
}

/// Puts `tensors` in memory, in row-major order.
void UnitLowering::store(ValueRange tensors) {
  llvm::SetVector<Value> needed(tensors.begin(), tensors.end());
  SmallVector<Value> computed;
  SmallVector<Value> assembled;
  for (size_t index = 0; index < needed.size(); ++index) {
    Value tensor = needed[index];
    if (isRowMajorInMemory(tensor))
      continue;
    auto quantize = tensor.getDefiningOp<QuantizeWeightsOp>();
    if (quantize && quantize.getAppended()) {
      assemble(tensor);
    } else if (isAssembled(tensor)) {
      assembled.push_back(tensor);
      needed.insert_range(llvm::make_filter_range(
          tensor.getDefiningOp()->getOperands(),
          [](Value operand) { return isa<TensorType>(operand.getType()); }));
    } else {
      if (!storage.isComputed(tensor))
        copied.push_back({tensor, storage.find(tensor)});
      computed.push_back(tensor);
    }
  }

  auto haveSameShape = [&](Value left, Value right) {
    return storage.shapeOf(left) == storage.shapeOf(right);
  };
  for (ArrayRef<Value> group : groupBy<Value>(computed, haveSameShape))
    for (auto [tensor, memory] : llvm::zip_equal(group, compute(group, {})))
      storage.store(tensor, {memory});
  llvm::sort(assembled, [](Value left, Value right) {
    return left.getDefiningOp()->isBeforeInBlock(right.getDefiningOp());
  });
  for (Value tensor : assembled)
    assemble(tensor);
}

void UnitLowering::replaceExit(Operation *exit, Value output) {
  RankedTensorType type = tensorTypeOf(output);
  Layout layout = layoutOf(type);
  SmallVector<Value> parts = {createCast(
      builder, compute(output, layout).front().tensor, physicalType(type))};
  for (auto [axis, extent] : llvm::enumerate(storage.shapeOf(output)))
    if (type.isDynamicDim(axis) && hidesExtent(layout, axis))
      parts.push_back(
          getValueOrCreateConstantIndexOp(builder, builder.getLoc(), extent));
  exit->replaceAllUsesWith(parts);
}

void UnitLowering::replaceResult(Value result, Value output) {
  Extents shape = storage.shapeOf(output);
  Value replacement;
  for (OpOperand &use : llvm::make_early_inc_range(result.getUses())) {
    Operation *user = use.getOwner();
    if (boundaries.exits.contains(user)) {
      replaceExit(user, output);
    } else if (std::optional<int64_t> axis = findMeasuredAxis(user)) {
      user->getResult(0).replaceAllUsesWith(getValueOrCreateConstantIndexOp(
          builder, user->getLoc(), shape[*axis]));
      use.set(tensor::EmptyOp::create(builder, shape, builder.getI1Type()));
    } else if (!isGraphUse(use)) {
      if (!replacement)
        replacement = createReplacement(result, output);
      use.set(replacement);
    }
  }
}

/// `output` in the type of `result`, until all types are made plain.
Value UnitLowering::createReplacement(Value result, Value output) {
  Value tensor = createCast(builder, storage.find(output).memory.tensor,
                            toPlain(result.getType()));
  if (tensor.getType() == result.getType())
    return tensor;
  return UnrealizedConversionCastOp::create(builder, result.getType(), tensor)
      .getResult(0);
}

void UnitLowering::run(ArrayRef<Operation *> ops, ValueRange outputs) {
  SmallVector<Value> needed(outputs);
  for (Operation *op : ops) {
    storage.admit(builder, op);
    if (auto moved = dyn_cast<OffsetOpInterface>(op))
      assertOffset(builder, storage, moved);
    if (auto check = dyn_cast<CheckOp>(op))
      needed.push_back(check.getCondition());
  }
  // These cost nothing, and leave fewer divisions to the nests.
  for (Operation *op : ops)
    if (auto reshape = dyn_cast<ReshapeOp>(op);
        reshape && isAssembled(reshape) &&
        isRowMajorInMemory(reshape.getInput()))
      assemble(reshape);

  auto shareLoops = [&](Operation *left, Operation *right) {
    return haveSameLoops(storage, left, right);
  };
  for (const Stage &stage : schedule(ops, needed)) {
    for (ArrayRef<Operation *> group :
         groupBy<Operation *>(stage.sums, shareLoops)) {
      builder.setLoc(group.front()->getLoc());
      createSums(builder, storage, group);
    }
    store(stage.tensors);
  }
  for (Operation *op : ops)
    if (auto check = dyn_cast<CheckOp>(op))
      assertCondition(builder, storage, check);

  SmallVector<std::pair<Value, Value>> read;
  for (auto [result, output] : llvm::zip_equal(unit->getResults(), outputs))
    if (llvm::any_of(result.getUsers(), [&](Operation *user) {
          return !boundaries.exits.contains(user) && !findMeasuredAxis(user);
        }))
      read.push_back({result, output});
  store(llvm::to_vector(llvm::make_second_range(read)));
  for (auto [result, output] : read)
    storage.store(result, storage.find(output));
  for (auto [result, output] : llvm::zip_equal(unit->getResults(), outputs)) {
    storage.setShape(result, storage.shapeOf(output));
    replaceResult(result, output);
  }
  for (auto &[tensor, original] : copied)
    storage.store(tensor, original);
}

void lowerUnit(Operation *unit, Storage &storage,
               const Boundaries &boundaries) {
  UnitLowering lowering(unit, storage, boundaries);
  auto chain = dyn_cast<ChainOp>(unit);
  if (!chain)
    return lowering.run(unit, unit->getResults());
  Block *body = chain.getBody();
  lowering.run(
      llvm::to_vector(llvm::make_pointer_range(body->without_terminator())),
      body->back().getOperands());
}

} // namespace postfuse::structured
