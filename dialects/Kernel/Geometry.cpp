// The symbols of a function, and the shapes of its tensors in terms of them.

#include "Core/Index/Padding.h"
#include "Core/Index/Syntax.h"
#include "Core/Support/Error.h"
#include "Graph/ControlFlow.h"
#include "Graph/Tensors.h"
#include "Kernel/Encode.h"
#include "Kernel/Groups.h"

#include "mlir/Dialect/SCF/IR/SCF.h"
#include "llvm/ADT/TypeSwitch.h"

using namespace mlir;

namespace postfuse::kernel {
namespace {

ArrayRef<Attribute> getList(FunctionOpInterface function, StringRef name) {
  Attribute attribute = function->getDiscardableAttr(name);
  if (!attribute)
    return {};
  if (auto list = dyn_cast<ArrayAttr>(attribute))
    return list.getValue();
  fail("expected an array for '", name.str(), "', got ", print(attribute));
}

void setList(FunctionOpInterface function, StringRef name,
             ArrayRef<Attribute> list) {
  if (list.empty())
    function->removeDiscardableAttr(name);
  else
    function->setDiscardableAttr(name,
                                 ArrayAttr::get(function.getContext(), list));
}

template <typename RequirementAttr>
Attribute encodeRequirement(MLIRContext *context,
                            const Requirement &requirement) {
  return RequirementAttr::get(context, requirement.left.str(),
                              requirement.right.str(),
                              StringAttr::get(context, requirement.reason));
}

template <typename RequirementAttr>
Requirement readRequirement(RequirementAttr attribute) {
  return {parseSize(attribute.getLeft()), parseSize(attribute.getRight()),
          std::is_same_v<RequirementAttr, EqualAttr>,
          attribute.getReason().str()};
}

Geometry staticGeometry(RankedTensorType type) {
  Layout layout = graph::layoutOf(type);
  Shape shape(type.getShape().begin(), type.getShape().end());
  return {shape, layout.footprint(paddedShape(layout, shape))};
}

GeometryAttr findRecordedGeometry(Value value) {
  if (auto argument = dyn_cast<BlockArgument>(value)) {
    auto function =
        dyn_cast<FunctionOpInterface>(argument.getOwner()->getParentOp());
    if (!function || !argument.getOwner()->isEntryBlock())
      return {};
    return function.getArgAttrOfType<GeometryAttr>(argument.getArgNumber(),
                                                   geometryAttrName);
  }
  auto result = cast<OpResult>(value);
  ArrayAttr list = TypeSwitch<Operation *, ArrayAttr>(result.getOwner())
                       .Case<MapOp, ContractionOp, ReduceOp, AxisOp>(
                           [](auto op) { return op.getGeometriesAttr(); })
                       .Default(ArrayAttr());
  if (!list || result.getResultNumber() >= list.size())
    return {};
  return cast<GeometryAttr>(list[result.getResultNumber()]);
}

bool describes(const Shape &shape, RankedTensorType type) {
  return llvm::equal(shape, type.getShape(),
                     [](const Size &size, int64_t extent) {
                       return ShapedType::isDynamic(extent) || size == extent;
                     });
}

} // namespace

void setSymbols(FunctionOpInterface function, ArrayRef<Symbol> symbols,
                ArrayRef<Requirement> requirements) {
  MLIRContext *context = function.getContext();
  auto encodeSymbol = [&](const Symbol &symbol) -> Attribute {
    if (const auto *extent = std::get_if<ArgumentExtent>(&symbol))
      return ExtentAttr::get(context, extent->argument, extent->axis);
    if (const auto *value = std::get_if<ArgumentValue>(&symbol))
      return ValueAttr::get(context, value->argument, value->element,
                            value->negated ? -1 : 1);
    if (const auto *stride = std::get_if<TensorStride>(&symbol)) {
      if (stride->ofResult)
        return ResultStrideAttr::get(context, stride->number, stride->axis);
      return ArgumentStrideAttr::get(context, stride->number, stride->axis);
    }
    const auto &quotient = std::get<Quotient>(symbol);
    return QuotientAttr::get(context, quotient.dividend.str(),
                             quotient.divisor.str());
  };
  setList(function, symbolsAttrName,
          llvm::map_to_vector(symbols, encodeSymbol));
  setList(function, requirementsAttrName,
          llvm::map_to_vector(requirements, [&](const Requirement &required) {
            return required.exact
                       ? encodeRequirement<EqualAttr>(context, required)
                       : encodeRequirement<AtMostAttr>(context, required);
          }));
}

size_t countSymbols(FunctionOpInterface function) {
  return function ? getList(function, symbolsAttrName).size() : 0;
}

std::vector<Symbol> getSymbols(FunctionOpInterface function) {
  std::vector<Symbol> symbols;
  for (Attribute attribute : getList(function, symbolsAttrName)) {
    if (auto extent = dyn_cast<ExtentAttr>(attribute))
      symbols.emplace_back(
          ArgumentExtent{extent.getArgument(), extent.getAxis()});
    else if (auto quotient = dyn_cast<QuotientAttr>(attribute))
      symbols.emplace_back(Quotient{parseSize(quotient.getDividend()),
                                    parseSize(quotient.getDivisor())});
    else if (auto value = dyn_cast<ValueAttr>(attribute);
             value && std::abs(value.getSign()) == 1)
      symbols.emplace_back(ArgumentValue{
          value.getArgument(), value.getElement(), value.getSign() < 0});
    else if (auto stride = dyn_cast<ArgumentStrideAttr>(attribute))
      symbols.emplace_back(TensorStride{/*ofResult=*/false, stride.getNumber(),
                                        stride.getAxis()});
    else if (auto stride = dyn_cast<ResultStrideAttr>(attribute))
      symbols.emplace_back(TensorStride{/*ofResult=*/true, stride.getNumber(),
                                        stride.getAxis()});
    else
      fail("expected an extent, a quotient, a value or a stride as a symbol, "
           "got ",
           print(attribute));
  }
  return symbols;
}

std::vector<Requirement> getRequirements(FunctionOpInterface function) {
  std::vector<Requirement> requirements;
  for (Attribute attribute : getList(function, requirementsAttrName)) {
    if (auto equal = dyn_cast<EqualAttr>(attribute))
      requirements.push_back(readRequirement(equal));
    else if (auto atMost = dyn_cast<AtMostAttr>(attribute))
      requirements.push_back(readRequirement(atMost));
    else
      fail("expected #kernel.equal or #kernel.at_most as a requirement, got ",
           print(attribute));
  }
  return requirements;
}

void setArgumentGeometry(FunctionOpInterface function, unsigned argument,
                         const Geometry &geometry) {
  auto type = dyn_cast<RankedTensorType>(function.getArgumentTypes()[argument]);
  if (type && !type.hasStaticShape())
    function.setArgAttr(argument, geometryAttrName,
                        encode(function.getContext(), geometry));
}

Geometry geometryOf(Value value) {
  if (value.getType().isIntOrIndexOrFloat())
    return {{}, 1};
  auto type = dyn_cast<RankedTensorType>(value.getType());
  if (!type)
    fail("expected a ranked tensor, an integer or a float, got ",
         print(value.getType()));
  if (type.hasStaticShape())
    return staticGeometry(type);
  if (Value earlier = graph::findUpdated(value))
    return geometryOf(earlier);
  if (auto branch = value.getDefiningOp<scf::IfOp>(); graph::isGroup(branch))
    return geometryOf(
        branch.thenYield().getOperand(cast<OpResult>(value).getResultNumber()));
  if (Operation *rows = value.getDefiningOp(); graph::isRows(rows)) {
    Shape shape = geometryOf(rows->getOperand(0)).shape;
    shape.front() = getRows(rows).count;
    return {shape, product(shape)};
  }
  GeometryAttr recorded = findRecordedGeometry(value);
  if (!recorded)
    fail("expected a geometry for ", print(type), ", got none");
  Shape shape = readSizes(recorded.getShape());
  if (!describes(shape, type))
    fail("expected a geometry for ", print(type), ", got ",
         print(recorded.getShape()));
  return {std::move(shape), parseSize(recorded.getFootprint())};
}

} // namespace postfuse::kernel
