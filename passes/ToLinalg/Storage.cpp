#include "ToLinalg/Storage.h"

#include "Graph/Extents.h"
#include "Graph/Ops.h"
#include "Graph/Tensors.h"
#include "ToLinalg/Types.h"

#include "mlir/Dialect/Tensor/IR/Tensor.h"

using namespace mlir;

namespace postfuse::structured {

using namespace graph;

/// What this builder creates is visible wherever `value` is.
static Builder builderAfter(Value value) {
  Builder builder(value.getLoc(), value.getContext());
  builder.setInsertionPointAfterValue(value);
  return builder;
}

std::optional<int64_t> findMeasuredAxis(Operation *op) {
  auto dim = dyn_cast_if_present<tensor::DimOp>(op);
  if (!dim)
    return std::nullopt;
  auto type = dyn_cast<RankedTensorType>(dim.getSource().getType());
  std::optional<int64_t> axis = dim.getConstantIndex();
  return type && axis >= 0 && axis < type.getRank() ? axis : std::nullopt;
}

Extents Storage::shapeOf(Value tensor) {
  auto [entry, isNew] = shapes.try_emplace(tensor);
  if (!isNew)
    return entry->second;
  Builder builder = builderAfter(tensor);
  for (auto [axis, extent] : llvm::enumerate(tensorTypeOf(tensor).getShape()))
    if (ShapedType::isStatic(extent))
      entry->second.push_back(builder.getIndexAttr(extent));
    else
      entry->second.push_back(
          tensor::DimOp::create(builder, tensor, axis).getResult());
  return entry->second;
}

void Storage::setShape(Value tensor, Extents shape) {
  shapes[tensor] = std::move(shape);
}

/// The same value for each `tensor.dim` of the same extent.
OpFoldResult Storage::resolve(Value index) {
  Operation *op = index.getDefiningOp();
  if (std::optional<int64_t> axis = findMeasuredAxis(op))
    return shapeOf(op->getOperand(0))[*axis];
  return index;
}

OpFoldResult Storage::inferExtent(Builder &builder, Value result,
                                  unsigned axis) {
  if (std::optional<ExtentFormula> formula =
          findExtentFormula({result, axis})) {
    auto extents = llvm::map_to_vector(formula->axes, [&](Axis other) {
      return shapeOf(other.tensor)[other.index];
    });
    return evaluate(builder, formula->terms, extents);
  }
  graph::ExtentSource source = graph::findExtentSource({result, axis});
  if (auto *other = std::get_if<graph::Axis>(&source))
    return shapeOf(other->tensor)[other->index];
  if (auto *index = std::get_if<Value>(&source))
    return resolve(*index);
  return builder.getIndexAttr(std::get<int64_t>(source));
}

void Storage::admit(Builder &builder, Operation *op) {
  for (Value result : op->getResults()) {
    Extents shape;
    for (auto [axis, extent] : llvm::enumerate(tensorTypeOf(result).getShape()))
      shape.push_back(ShapedType::isStatic(extent)
                          ? builder.getIndexAttr(extent)
                          : inferExtent(builder, result, axis));
    setShape(result, std::move(shape));
    // A block that is listed before this one may have taken it as it is.
    stored.erase(result);
  }
  admitted.insert(op);
}

bool Storage::isComputed(Value tensor) const {
  return admitted.contains(tensor.getDefiningOp()) && !stored.contains(tensor);
}

Stored Storage::find(Value tensor) {
  if (auto found = stored.find(tensor); found != stored.end())
    return found->second;
  // Another dialect's tensor changes its type at the end, and the cast goes.
  Value plain = tensor;
  if (Type type = toPlain(tensor.getType()); type != tensor.getType()) {
    Builder builder = builderAfter(tensor);
    plain =
        UnrealizedConversionCastOp::create(builder, type, tensor).getResult(0);
  }
  return stored[tensor] = {{plain, shapeOf(tensor)}};
}

void Storage::store(Value tensor, Stored place) {
  stored[tensor] = std::move(place);
}

} // namespace postfuse::structured
