#include "ToLinalg/Types.h"

#include "Graph/Ops.h"

#include "mlir/IR/AttrTypeSubElements.h"
#include "mlir/IR/Builders.h"
#include "mlir/IR/BuiltinOps.h"
#include "mlir/IR/DialectResourceBlobManager.h"

using namespace mlir;

namespace postfuse::structured {

static Type withoutLayouts(Type type) {
  return type.replace([](RankedTensorType tensor) -> std::optional<Type> {
    if (!isa_and_present<graph::StridesAttr, graph::TagAttr>(
            tensor.getEncoding()))
      return std::nullopt;
    return RankedTensorType::get(tensor.getShape(), tensor.getElementType());
  });
}

Type toPlain(Type type) {
  if (type.isSignlessIntOrIndexOrFloat())
    return type;
  return withoutLayouts(type).replace([](IntegerType integer) -> Type {
    return integer.isUnsigned()
               ? IntegerType::get(integer.getContext(), integer.getWidth())
               : integer;
  });
}

/// Whether `op` means the same on signless integers as on unsigned ones.
static bool ignoresSigns(Operation *op) {
  return llvm::is_contained<StringRef>({"affine", "arith", "bufferization",
                                        "builtin", "cf", "func", "linalg",
                                        "memref", "scf", "tensor"},
                                       op->getName().getDialectNamespace());
}

/// What `type` becomes where `op` defines or uses it.
static Type convertFor(Operation *op, Type type) {
  return ignoresSigns(op) ? toPlain(type) : withoutLayouts(type);
}

static Attribute convertFor(Operation *op, Attribute attribute) {
  if (auto type = dyn_cast<TypeAttr>(attribute))
    return TypeAttr::get(convertFor(op, type.getValue()));
  auto elements = dyn_cast<ElementsAttr>(attribute);
  if (!elements)
    return attribute;
  auto type = cast<ShapedType>(convertFor(op, elements.getType()));
  if (type == elements.getType())
    return attribute;
  if (auto resource = dyn_cast<DenseResourceElementsAttr>(attribute))
    return DenseResourceElementsAttr::get(type, resource.getRawHandle());
  if (auto sparse = dyn_cast<SparseElementsAttr>(attribute))
    return SparseElementsAttr::get(
        type, sparse.getIndices(),
        sparse.getValues().bitcast(type.getElementType()));
  if (auto dense = dyn_cast<DenseElementsAttr>(attribute))
    return dense.bitcast(type.getElementType()).reshape(type);
  return attribute;
}

static void convert(Value value, Operation *owner) {
  Type original = value.getType();
  if (toPlain(original) == original)
    return;
  value.setType(convertFor(owner, original));
  for (OpOperand &use : llvm::make_early_inc_range(value.getUses())) {
    Type expected = convertFor(use.getOwner(), original);
    if (expected == value.getType())
      continue;
    OpBuilder builder(use.getOwner());
    use.set(UnrealizedConversionCastOp::create(builder, value.getLoc(),
                                               expected, value)
                .getResult(0));
  }
}

void makeTypesPlain(Operation *root) {
  // The casts that are added on the way already have their types.
  SmallVector<Operation *> ops;
  root->walk([&](Operation *op) { ops.push_back(op); });
  for (Operation *op : ops) {
    for (NamedAttribute named : op->getAttrDictionary())
      if (Attribute plain = convertFor(op, named.getValue());
          plain != named.getValue())
        op->setAttr(named.getName(), plain);
    for (Value result : op->getResults())
      convert(result, op);
    for (Region &region : op->getRegions())
      for (Block &block : region)
        for (Value argument : block.getArguments())
          convert(argument, op);
  }
  root->walk([](UnrealizedConversionCastOp op) {
    if (!llvm::equal(op.getOperandTypes(), op.getResultTypes()))
      return;
    op->replaceAllUsesWith(op.getOperands());
    op.erase();
  });
}

} // namespace postfuse::structured
