#include "Kernel/Build.h"

#include "Core/Index/Syntax.h"
#include "Core/Plan/AxisKernel.h"
#include "Core/Support/Error.h"
#include "Graph/Precision.h"
#include "Graph/Tensors.h"
#include "Kernel/Body.h"
#include "Kernel/Encode.h"

#include "llvm/ADT/TypeSwitch.h"

using namespace mlir;

namespace postfuse::kernel {
namespace {

/// Null for an empty list, so that it is left out of the op.
template <typename Items, typename Encode>
ArrayAttr encodeList(MLIRContext *context, const Items &items, Encode encode) {
  if (items.empty())
    return {};
  return ArrayAttr::get(
      context, llvm::to_vector_of<Attribute>(llvm::map_range(items, encode)));
}

void encodeContraction(MLIRContext *context, const Kernel &kernel,
                       ContractionOp::Properties &properties) {
  const Contraction &contraction = *kernel.contraction;
  auto encodeAccess = [&](const std::optional<Access> &access) {
    return access ? encode(context, *access, kernel.loops) : AccessAttr();
  };
  properties.accumulator =
      TypeAttr::get(encode(context, contraction.accumulator));
  properties.source = encodeAccess(contraction.source);
  properties.weights = encodeAccess(contraction.weights);
  properties.weights_zero_point = encodeAccess(contraction.weightsZeroPoint);
  properties.weights_scale = encodeAccess(contraction.weightsScale);
  if (contraction.dequantizedType != ElementType::F32)
    properties.dequantized = TypeAttr::get(
        graph::getScalarType(context, contraction.dequantizedType));
}

Contraction readContraction(ContractionOp op, std::span<const Size> loops) {
  auto readOptional = [&](AccessAttr access) {
    return access ? std::optional(readAccess(access, loops)) : std::nullopt;
  };
  std::optional<Type> dequantized = op.getDequantized();
  return {readScalarType(op.getAccumulator()),
          readAccess(op.getSource(), loops),
          readAccess(op.getWeights(), loops),
          readOptional(op.getWeightsZeroPointAttr()),
          readOptional(op.getWeightsScaleAttr()),
          dequantized ? readElementType(*dequantized) : ElementType::F32,
          graph::precisionOf(op)};
}

void encodeAxisKernel(MLIRContext *context, const Kernel &kernel,
                      AxisOp::Properties &properties) {
  auto encodeAccess = [&](const Access &access) {
    return encode(context, access, kernel.loops);
  };
  properties.algorithm = StringAttr::get(context, nameOf(*kernel.algorithm));
  properties.loads = encodeList(context, kernel.loads, encodeAccess);
  properties.store = encodeAccess(kernel.stores.front().access);
}

void readAxisKernel(AxisOp op, Kernel &kernel) {
  kernel.algorithm = findAxisAlgorithm(op.getAlgorithm());
  if (!kernel.algorithm)
    fail("expected a scan, a scatter or a sort, got '", op.getAlgorithm().str(),
         "'");
  for (AccessAttr load : op.getLoads().getAsRange<AccessAttr>())
    kernel.loads.push_back(readAccess(load, kernel.loops));
  kernel.stores.push_back({readAccess(op.getStore(), kernel.loops)});
}

/// Creates an op whose region, if it has one, is empty.
template <typename Op>
Operation *createOp(OpBuilder &builder, Location location, const Step &step,
                    ValueRange inputs, ArrayRef<ResultTensor> results) {
  MLIRContext *context = builder.getContext();
  const Kernel &kernel = step.kernel;
  OperationState state(location, Op::getOperationName());
  state.addOperands(inputs);
  for (const ResultTensor &result : results)
    state.addTypes(result.type);

  auto &properties = state.getOrAddProperties<typename Op::Properties>();
  std::span<const Size> loops = kernel.loops;
  properties.loops =
      encode(context, loops.first(loops.size() - kernel.reducedAxes));
  if constexpr (!std::is_same_v<Op, MapOp>)
    properties.reduced = encode(context, loops.last(kernel.reducedAxes));
  if constexpr (std::is_same_v<Op, ContractionOp>)
    encodeContraction(context, kernel, properties);
  if (kernel.contraction && kernel.contraction->precision != Precision::Full)
    state.addAttribute(
        graph::precisionAttrName,
        builder.getStringAttr(nameOf(kernel.contraction->precision)));
  if constexpr (std::is_same_v<Op, AxisOp>)
    encodeAxisKernel(context, kernel, properties);
  else
    state.addRegion();
  if (step.once)
    properties.once = builder.getUnitAttr();
  properties.absorbed =
      encodeList(context, step.absorbed, [&](const std::string &name) {
        return builder.getStringAttr(name);
      });
  properties.cleared =
      encodeList(context, kernel.cleared, [&](const ClearedBytes &bytes) {
        return ClearedAttr::get(context, bytes.buffer, bytes.offset.str(),
                                bytes.count.str());
      });
  if (llvm::any_of(results, [](const ResultTensor &result) {
        return !result.type.hasStaticShape();
      }))
    properties.geometries =
        encodeList(context, results, [&](const ResultTensor &result) {
          return encode(context, result.geometry);
        });
  auto continued = llvm::map_to_vector(results, [](const ResultTensor &result) {
    return result.continued ? int64_t{*result.continued} : -1;
  });
  if (llvm::any_of(continued, [](int64_t operand) { return operand >= 0; }))
    properties.continues = builder.getDenseI64ArrayAttr(continued);
  return builder.create(state);
}

template <typename Op> Step readStep(Op op) {
  Step step;
  Kernel &kernel = step.kernel;
  kernel.loops = readSizes(op.getLoops());
  if constexpr (!std::is_same_v<Op, MapOp>) {
    llvm::append_range(kernel.loops, readSizes(op.getReduced()));
    kernel.reducedAxes = op.getReduced().size();
  }
  if constexpr (std::is_same_v<Op, ContractionOp>)
    kernel.contraction = readContraction(op, kernel.loops);
  if constexpr (std::is_same_v<Op, AxisOp>)
    readAxisKernel(op, kernel);
  else
    readBody(op.getRegion().front(), kernel);
  if (ArrayAttr cleared = op.getClearedAttr())
    for (ClearedAttr bytes : cleared.getAsRange<ClearedAttr>())
      kernel.cleared.push_back({bytes.getBuffer(), parseSize(bytes.getOffset()),
                                parseSize(bytes.getCount())});
  if (ArrayAttr absorbed = op.getAbsorbedAttr())
    for (StringRef name : absorbed.getAsValueRange<StringAttr>())
      step.absorbed.push_back(name.str());
  step.once = op.getOnce();
  step.location = formatLocation(op.getLoc());
  return step;
}

} // namespace

Operation *createKernel(OpBuilder &builder, Location location, const Step &step,
                        ValueRange inputs, ArrayRef<ResultTensor> results) {
  if (step.kernel.algorithm)
    return createOp<AxisOp>(builder, location, step, inputs, results);
  Kernel::Kind kind = step.kernel.kind();
  auto *create = kind == Kernel::Kind::Map      ? createOp<MapOp>
                 : kind == Kernel::Kind::Reduce ? createOp<ReduceOp>
                                                : createOp<ContractionOp>;
  Operation *op = create(builder, location, step, inputs, results);
  OpBuilder::InsertionGuard guard(builder);
  builder.createBlock(&op->getRegion(0));
  createBody(builder, location, step.kernel);
  return op;
}

bool isKernel(Operation *op) {
  return isa<MapOp, ContractionOp, ReduceOp, AxisOp>(op);
}

Step toStep(Operation *op) {
  return TypeSwitch<Operation *, Step>(op)
      .Case<MapOp, ContractionOp, ReduceOp, AxisOp>(
          [](auto kernel) { return readStep(kernel); })
      .Default([](Operation *other) -> Step {
        fail("expected a kernel, got '", print(other->getName()), "'");
      });
}

Value findContinued(OpResult result) {
  Operation *op = result.getOwner();
  auto list = TypeSwitch<Operation *, DenseI64ArrayAttr>(op)
                  .Case<MapOp, ContractionOp, ReduceOp, AxisOp>(
                      [](auto kernel) { return kernel.getContinuesAttr(); })
                  .Default(DenseI64ArrayAttr());
  if (!list)
    return {};
  if (list.size() != op->getNumResults())
    fail("expected 'continues' to have an entry for each of ",
         op->getNumResults(), " results, got ", list.size());
  int64_t number = list[result.getResultNumber()];
  if (number < -1 || number >= op->getNumOperands())
    fail("expected to continue one of ", op->getNumOperands(),
         " operands, got number ", number);
  return number < 0 ? Value() : op->getOperand(number);
}

std::string formatLocation(Location location) {
  auto position = location->findInstanceOf<FileLineColLoc>();
  if (!position) {
    auto named = location->findInstanceOf<NameLoc>();
    return named ? named.getName().str() : std::string();
  }
  return position.getFilename().str() + ':' +
         std::to_string(position.getLine()) + ':' +
         std::to_string(position.getColumn());
}

} // namespace postfuse::kernel
