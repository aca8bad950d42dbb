#include "Compiler/Driver/TorchScan.h"

#include "mlir/IR/Builders.h"
#include "mlir/IR/Dialect.h"
#include "mlir/IR/OpImplementation.h"

using namespace mlir;

namespace postfuse {
namespace {

/// `%a, %b : f32, f32`
ParseResult parseTypedOperands(OpAsmParser &parser, OperationState &state) {
  SmallVector<OpAsmParser::UnresolvedOperand> operands;
  SmallVector<Type> types;
  return failure(parser.parseOperandList(operands) ||
                 parser.parseColonTypeList(types) ||
                 parser.resolveOperands(operands, types, parser.getNameLoc(),
                                        state.operands));
}

/// `dimension(1) inclusive(true) ins(...) outs(...) {...} -> types`
ParseResult parseTorchScan(OpAsmParser &parser, OperationState &state) {
  for (StringRef name : {"dimension", "inclusive"})
    if (Attribute value; parser.parseKeyword(name) || parser.parseLParen() ||
                         parser.parseAttribute(value, name, state.attributes) ||
                         parser.parseRParen())
      return failure();
  for (StringRef name : {"ins", "outs"})
    if (parser.parseKeyword(name) || parser.parseLParen() ||
        parseTypedOperands(parser, state) || parser.parseRParen())
      return failure();
  return failure(parser.parseRegion(*state.addRegion()) ||
                 parser.parseArrow() || parser.parseTypeList(state.types));
}

/// Its ops stay unregistered, and the import reads them by their names.
struct TorchTensorDialect : Dialect {
  MLIR_DEFINE_EXPLICIT_INTERNAL_INLINE_TYPE_ID(TorchTensorDialect)

  static StringRef getDialectNamespace() { return "tm_tensor"; }

  explicit TorchTensorDialect(MLIRContext *context)
      : Dialect(getDialectNamespace(), context,
                TypeID::get<TorchTensorDialect>()) {
    allowUnknownOperations();
  }

  std::optional<ParseOpHook> getParseOperationHook(StringRef name) const final {
    if (name == "tm_tensor.scan")
      return ParseOpHook(parseTorchScan);
    if (name == "tm_tensor.yield")
      return ParseOpHook(parseTypedOperands);
    return std::nullopt;
  }
};

} // namespace

void registerTorchScan(DialectRegistry &registry) {
  registry.insert<TorchTensorDialect>();
}

} // namespace postfuse
