// A primitive computes one f32 value for each element of its destination, runs
// the post-ops on it, and then scales, shifts and converts it.

#include "OneDnn/ImportProblem.h"

#include "Core/Support/Error.h"
#include "Graph/Appended.h"
#include "Graph/Functions.h"
#include "Graph/Tensors.h"
#include "OneDnn/Text.h"

#include "mlir/IR/TypeUtilities.h"
#include "mlir/IR/Verifier.h"

using namespace mlir;
using namespace postfuse::graph;

namespace postfuse::onednn {
namespace {

using Extents = SmallVector<int64_t>;

/// An extent of 1 stays static, because only a static one broadcasts.
Extents extentsOf(const Tensor &tensor) {
  Extents extents(tensor.shape.begin(), tensor.shape.end());
  for (auto [axis, extent] : llvm::enumerate(extents))
    if (extent == unknownExtent ||
        (hasAxis(tensor.runtimeAxes, axis) && extent != 1))
      extent = ShapedType::kDynamic;
  return extents;
}

/// The destination is known only at run time where its operand is.
Extents destinationExtents(const Problem &problem) {
  Tensor destination = problem.destination;
  destination.runtimeAxes = problem.source.runtimeAxes;
  if (problem.primitive == Primitive::Matmul) {
    Mask columns = 1U << (destination.shape.size() - 1);
    destination.runtimeAxes = (problem.source.runtimeAxes & ~columns) |
                              (problem.second.runtimeAxes & ~(columns >> 1));
  }
  return extentsOf(destination);
}

/// The extents of `parameter` of a tensor, with no axis if it is one value.
Extents extentsOf(const Parameter &parameter, ArrayRef<int64_t> whole) {
  if (parameter.groups.size() > whole.size())
    fail("expected at most ", whole.size(), " group sizes, got ",
         parameter.groups.size());
  if (parameter.mask == 0)
    return {};
  Extents groups(whole.size() - parameter.groups.size(), 1);
  llvm::append_range(groups, parameter.groups);
  Extents extents;
  for (auto [axis, extent, group] : llvm::enumerate(whole, groups)) {
    if (!hasAxis(parameter.mask, axis)) {
      extents.push_back(1);
      continue;
    }
    if (group != 1 && ShapedType::isDynamic(extent))
      fail("postfuse has no groups along a run-time extent");
    if (group < 1 || extent % group != 0)
      fail("expected a group size that divides ", extent, ", got ", group);
    extents.push_back(extent / group);
  }
  return extents;
}

/// Such as `"abmk,abkn->abmn"`.
std::string matmulAxes(size_t rank) {
  std::string batch = StringRef("abcdefghij").take_front(rank - 2).str();
  return ProductAxes{batch + "mk", batch + "kn", batch + "mn"}.str();
}

/// The axes that the compensations keep, which must agree.
std::optional<Mask> findKeptAxes(const Compensation &compensation) {
  std::optional<Mask> kept;
  for (std::optional<Mask> mask :
       {compensation.rnn, compensation.s8s8, compensation.zeroPoint}) {
    if (mask && kept && mask != kept)
      fail("expected compensations with one mask, got ", *kept, " and ", *mask);
    if (mask)
      kept = mask;
  }
  return kept;
}

WindowAxes windowsOf(const Problem &problem) {
  WindowAxes windows;
  for (auto [size, stride, dilation, low, high] : problem.windows)
    windows.push_back({size, stride, dilation, low, high});
  return windows;
}

/// Adds each argument to `function` as it is first needed.
class Importer {
public:
  Importer(const Problem &problem, func::FuncOp function)
      : problem(problem), function(function),
        builder(ImplicitLocOpBuilder::atBlockEnd(function.getLoc(),
                                                 function.addEntryBlock())),
        resultExtents(destinationExtents(problem)) {}

  void run() {
    Value result = importPrimitive(addTensor("src", problem.source));
    func::ReturnOp::create(builder, result);
    function.setType(builder.getFunctionType(
        function.front().getArgumentTypes(), result.getType()));
    for (BlockArgument argument : constants)
      function.setArgAttr(argument.getArgNumber(), constantAttrName,
                          builder.getUnitAttr());
  }

private:
  Value importPrimitive(Value source) {
    switch (problem.primitive) {
    case Primitive::Matmul:
    case Primitive::InnerProduct:
      return importProduct(source);
    case Primitive::Reorder:
      return importReorder(source);
    case Primitive::Shuffle:
      return importShuffle(source);
    case Primitive::Eltwise:
      if (problem.operation.kind != PostOp::Kind::Eltwise)
        fail("expected an eltwise algorithm, got a binary one");
      return finish(applyEltwise(problem.operation,
                                 dequantize("src", problem.source, source)));
    case Primitive::Binary:
      return importBinary(source);
    case Primitive::Convolution:
    case Primitive::Deconvolution:
      return importConvolution(source);
    case Primitive::Pooling:
      return importPooling(source);
    }
    llvm_unreachable("every primitive has a case");
  }

  // Types and arguments.

  RankedTensorType typeOf(ArrayRef<int64_t> extents, ElementType element,
                          StringRef tag = {}, ArrayRef<int64_t> strides = {}) {
    MLIRContext *context = builder.getContext();
    Attribute layout;
    if (!strides.empty())
      layout = StridesAttr::get(context, strides);
    else if (!tag.empty() && !extents.empty())
      layout = TagAttr::get(context, tag);
    return RankedTensorType::get(extents, getScalarType(context, element),
                                 layout);
  }

  RankedTensorType typeOf(ArrayRef<int64_t> extents, const Tensor &tensor) {
    return typeOf(extents, tensor.type, tensor.tag, tensor.strides);
  }

  RankedTensorType floatType() {
    return typeOf(resultExtents, ElementType::F32);
  }
  RankedTensorType resultType() {
    return typeOf(resultExtents, problem.destination);
  }

  Value addArgument(const Twine &name, Type type) {
    return function.front().addArgument(
        type, NameLoc::get(builder.getStringAttr(name)));
  }

  Value addTensor(StringRef name, const Tensor &tensor) {
    return addArgument(name, typeOf(extentsOf(tensor), tensor));
  }

  /// Null if there is no `parameter`.
  Value addParameter(const Twine &name,
                     const std::optional<Parameter> &parameter,
                     ArrayRef<int64_t> whole) {
    if (!parameter)
      return nullptr;
    return addArgument(name, typeOf(extentsOf(*parameter, whole),
                                    parameter->type, parameter->tag));
  }

  struct Quantization {
    Value scale;
    Value zeroPoint;
  };

  Quantization addQuantization(StringRef name, const Tensor &tensor,
                               ArrayRef<int64_t> whole) {
    return {addParameter(name + "_scale", tensor.scale, whole),
            addParameter(name + "_zero_point", tensor.zeroPoint, whole)};
  }

  /// What the destination holds before the call, as `sum` reads it.
  Value getPrevious(const PostOp &sum) {
    if (!previous)
      previous = addArgument("dst", resultType());
    ElementType type = sum.sumType.value_or(problem.destination.type);
    if (type == problem.destination.type)
      return previous;
    return BitcastOp::create(builder, typeOf(resultExtents, type), previous);
  }

  // Conversions.

  Value reorder(Type type, Value input, Quantization from = {},
                Quantization to = {}, Value added = {}, float beta = 1) {
    auto op = ReorderOp::create(builder, type, input, from.scale,
                                from.zeroPoint, to.scale, to.zeroPoint, added,
                                builder.getF32FloatAttr(beta), UnitAttr());
    if (op.hasParameters() || type != input.getType())
      return op;
    op.erase();
    return input;
  }

  Value toFloat(Value tensor, Quantization from = {}) {
    return reorder(withElementType(tensor, builder.getF32Type()), tensor, from);
  }

  Value dequantize(StringRef name, const Tensor &tensor, Value value) {
    return toFloat(value, addQuantization(name, tensor, extentsOf(tensor)));
  }

  // Post-ops.

  Value applyEltwise(const PostOp &postOp, Value value) {
    Algorithm algorithm = *symbolizeAlgorithm(postOp.algorithm);
    // oneDNN ignores the coefficients that an algorithm does not take.
    int count = coefficientCount(algorithm);
    return EltwiseOp::create(builder, algorithm, value,
                             count > 0 ? postOp.alpha : 0,
                             count > 1 ? postOp.beta : 0);
  }

  Value applyBinary(const PostOp &postOp, Value value, Value operand,
                    const std::string &name) {
    if (postOp.kind == PostOp::Kind::Select) {
      Value bytes =
          addParameter(name + "_condition", postOp.condition, resultExtents);
      Value condition =
          reorder(withElementType(bytes, builder.getI1Type()), bytes);
      return SelectOp::create(builder, floatType(), condition, value, operand);
    }
    BinaryKind kind = *symbolizeBinaryKind(postOp.algorithm);
    Type element =
        isComparison(kind) ? Type(builder.getI1Type()) : builder.getF32Type();
    // A comparison gives 1.0 or 0.0.
    return toFloat(BinaryOp::create(builder, floatType().clone(element), kind,
                                    value, operand, /*fast=*/false));
  }

  Value applyPostOp(const PostOp &postOp, Value value,
                    const std::string &name) {
    if (postOp.kind == PostOp::Kind::Eltwise)
      return applyEltwise(postOp, value);
    if (postOp.kind == PostOp::Kind::Sum)
      return SumOp::create(builder, value.getType(), value, getPrevious(postOp),
                           builder.getF32FloatAttr(postOp.scale),
                           builder.getI32IntegerAttr(postOp.zeroPoint));
    Parameter parameter = postOp.operand;
    if (postOp.kind == PostOp::Kind::Prelu)
      parameter.tag = preluWeightsTag(parameter.mask, resultExtents.size());
    Value operand = addParameter(name, parameter, resultExtents);
    return applyBinary(postOp, value, toFloat(operand), name);
  }

  /// From the `f32` value of the primitive to its destination.
  Value finish(Value value) {
    for (auto [index, postOp] : llvm::enumerate(problem.postOps))
      value = applyPostOp(postOp, value, "post_op" + std::to_string(index));
    return reorder(resultType(), value, {},
                   addQuantization("dst", problem.destination, resultExtents));
  }

  // Primitives.

  void markConstant(Value weights, Quantization quantization) {
    for (Value packed : {weights, quantization.scale, quantization.zeroPoint})
      if (packed && problem.hasConstantWeights)
        constants.push_back(cast<BlockArgument>(packed));
  }

  /// A sum that nothing happens to need not pass through `f32`.
  bool isSumFinal() const {
    return !problem.bias && !problem.outputScale && problem.postOps.empty() &&
           !problem.destination.scale && !problem.destination.zeroPoint;
  }

  Value finishSum(Value sum) {
    if (isSumFinal())
      return reorder(resultType(), sum);
    return finish(toFloat(
        sum,
        {addParameter("output_scale", problem.outputScale, resultExtents)}));
  }

  Value importProduct(Value source) {
    Value weights = addTensor("wei", problem.second);
    Value bias = addParameter("bias", problem.bias, resultExtents);
    Quantization ofSource =
        addQuantization("src", problem.source, extentsOf(problem.source));
    Quantization ofWeights =
        addQuantization("wei", problem.second, extentsOf(problem.second));
    markConstant(weights, ofWeights);
    StringAttr axes;
    if (problem.primitive == Primitive::Matmul)
      axes = builder.getStringAttr(matmulAxes(resultExtents.size()));
    return finishSum(InnerProductOp::create(
        builder, isSumFinal() ? resultType() : floatType(), source, weights,
        bias, ofSource.scale, ofSource.zeroPoint, ofWeights.scale,
        ofWeights.zeroPoint, axes));
  }

  /// One value, or one for each output channel. Null if there is none.
  Value addPerChannel(StringRef name, const std::optional<Parameter> &parameter,
                      Mask channelAxes) {
    if (!parameter)
      return nullptr;
    if ((parameter->mask & ~channelAxes) != 0 || !parameter->groups.empty())
      fail("expected one ", name.str(),
           " for each output channel at most, got "
           "the mask ",
           parameter->mask);
    Extents extents(parameter->mask != 0, resultExtents[1]);
    return addArgument(name, typeOf(extents, parameter->type));
  }

  /// From oneDNN's `[G, O / G, I / G, ...]` to `[O, I / G, ...]`, or to
  /// `[I, O / G, ...]` for a deconvolution.
  Value arrangeWeights(Value weights) {
    size_t outputs = problem.second.shape.size() - resultExtents.size();
    if (problem.primitive == Primitive::Deconvolution) {
      auto order =
          llvm::to_vector(llvm::seq<int64_t>(problem.second.shape.size()));
      std::swap(order[outputs], order[outputs + 1]);
      weights = TransposeOp::create(builder, weights, order);
    }
    if (outputs == 0)
      return weights;
    Extents merged(tensorTypeOf(weights).getShape().drop_front());
    merged.front() *= problem.groups;
    return ReshapeOp::create(builder, typeOf(merged, problem.second.type),
                             weights, ValueRange());
  }

  Value importConvolution(Value source) {
    Value weights = addTensor("wei", problem.second);
    Value bias = addPerChannel("bias", problem.bias, allAxes);
    // The zero point pads the source, so it has the source's type.
    Tensor input = problem.source;
    if (input.zeroPoint && !isFloat(input.type))
      input.zeroPoint->type = input.type;
    Quantization ofSource = addQuantization("src", input, extentsOf(input));
    if ((input.scale && input.scale->mask != 0) ||
        (input.zeroPoint && input.zeroPoint->mask != 0))
      source = toFloat(source, std::exchange(ofSource, {}));
    Mask outputs = problem.outputAxesOfWeights();
    Quantization ofWeights = {
        addPerChannel("wei_scale", problem.second.scale, outputs),
        addPerChannel("wei_zero_point", problem.second.zeroPoint, outputs)};
    markConstant(weights, ofWeights);

    auto sum = ConvolutionOp::create(
        builder,
        getElementTypeOrSelf(isSumFinal() ? resultType() : floatType()), source,
        arrangeWeights(weights), windowsOf(problem), problem.groups,
        problem.primitive == Primitive::Deconvolution);
    auto give = [](MutableOperandRange operand, Value value) {
      if (value)
        operand.assign(value);
    };
    give(sum.getBiasMutable(), bias);
    give(sum.getSourceScaleMutable(), ofSource.scale);
    give(sum.getSourceZeroPointMutable(), ofSource.zeroPoint);
    give(sum.getWeightsScaleMutable(), ofWeights.scale);
    give(sum.getWeightsZeroPointMutable(), ofWeights.zeroPoint);
    return finishSum(sum);
  }

  Value importPooling(Value source) {
    if (problem.source.scale || problem.source.zeroPoint)
      fail("expected no scale or zero point on the source of a pooling");
    // An average is not rounded before its post-ops.
    bool isMax = problem.pooling == Pooling::Max;
    auto pool =
        PoolOp::create(builder, isMax ? PoolKind::Max : PoolKind::Average,
                       isMax ? source : toFloat(source), windowsOf(problem));
    pool.setCountPadding(problem.pooling == Pooling::AverageWithPadding);
    return finishSum(pool);
  }

  Value importBinary(Value source) {
    if (problem.operation.kind == PostOp::Kind::Eltwise)
      fail("expected a binary algorithm, got ",
           quote(problem.operation.algorithm));
    for (auto [left, right] :
         llvm::zip_equal(problem.source.shape, problem.second.shape))
      if (left != right && left != 1 && right != 1)
        fail("expected extents that are equal or 1, got ", left, " and ",
             right);
    Value second = addTensor("src1", problem.second);
    Value left = dequantize("src", problem.source, source);
    Value right = dequantize("src1", problem.second, second);
    return finish(applyBinary(problem.operation, left, right, "src2"));
  }

  Value importShuffle(Value source) {
    ArrayRef<int64_t> shape = problem.source.shape;
    if (problem.axis < 0 || problem.axis >= std::ssize(shape))
      fail("expected an axis below ", shape.size(), ", got ", problem.axis);
    int64_t extent = shape[problem.axis];
    if (problem.groupSize < 1 || extent % problem.groupSize != 0)
      fail("expected a group size that divides ", extent, ", got ",
           problem.groupSize);
    if (!problem.postOps.empty())
      fail("expected no post-ops on a shuffle");
    return ShuffleOp::create(builder, resultType(), source, problem.axis,
                             extent / problem.groupSize, problem.isBackward);
  }

  Value importReorder(Value source) {
    Quantization from = addQuantization("src", problem.source, resultExtents);
    Quantization to =
        addQuantization("dst", problem.destination, resultExtents);
    std::optional<Mask> kept = findKeptAxes(problem.compensation);
    if (problem.postOps.empty()) {
      if (!kept)
        return reorder(resultType(), source, from, to);
      return appendCompensation(reorder(floatType(), source, from, to), *kept);
    }
    const PostOp &sum = problem.postOps.front();
    if (kept || problem.postOps.size() > 1 || sum.kind != PostOp::Kind::Sum ||
        sum.zeroPoint != 0)
      fail("expected at most a sum, with no zero point and no compensation, "
           "after a reorder");
    return reorder(resultType(), source, from, to, getPrevious(sum), sum.scale);
  }

  /// The bytes of the weights, and those of their sums after them.
  Value appendCompensation(Value weights, Mask kept) {
    const Compensation &compensation = problem.compensation;
    const Tensor &destination = problem.destination;
    if (destination.type != ElementType::S8 || !destination.strides.empty())
      fail("expected dense s8 weights before a compensation");
    Extents summed;
    for (size_t axis = 0; axis < resultExtents.size(); ++axis)
      if (!hasAxis(kept, axis))
        summed.push_back(axis);
    if (compensation.adjustment != 1)
      weights = EltwiseOp::create(builder, Algorithm::Linear, weights,
                                  compensation.adjustment, -0.0F);
    // The scales of RNN weights are not logged; this is the most they vary.
    constexpr Mask gatesAndOutputs = 0b11000;
    Value scale;
    if (compensation.rnn)
      scale = addParameter("rnn_scale", Parameter{.mask = gatesAndOutputs},
                           resultExtents);
    Appended appended = {layoutOf(resultType()), summed,
                         compensation.rnn.has_value() +
                             compensation.s8s8.has_value() +
                             compensation.zeroPoint.has_value()};
    Type bytes = appended.typeFor(resultType());
    StringRef tag =
        destination.tag.empty() ? StringRef("abx") : destination.tag;
    return QuantizeWeightsOp::create(
               builder, bytes, weights, scale, summed,
               compensation.rnn.has_value(), compensation.s8s8.has_value(),
               compensation.zeroPoint.has_value(), builder.getStringAttr(tag))
        .getResult(0);
  }

  const Problem &problem;
  func::FuncOp function;
  ImplicitLocOpBuilder builder;
  Extents resultExtents;
  Value previous;
  SmallVector<BlockArgument> constants;
};

} // namespace

OwningOpRef<func::FuncOp> importProblem(const Problem &problem, StringRef name,
                                        MLIRContext &context) {
  context.loadDialect<func::FuncDialect, GraphDialect>();
  OwningOpRef<func::FuncOp> function = func::FuncOp::create(
      UnknownLoc::get(&context), name, FunctionType::get(&context, {}, {}));
  Importer(problem, *function).run();

  std::string reason;
  ScopedDiagnosticHandler handler(
      &context, [&](Diagnostic &diagnostic) { reason = diagnostic.str(); });
  if (failed(verify(*function)))
    fail(reason);
  return function;
}

} // namespace postfuse::onednn
