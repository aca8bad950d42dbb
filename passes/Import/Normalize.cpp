#include "Import/Normalize.h"

#include "mlir/Dialect/Quant/IR/QuantTypes.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"
#include "mlir/IR/TypeUtilities.h"

using namespace mlir;

namespace postfuse::importer {

static bool isQuantized(Type type) {
  return isa<quant::QuantizedType>(getElementTypeOrSelf(type));
}

void stripQuantizedTypes(ModuleOp module) {
  bool hasAny = false;
  bool hasOtherUses = false;
  module.walk([&](Operation *op) {
    if (llvm::none_of(op->getOperandTypes(), isQuantized) &&
        llvm::none_of(op->getResultTypes(), isQuantized))
      return;
    hasAny = true;
    hasOtherUses |= !llvm::is_contained({"func", "tosa"},
                                        op->getName().getDialectNamespace());
  });
  if (!hasAny || hasOtherUses)
    return;
  AttrTypeReplacer replacer;
  replacer.addReplacement([](quant::QuantizedType type) -> Type {
    return IntegerType::get(
        type.getContext(), type.getStorageTypeIntegralWidth(),
        type.isSigned() ? IntegerType::Signless : IntegerType::Unsigned);
  });
  replacer.recursivelyReplaceElementsIn(module, /*replaceAttrs=*/true,
                                        /*replaceLocs=*/false,
                                        /*replaceTypes=*/true);
}

void unwrapScalars(ModuleOp module) {
  module.walk([](tensor::ExtractOp op) {
    auto list = op.getTensor().getDefiningOp<tensor::FromElementsOp>();
    if (!list || list.getElements().size() != 1 ||
        list->getParentOp()->getName().getDialectNamespace() != "linalg")
      return;
    op.replaceAllUsesWith(list.getElements().front());
    op.erase();
    if (list->use_empty())
      list.erase();
  });
}

} // namespace postfuse::importer
