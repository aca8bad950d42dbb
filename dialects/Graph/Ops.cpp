// The generated op classes, the pieces of syntax they share, and the chain.

#include "Graph/Ops.h"

#include "mlir/IR/Builders.h"
#include "mlir/IR/PatternMatch.h"

#include <charconv>
#include <cmath>

using namespace mlir;

/// Parses a float literal, the hexadecimal bits of an `f32`, or `inf`.
static ParseResult parseFloat(OpAsmParser &parser, FloatAttr &attribute) {
  bool isNegative = succeeded(parser.parseOptionalMinus());
  APFloat value = APFloat::getInf(APFloat::IEEEsingle());
  if (failed(parser.parseOptionalKeyword("inf")) &&
      parser.parseFloat(APFloat::IEEEsingle(), value))
    return failure();
  attribute = FloatAttr::get(parser.getBuilder().getF32Type(),
                             isNegative ? -value : value);
  return success();
}

/// The shortest literal for `value`, with the point that MLIR's lexer needs.
template <typename Float> static std::string spellShortest(Float value) {
  std::array<char, 32> digits;
  std::string text(digits.data(),
                   std::to_chars(digits.begin(), digits.end(), value).ptr);
  if (std::isfinite(value) && text.find('.') == std::string::npos)
    text.insert(std::min(text.find('e'), text.size()), ".0");
  return text;
}

static void printFloat(OpAsmPrinter &printer, Operation *,
                       FloatAttr attribute) {
  APFloat exact = attribute.getValue();
  if (exact.isNaN())
    return printer.printFloat(exact);
  float value = exact.convertToFloat();
  std::string text = spellShortest(value);
  // The parser rounds twice, through f64, which can miss by one place.
  double parsed = 0;
  if (StringRef(text).getAsDouble(parsed) ||
      static_cast<float>(parsed) != value)
    text = spellShortest<double>(value);
  printer << text;
}

/// Parses `-> type`; without it, the result has the type of the input.
static ParseResult parseResultType(OpAsmParser &parser, Type input,
                                   Type &result) {
  result = input;
  return failed(parser.parseOptionalArrow()) ? ParseResult(success())
                                             : parser.parseType(result);
}

static void printResultType(OpAsmPrinter &printer, Operation *, Type input,
                            Type result) {
  if (result != input)
    printer << " -> " << result;
}

#define GET_OP_CLASSES
#include "Graph/Ops.cpp.inc"

namespace postfuse::graph {

void GraphDialect::registerOperations() {
  addOperations<
#define GET_OP_LIST
#include "Graph/Ops.cpp.inc"
      >();
}

/// Control enters the body once, and what that yields is the results.
void ChainOp::getSuccessorRegions(
    RegionBranchPoint point, SmallVectorImpl<RegionSuccessor> &successors) {
  successors.push_back(point.isParent() ? RegionSuccessor(&getRegion())
                                        : RegionSuccessor(*this, getResults()));
}

/// `--remove-dead-values` yields a `ub.poison` for an unused result, and leaves
/// it to the chain's patterns to make the body valid again.
static LogicalResult eraseDeadOps(ChainOp chain, PatternRewriter &rewriter) {
  bool hasErased = false;
  for (Operation &op :
       llvm::make_early_inc_range(llvm::reverse(*chain.getBody())))
    if (isOpTriviallyDead(&op)) {
      rewriter.eraseOp(&op);
      hasErased = true;
    }
  return success(hasErased);
}

/// Drops the results that nothing uses, or that the body only passes on.
void ChainOp::getCanonicalizationPatterns(RewritePatternSet &patterns,
                                          MLIRContext * /*context*/) {
  populateRegionBranchOpInterfaceCanonicalizationPatterns(patterns,
                                                          getOperationName());
  patterns.add(eraseDeadOps);
}

LogicalResult ChainOp::verify() {
  Block &body = getRegion().front();
  auto yield = dyn_cast<YieldOp>(body.back());
  if (!yield)
    return emitOpError() << "expected the body to end in postfuse.yield, got "
                         << body.back().getName();
  if (!llvm::equal(yield.getOperandTypes(), getResultTypes()))
    return emitOpError() << "expected the body to yield " << getResultTypes()
                         << ", got " << yield.getOperandTypes();

  for (Operation &op : body)
    if (op.getDialect() != (*this)->getDialect() || isa<ChainOp>(op))
      return emitOpError() << "expected the body to hold only graph ops other "
                              "than chains, got "
                           << op.getName();
  auto products = llvm::range_size(body.getOps<InnerProductOp>());
  if (products > 1)
    return emitOpError() << "expected at most one inner product, got "
                         << products;
  return success();
}

} // namespace postfuse::graph
