#include "ToLinalg/Signatures.h"

#include "Analysis/Functions.h"
#include "Analysis/GraphOps.h"
#include "Graph/Tensors.h"
#include "ToLinalg/Layouts.h"

#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/Dialect/Utils/StructuredOpsUtils.h"

using namespace mlir;

namespace postfuse::structured {

bool isGraphUse(OpOperand &use) {
  return isa_and_present<graph::GraphDialect>(use.getOwner()->getDialect());
}

static bool isLaidOut(Type type) {
  auto tensor = dyn_cast<RankedTensorType>(type);
  return tensor && tensor.getEncoding() &&
         !graph::layoutOf(tensor).isRowMajor();
}

/// The types that stand for `type` in a signature.
static SmallVector<Type> partsOf(Type type) {
  if (!isLaidOut(type))
    return {type};
  auto tensor = cast<RankedTensorType>(type);
  Layout layout = graph::layoutOf(tensor);
  SmallVector<Type> parts = {physicalType(tensor)};
  for (unsigned axis = 0; axis < tensor.getRank(); ++axis)
    if (tensor.isDynamicDim(axis) && hidesExtent(layout, axis))
      parts.push_back(IndexType::get(type.getContext()));
  return parts;
}

static SmallVector<Type> partsOf(TypeRange types) {
  SmallVector<Type> parts;
  for (Type type : types)
    parts.append(partsOf(type));
  return parts;
}

static DictionaryAttr withoutOurs(DictionaryAttr attributes) {
  return DictionaryAttr::get(
      attributes.getContext(),
      llvm::filter_to_vector(attributes, [](NamedAttribute named) {
        return !isa_and_present<graph::GraphDialect>(named.getNameDialect());
      }));
}

/// The attributes of the parts of `types`, from those of `types` themselves.
static ArrayAttr spreadAttributes(ArrayAttr attributes, TypeRange types) {
  if (!attributes)
    return {};
  MLIRContext *context = attributes.getContext();
  SmallVector<Attribute> spread;
  for (auto [dictionary, type] :
       llvm::zip(attributes.getAsRange<DictionaryAttr>(), types)) {
    spread.push_back(withoutOurs(dictionary));
    spread.append(partsOf(type).size() - 1, DictionaryAttr::get(context));
  }
  return ArrayAttr::get(context, spread);
}

static Value createCopy(Builder &builder, Value tensor) {
  return graph::ReorderOp::create(builder, tensor.getType(), tensor);
}

namespace {

struct Converter {
  Boundaries boundaries;

  /// Replaces `value` with the first of `parts`, which loses them.
  void enter(Builder &builder, Value value, ValueRange &parts) {
    ValueRange own = parts.take_front(partsOf(value.getType()).size());
    parts = parts.drop_front(own.size());
    if (!isLaidOut(value.getType()))
      return value.replaceAllUsesWith(own.front());
    Value tensor = boundaries.entries
                       .emplace_back(UnrealizedConversionCastOp::create(
                           builder, value.getType(), own))
                       .getResult(0);
    value.replaceUsesWithIf(tensor, isGraphUse);
    if (!value.use_empty())
      value.replaceAllUsesWith(createCopy(builder, tensor));
  }

  /// Makes `op` take the parts of its operands.
  void exit(Operation *op) {
    Builder builder(op->getLoc(), op);
    SmallVector<Value> parts;
    for (Value value : op->getOperands()) {
      if (!isLaidOut(value.getType())) {
        parts.push_back(value);
        continue;
      }
      if (!becomesKernel(value.getDefiningOp()))
        value = createCopy(builder, value);
      auto cast = UnrealizedConversionCastOp::create(
          builder, partsOf(value.getType()), value);
      boundaries.exits.insert(cast);
      llvm::append_range(parts, cast.getResults());
    }
    op->setOperands(parts);
  }

  void convert(FunctionOpInterface op) {
    op->setDiscardableAttrs(withoutOurs(op->getDiscardableAttrDictionary()));
    op.setArgAttrsAttr(
        spreadAttributes(op.getArgAttrsAttr(), op.getArgumentTypes()));
    op.setResAttrsAttr(
        spreadAttributes(op.getResAttrsAttr(), op.getResultTypes()));
    bool takesLayouts = llvm::any_of(op.getArgumentTypes(), isLaidOut);
    SmallVector<Type> inputs = partsOf(op.getArgumentTypes());
    if (takesLayouts || llvm::any_of(op.getResultTypes(), isLaidOut))
      op.setFunctionTypeAttr(TypeAttr::get(
          op.cloneTypeWith(inputs, partsOf(op.getResultTypes()))));
    if (op.isExternal() || !takesLayouts)
      return;

    Block &entry = op.front();
    SmallVector<Value> arguments(entry.getArguments());
    for (Value argument : arguments)
      for (Type part : partsOf(argument.getType()))
        entry.addArgument(part, argument.getLoc());
    ValueRange parts = entry.getArguments().take_back(inputs.size());
    auto builder = Builder::atBlockBegin(op.getLoc(), &entry);
    for (Value argument : arguments)
      enter(builder, argument, parts);
    entry.eraseArguments(0, arguments.size());
  }

  void convert(CallOpInterface op) {
    op.setArgAttrsAttr(
        spreadAttributes(op.getArgAttrsAttr(), op.getArgOperands().getTypes()));
    op.setResAttrsAttr(
        spreadAttributes(op.getResAttrsAttr(), op->getResultTypes()));
    exit(op);
    if (llvm::none_of(op->getResultTypes(), isLaidOut))
      return;
    Builder builder(op.getLoc(), op);
    ValueRange parts =
        clone(builder, op, partsOf(op->getResultTypes()), op->getOperands())
            ->getResults();
    for (Value result : op->getResults())
      enter(builder, result, parts);
    op.erase();
  }
};

} // namespace

/// Checks the layouts in the signature of a function, or of a reference to one.
static LogicalResult checkSignature(Operation *op, ArrayRef<Type> inputs,
                                    ArrayRef<Type> results) {
  for (Type type : llvm::concat<const Type>(inputs, results)) {
    if (!isLaidOut(type))
      continue;
    if (isa<func::ConstantOp>(op))
      return op->emitError("expected only direct calls of a function with "
                           "layouts, got a reference to one that has ")
             << type;
    if (!isGraphTensor(type))
      return op->emitError("expected a supported element type in a tensor "
                           "with a layout, got ")
             << type;
  }
  return success();
}

FailureOr<Boundaries> convertSignatures(ModuleOp module) {
  WalkResult checked = module.walk([](Operation *op) -> WalkResult {
    if (auto function = dyn_cast<FunctionOpInterface>(op))
      return checkSignature(op, function.getArgumentTypes(),
                            function.getResultTypes());
    if (auto reference = dyn_cast<func::ConstantOp>(op)) {
      auto type = cast<FunctionType>(reference.getType());
      return checkSignature(op, type.getInputs(), type.getResults());
    }
    return success();
  });
  if (checked.wasInterrupted())
    return failure();

  Converter converter;
  module.walk([&](FunctionOpInterface op) { converter.convert(op); });
  module.walk([&](CallOpInterface op) { converter.convert(op); });
  module.walk([&](Operation *op) {
    if (isReturn(op))
      converter.exit(op);
  });
  return std::move(converter.boundaries);
}

} // namespace postfuse::structured
