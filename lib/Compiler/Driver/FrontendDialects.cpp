#include "Compiler/Driver/FrontendDialects.h"

#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/IR/Builders.h"
#include "mlir/IR/Dialect.h"
#include "mlir/IR/DialectImplementation.h"
#include "mlir/IR/OpImplementation.h"
#include "llvm/ADT/StringSwitch.h"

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

/// `name(value)`
ParseResult parseNamedValue(OpAsmParser &parser, OperationState &state,
                            StringRef name) {
  Attribute value;
  return failure(parser.parseKeyword(name) || parser.parseLParen() ||
                 parser.parseAttribute(value, name, state.attributes) ||
                 parser.parseRParen());
}

/// `ins(...) outs(...) {...} -> types`
ParseResult parseOperandsAndBody(OpAsmParser &parser, OperationState &state) {
  for (StringRef name : {"ins", "outs"})
    if (parser.parseKeyword(name) || parser.parseLParen() ||
        parseTypedOperands(parser, state) || parser.parseRParen())
      return failure();
  return failure(parser.parseRegion(*state.addRegion()) ||
                 parser.parseArrow() || parser.parseTypeList(state.types));
}

/// `dimension(1) inclusive(true) ins(...) ...`
ParseResult parseScan(OpAsmParser &parser, OperationState &state) {
  return failure(parseNamedValue(parser, state, "dimension") ||
                 parseNamedValue(parser, state, "inclusive") ||
                 parseOperandsAndBody(parser, state));
}

/// `dimension_map = [0] unique_indices(true) ins(...) ...`. torch-mlir has the
/// map in a dictionary instead.
ParseResult parseScatter(OpAsmParser &parser, OperationState &state) {
  if (parser.parseOptionalAttrDict(state.attributes))
    return failure();
  if (succeeded(parser.parseOptionalKeyword("dimension_map"))) {
    Attribute map =
        parser.parseEqual() ? nullptr : DenseI64ArrayAttr::parse(parser, {});
    if (!map)
      return failure();
    state.addAttribute("dimension_map", map);
  }
  return failure(parseNamedValue(parser, state, "unique_indices") ||
                 parseOperandsAndBody(parser, state));
}

/// Reads an op that has the syntax and the meaning of `Op` as that.
template <typename Op>
ParseResult parseAs(OpAsmParser &parser, OperationState &state) {
  state.name = OperationName(Op::getOperationName(), parser.getContext());
  return Op::parse(parser, state);
}

/// Its ops stay unregistered, and the import reads them by their names. Its
/// attributes and types are opaque.
struct FrontendDialect : Dialect {
  FrontendDialect(StringRef name, MLIRContext *context, TypeID id)
      : Dialect(name, context, id) {
    allowUnknownOperations();
    allowUnknownTypes();
    context->loadDialect<func::FuncDialect>();
  }

  Attribute parseAttribute(DialectAsmParser &parser, Type) const final {
    Builder &builder = parser.getBuilder();
    return OpaqueAttr::get(builder.getStringAttr(getNamespace()),
                           parser.getFullSymbolSpec(), builder.getNoneType());
  }

  std::optional<ParseOpHook> getParseOperationHook(StringRef name) const final {
    using Parse = ParseResult (*)(OpAsmParser &, OperationState &);
    Parse parse =
        llvm::StringSwitch<Parse>(name)
            .Cases({"tm_tensor.scan", "iree_linalg_ext.scan"}, parseScan)
            .Cases({"tm_tensor.scatter", "iree_linalg_ext.scatter"},
                   parseScatter)
            .Cases({"tm_tensor.yield", "iree_linalg_ext.yield"},
                   parseTypedOperands)
            .Case("util.func", parseAs<func::FuncOp>)
            .Case("util.call", parseAs<func::CallOp>)
            .Case("util.return", parseAs<func::ReturnOp>)
            .Default(nullptr);
    // The hook refers to the function, not to the variable.
    return parse ? std::optional<ParseOpHook>(*parse) : std::nullopt;
  }
};

constexpr std::array frontendDialectNames = {"tm_tensor", "iree_linalg_ext",
                                             "util"};

template <size_t Number> struct NamedDialect : FrontendDialect {
  MLIR_DEFINE_EXPLICIT_INTERNAL_INLINE_TYPE_ID(NamedDialect)

  static StringRef getDialectNamespace() {
    return frontendDialectNames[Number];
  }

  explicit NamedDialect(MLIRContext *context)
      : FrontendDialect(getDialectNamespace(), context,
                        TypeID::get<NamedDialect>()) {}
};

} // namespace

void registerFrontendDialects(DialectRegistry &registry) {
  registry.insert<NamedDialect<0>, NamedDialect<1>, NamedDialect<2>>();
}

} // namespace postfuse
