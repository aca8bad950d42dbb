// The dialect itself, and its layout attributes.

#include "Graph/Constraints.h"
#include "Graph/ControlFlow.h"
#include "Graph/Names.h"
#include "Graph/Ops.h"
#include "Graph/Precision.h"
#include "Graph/Reification.h"
#include "Graph/Tensors.h"

#include "mlir/Bytecode/BytecodeImplementation.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"
#include "mlir/IR/DialectImplementation.h"
#include "mlir/Interfaces/FunctionInterfaces.h"
#include "mlir/Transforms/InliningUtils.h"
#include "llvm/ADT/TypeSwitch.h"

#include "Graph/Dialect.cpp.inc"
#include "Graph/Enums.cpp.inc"

#define GET_ATTRDEF_CLASSES
#include "Graph/Attributes.cpp.inc"

using namespace mlir;

namespace postfuse::graph {
namespace {

/// Graph ops mean the same wherever they stand.
struct GraphInliner : DialectInlinerInterface {
  using DialectInlinerInterface::DialectInlinerInterface;

  bool isLegalToInline(Operation *, Region *, bool, IRMapping &) const final {
    return true;
  }
  bool isLegalToInline(Region *, Region *, bool, IRMapping &) const final {
    return true;
  }
};

/// Puts the dialect's version into bytecode, and refuses a newer one. A file
/// that names no version is of version 1.
struct GraphBytecode : BytecodeDialectInterface {
  /// Goes up when an op changes its encoding or its meaning; older files then
  /// need an `upgradeFromVersion`. A new op, or a new last case of an enum,
  /// needs neither.
  static constexpr uint64_t currentVersion = 1;

  explicit GraphBytecode(Dialect *dialect)
      : BytecodeDialectInterface(dialect) {}

  void writeVersion(DialectBytecodeWriter &writer) const final {
    writer.writeVarInt(currentVersion);
  }

  std::unique_ptr<DialectVersion>
  readVersion(DialectBytecodeReader &reader) const final {
    uint64_t version = 0;
    if (failed(reader.readVarInt(version)))
      return nullptr;
    if (version <= currentVersion)
      return std::make_unique<DialectVersion>();
    reader.emitError() << "expected bytecode of the postfuse dialect up to "
                          "version "
                       << currentVersion << ", got version " << version
                       << "; it needs a newer postfuse";
    return nullptr;
  }
};

} // namespace

void GraphDialect::initialize() {
  addAttributes<
#define GET_ATTRDEF_LIST
#include "Graph/Attributes.cpp.inc"
      >();
  registerOperations();
  addInterfaces<GraphBytecode, GraphInliner>();
  attachShapeReification(*getContext());
}

Operation *GraphDialect::materializeConstant(OpBuilder &builder,
                                             Attribute value, Type type,
                                             Location location) {
  return arith::ConstantOp::materialize(builder, value, type, location);
}

static LogicalResult verifyName(Operation *op, const Twine &named,
                                Attribute name) {
  if (isa<StringAttr>(name))
    return success();
  return op->emitOpError() << "expected " << nameAttrName << " on " << named
                           << " to be a string, got " << name;
}

/// The conditions themselves are checked where lowering reads them.
LogicalResult GraphDialect::verifyOperationAttribute(Operation *op,
                                                     NamedAttribute attribute) {
  if (attribute.getName() == requiresAttrName && isa<FunctionOpInterface>(op))
    return success();
  // Other passes may change its form. It is then no group, and stays as it is.
  if (attribute.getName() == groupAttrName && mayBeMarked(op))
    return success();
  if (attribute.getName() == precisionAttrName) {
    auto name = dyn_cast<StringAttr>(attribute.getValue());
    if (name && findPrecision(name.getValue()))
      return success();
    return op->emitOpError()
           << R"(expected the precision "full", "bf16" or "int8", got )"
           << attribute.getValue();
  }
  return op->emitOpError() << "expected an attribute of the dialect to be "
                           << requiresAttrName << " on a function, "
                           << precisionAttrName << " on a product, or "
                           << groupAttrName
                           << " on a loop, a branch or a slice, got "
                           << attribute.getName().getValue();
}

LogicalResult GraphDialect::verifyRegionResultAttribute(
    Operation *op, unsigned, unsigned result, NamedAttribute attribute) {
  if (attribute.getName() == nameAttrName)
    return verifyName(op, "result " + Twine(result), attribute.getValue());
  return op->emitOpError() << "expected the attribute of result " << result
                           << " to be " << nameAttrName << ", got "
                           << attribute.getName().getValue();
}

LogicalResult GraphDialect::verifyRegionArgAttribute(Operation *op, unsigned,
                                                     unsigned argument,
                                                     NamedAttribute attribute) {
  if (attribute.getName() == nameAttrName)
    return verifyName(op, "argument " + Twine(argument), attribute.getValue());
  if (attribute.getName() != constantAttrName)
    return op->emitOpError()
           << "expected the attribute of argument " << argument << " to be "
           << constantAttrName << " or " << nameAttrName << ", got "
           << attribute.getName().getValue();
  if (!isa<UnitAttr>(attribute.getValue()))
    return op->emitOpError()
           << "expected " << constantAttrName << " on argument " << argument
           << " to have no value, got " << attribute.getValue();
  return success();
}

LogicalResult
TagAttr::verifyEncoding(ArrayRef<int64_t> shape, Type,
                        function_ref<InFlightDiagnostic()> emitError) const {
  return verifyLayout(emitError, shape, *this);
}

Attribute StridesAttr::parse(AsmParser &parser, Type) {
  SmallVector<int64_t> strides;
  auto parseStride = [&]() -> ParseResult {
    int64_t &stride = strides.emplace_back(ShapedType::kDynamic);
    return succeeded(parser.parseOptionalQuestion())
               ? ParseResult(success())
               : parser.parseInteger(stride);
  };
  if (parser.parseCommaSeparatedList(AsmParser::Delimiter::LessGreater,
                                     parseStride))
    return {};
  return get(parser.getContext(), strides);
}

void StridesAttr::print(AsmPrinter &printer) const {
  printer << '<';
  llvm::interleaveComma(getStrides(), printer, [&](int64_t stride) {
    printer << (ShapedType::isDynamic(stride) ? "?" : std::to_string(stride));
  });
  printer << '>';
}

LogicalResult StridesAttr::verifyEncoding(
    ArrayRef<int64_t> shape, Type,
    function_ref<InFlightDiagnostic()> emitError) const {
  return verifyLayout(emitError, shape, *this);
}

} // namespace postfuse::graph
