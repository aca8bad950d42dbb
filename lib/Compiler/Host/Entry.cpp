#include "Compiler/Host/Entry.h"

#include "mlir/Dialect/Tensor/IR/Tensor.h"

using namespace mlir;

namespace postfuse::host {

static Type asShaped(Type type) {
  return isa<ShapedType>(type) ? type : RankedTensorType::get({}, type);
}

bool isRunnerPrinter(func::FuncOp function) {
  return function.isDeclaration() &&
         function.getName().starts_with("printMemref");
}

/// The runner library prints most element types only through that interface.
static void requestPrintersInC(Operation *module) {
  module->walk([](func::FuncOp function) {
    if (isRunnerPrinter(function))
      function->setAttr("llvm.emit_c_interface",
                        UnitAttr::get(function.getContext()));
  });
}

std::string addUniformEntry(func::FuncOp entry) {
  requestPrintersInC(entry->getParentOp());
  ImplicitLocOpBuilder builder(entry.getLoc(), entry.getContext());
  auto wrapper = func::FuncOp::create(
      builder, "postfuse_entry",
      builder.getFunctionType(
          llvm::map_to_vector(entry.getArgumentTypes(), asShaped),
          llvm::map_to_vector(entry.getResultTypes(), asShaped)));
  SymbolTable(entry->getParentOp()).insert(wrapper);
  builder.setInsertionPointToEnd(wrapper.addEntryBlock());

  SmallVector<Value> arguments(wrapper.getArguments());
  for (auto [index, argument, type] :
       llvm::enumerate(arguments, entry.getArgumentTypes())) {
    if (argument.getType() != type)
      argument = tensor::ExtractOp::create(builder, argument, ValueRange());
    else if (isa<TensorType>(type))
      wrapper.setArgAttr(index, "bufferization.writable",
                         builder.getBoolAttr(false));
  }
  SmallVector<Value> results(
      func::CallOp::create(builder, entry, arguments).getResults());
  for (Value &result : results)
    if (Type type = asShaped(result.getType()); type != result.getType())
      result = tensor::FromElementsOp::create(builder, type, result);
  func::ReturnOp::create(builder, results);
  return wrapper.getName().str();
}

} // namespace postfuse::host
