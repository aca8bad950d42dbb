#include "Graph/Syntax.h"

#include "Graph/Constraints.h"

#include "mlir/IR/Builders.h"

#include <array>
#include <charconv>
#include <cmath>
#include <functional>

using namespace mlir;

namespace postfuse::graph {

ProductAxes readProductAxes(StringAttr axes, int64_t rank) {
  if (axes) {
    auto [operands, result] = axes.getValue().split("->");
    auto [source, weights] = operands.split(',');
    return {source.str(), weights.str(), result.str()};
  }
  std::string summed = StringRef("kabcdefghij").take_front(rank - 1).str();
  return {'m' + summed, 'n' + summed, "mn"};
}

ParseResult parseFloat(OpAsmParser &parser, FloatAttr &attribute) {
  bool isNegative = succeeded(parser.parseOptionalMinus());
  APFloat value = APFloat::getInf(APFloat::IEEEsingle());
  if (failed(parser.parseOptionalKeyword("inf")) &&
      parser.parseFloat(APFloat::IEEEsingle(), value))
    return failure();
  attribute = FloatAttr::get(parser.getBuilder().getF32Type(),
                             isNegative ? -value : value);
  return success();
}

ParseResult parseIntegers(OpAsmParser &parser, DenseI64ArrayAttr &attribute) {
  return parser.parseCustomAttributeWithFallback(attribute);
}

void printIntegers(OpAsmPrinter &printer, Operation *,
                   DenseI64ArrayAttr attribute) {
  printer.printStrippedAttrOrType(attribute);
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

void printFloat(OpAsmPrinter &printer, Operation *, FloatAttr attribute) {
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

ParseResult parseResultType(OpAsmParser &parser, Type input, Type &result) {
  result = input;
  return failed(parser.parseOptionalArrow()) ? ParseResult(success())
                                             : parser.parseType(result);
}

void printResultType(OpAsmPrinter &printer, Operation *, Type input,
                     Type result) {
  if (result != input)
    printer << " -> " << result;
}

//===----------------------------------------------------------------------===//
// Coefficients
//===----------------------------------------------------------------------===//

namespace {

/// The coefficients of an algorithm that have to be written out.
struct RequiredCoefficients {
  bool alpha = false;
  bool beta = false;
  /// What people most often mean, for the message.
  StringRef example;
};

} // namespace

static RequiredCoefficients requiredCoefficients(Algorithm algorithm) {
  switch (algorithm) {
  case Algorithm::Elu:
    return {true, false, "'alpha 1.0' for the usual ELU"};
  case Algorithm::Swish:
    return {true, false, "'alpha 1.0' for SiLU"};
  case Algorithm::Linear:
    return {true, false, "'alpha 1.0 beta 2.0' for x + 2"};
  case Algorithm::Clip:
  case Algorithm::ClipV2:
    return {false, true, "'alpha 0.0 beta inf' for no upper bound"};
  case Algorithm::HardSigmoid:
  case Algorithm::HardSwish:
    return {true, true, "'alpha 0.16666667 beta 0.5' for PyTorch's"};
  case Algorithm::Pow:
    return {true, true, "'alpha 1.0 beta 3.0' for x^3"};
  default:
    return {};
  }
}

ParseResult parseCoefficients(OpAsmParser &parser, AlgorithmAttr algorithm,
                              FloatAttr &alpha, FloatAttr &beta) {
  RequiredCoefficients required = requiredCoefficients(algorithm.getValue());
  auto parse = [&](StringRef name, FloatAttr &value,
                   bool isRequired) -> ParseResult {
    if (succeeded(parser.parseOptionalKeyword(name)))
      return parseFloat(parser, value);
    if (!isRequired)
      return success();
    return parser.emitError(parser.getNameLoc())
           << "expected " << name << " for "
           << stringifyEnum(algorithm.getValue()) << ", got none; write "
           << required.example << ", or '" << name << " 0.0' if 0 is meant";
  };
  return failure(parse("alpha", alpha, required.alpha) ||
                 parse("beta", beta, required.beta));
}

void printCoefficients(OpAsmPrinter &printer, Operation *op,
                       AlgorithmAttr algorithm, FloatAttr alpha,
                       FloatAttr beta) {
  RequiredCoefficients required = requiredCoefficients(algorithm.getValue());
  auto print = [&](StringRef name, FloatAttr value, bool isRequired) {
    if (!value)
      value = Builder(op).getF32FloatAttr(0);
    if (!isRequired && value.getValue().isPosZero())
      return;
    printer << ' ' << name << ' ';
    printFloat(printer, op, value);
  };
  print("alpha", alpha, required.alpha);
  print("beta", beta, required.beta);
}

//===----------------------------------------------------------------------===//
// Alignment of parameters
//===----------------------------------------------------------------------===//

namespace {

/// A scale, zero point or bias, and the tensor with whose last axes it lines
/// up.
struct AlignedParameter {
  StringRef name;
  Type type;
  Type described;
  /// Whether it is usual for such a parameter to vary along an axis.
  std::function<bool(size_t)> isUsualAxis;
};

/// An extent of a parameter lies along `axis`, but suggests `rival`.
struct Ambiguity {
  size_t axis;
  size_t rival;
  int64_t extent;
};

} // namespace

/// A leading axis that the parameter lacks is a rival if it has the very extent
/// that is otherwise taken for a number of groups, or if it is the more usual
/// axis and may have that extent. The types are not verified yet.
static std::optional<Ambiguity>
findAmbiguity(const AlignedParameter &parameter) {
  auto type = dyn_cast_if_present<RankedTensorType>(parameter.type);
  auto described = dyn_cast<RankedTensorType>(parameter.described);
  if (!type || !described || type.getRank() >= described.getRank())
    return std::nullopt;
  ArrayRef<int64_t> whole = described.getShape();
  size_t missing = whole.size() - type.getRank();
  for (auto [index, extent] : llvm::enumerate(type.getShape())) {
    size_t axis = missing + index;
    for (size_t rival = missing; extent != 1 && rival-- > 0;) {
      bool fitsBetter = extent == whole[rival] && extent != whole[axis];
      bool isMoreUsual =
          whole[rival] != 1 && mayBeEqual(extent, whole[rival]) &&
          parameter.isUsualAxis(rival) && !parameter.isUsualAxis(axis);
      if (fitsBetter || isMoreUsual)
        return Ambiguity{axis, rival, extent};
    }
  }
  return std::nullopt;
}

static ParseResult parseAlignment(OpAsmParser &parser,
                                  ArrayRef<AlignedParameter> parameters) {
  if (succeeded(parser.parseOptionalKeyword("trailing")))
    return success();
  for (const AlignedParameter &parameter : parameters) {
    std::optional<Ambiguity> ambiguity = findAmbiguity(parameter);
    if (!ambiguity)
      continue;
    auto type = cast<RankedTensorType>(parameter.type);
    ArrayRef<int64_t> whole = cast<ShapedType>(parameter.described).getShape();
    SmallVector<int64_t> along(whole.size(), 1);
    along[ambiguity->rival] = ambiguity->extent;
    return parser.emitError(parser.getNameLoc())
           << "expected " << parameter.name << " to show which axis of "
           << describeShape(whole) << " it varies along, got "
           << describeShape(type.getShape()) << "; write "
           << RankedTensorType::get(along, type.getElementType())
           << " for axis " << ambiguity->rival
           << ", or 'trailing' after the result type for axis "
           << ambiguity->axis;
  }
  return success();
}

static void printAlignment(OpAsmPrinter &printer,
                           ArrayRef<AlignedParameter> parameters) {
  if (llvm::any_of(parameters, [](const AlignedParameter &parameter) {
        return findAmbiguity(parameter).has_value();
      }))
    printer << " trailing";
}

/// Scales and zero points usually vary along axes that are not summed, and a
/// bias along the output channels, which the source lacks.
static SmallVector<AlignedParameter>
productParameters(StringAttr text, Type source, Type weights, Type result,
                  Type bias, Type sourceScale, Type sourceZeroPoint,
                  Type weightsScale, Type weightsZeroPoint) {
  auto ranked = dyn_cast<RankedTensorType>(source);
  ProductAxes axes = readProductAxes(text, ranked ? ranked.getRank() : 0);
  auto isKept = [&](const std::string &letters) {
    return [axes, letters](size_t axis) {
      return axis < letters.size() && !axes.isSummed(letters[axis]);
    };
  };
  auto isChannel = [axes](size_t axis) {
    return axis < axes.result.size() &&
           !llvm::is_contained(axes.source, axes.result[axis]);
  };
  return {
      {"bias", bias, result, isChannel},
      {"source_scale", sourceScale, source, isKept(axes.source)},
      {"source_zero_point", sourceZeroPoint, source, isKept(axes.source)},
      {"weights_scale", weightsScale, weights, isKept(axes.weights)},
      {"weights_zero_point", weightsZeroPoint, weights, isKept(axes.weights)}};
}

ParseResult parseProductAlignment(OpAsmParser &parser, StringAttr axes,
                                  Type source, Type weights, Type result,
                                  Type bias, Type sourceScale,
                                  Type sourceZeroPoint, Type weightsScale,
                                  Type weightsZeroPoint) {
  return parseAlignment(parser,
                        productParameters(axes, source, weights, result, bias,
                                          sourceScale, sourceZeroPoint,
                                          weightsScale, weightsZeroPoint));
}

void printProductAlignment(OpAsmPrinter &printer, Operation *, StringAttr axes,
                           Type source, Type weights, Type result, Type bias,
                           Type sourceScale, Type sourceZeroPoint,
                           Type weightsScale, Type weightsZeroPoint) {
  printAlignment(printer, productParameters(axes, source, weights, result, bias,
                                            sourceScale, sourceZeroPoint,
                                            weightsScale, weightsZeroPoint));
}

static SmallVector<AlignedParameter>
reorderParameters(Type input, Type inputScale, Type inputZeroPoint,
                  Type outputScale, Type outputZeroPoint) {
  auto isAny = [](size_t) { return true; };
  return {{"input_scale", inputScale, input, isAny},
          {"input_zero_point", inputZeroPoint, input, isAny},
          {"output_scale", outputScale, input, isAny},
          {"output_zero_point", outputZeroPoint, input, isAny}};
}

ParseResult parseReorderAlignment(OpAsmParser &parser, Type input,
                                  Type inputScale, Type inputZeroPoint,
                                  Type outputScale, Type outputZeroPoint) {
  return parseAlignment(parser,
                        reorderParameters(input, inputScale, inputZeroPoint,
                                          outputScale, outputZeroPoint));
}

void printReorderAlignment(OpAsmPrinter &printer, Operation *, Type input,
                           Type inputScale, Type inputZeroPoint,
                           Type outputScale, Type outputZeroPoint) {
  printAlignment(printer, reorderParameters(input, inputScale, inputZeroPoint,
                                            outputScale, outputZeroPoint));
}

static AlignedParameter quantizeParameter(DenseI64ArrayAttr axes, Type input,
                                          Type scale) {
  return {"the scale", scale, input, [axes](size_t axis) {
            return !llvm::is_contained(axes.asArrayRef(),
                                       static_cast<int64_t>(axis));
          }};
}

ParseResult parseQuantizeAlignment(OpAsmParser &parser, DenseI64ArrayAttr axes,
                                   Type input, Type scale) {
  return parseAlignment(parser, quantizeParameter(axes, input, scale));
}

void printQuantizeAlignment(OpAsmPrinter &printer, Operation *,
                            DenseI64ArrayAttr axes, Type input, Type scale) {
  printAlignment(printer, quantizeParameter(axes, input, scale));
}

} // namespace postfuse::graph
