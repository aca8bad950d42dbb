#include "Compiler/Reference/ErrorBounds.h"

#include "Compiler/Reference/Semantics.h"
#include "Core/Support/Error.h"
#include "Graph/Functions.h"
#include "Graph/Precision.h"
#include "Graph/Tensors.h"

#include "llvm/ADT/ScopeExit.h"
#include "llvm/ADT/SetVector.h"
#include "llvm/ADT/TypeSwitch.h"

#include <cmath>

using namespace mlir;

namespace postfuse::reference {

using namespace graph;

namespace {

/// What a sum may lose to cancellation, as a fraction of its terms' magnitudes.
constexpr float cancellationTolerance = 0x1p-18F;
/// Far to the left, a GELU's error is absolute: that of a value of this size.
constexpr float leastGeluMagnitude = 1e-2F;

/// How a back end may depart from the reference, even from the same operands.
enum class Inexactness : uint8_t {
  None,
  /// By a small fraction of the result.
  Result,
  /// As if its operands were also off by such a fraction.
  Operands,
  /// It adds its float operands in another order.
  Sum,
};

bool isFloatTensor(Value value) {
  return isa<RankedTensorType>(value.getType()) &&
         isFloat(elementTypeOf(value));
}

/// Whether `op` rounds the result of a softmax. A back end may instead round
/// the exponentials, and divide a sum of their multiples.
bool roundsSoftmax(Operation *op) {
  if (!isa<ReorderOp>(op))
    return false;
  Value shares = op->getOperand(0);
  if (auto select = shares.getDefiningOp<SelectOp>())
    shares = select.getOnFalse();
  auto scaling = shares.getDefiningOp<BinaryOp>();
  if (!scaling ||
      !llvm::is_contained({BinaryKind::Div, BinaryKind::Mul},
                          scaling.getKind()) ||
      !isFloatTensor(op->getResult(0)))
    return false;
  return llvm::any_of(scaling->getOperands(), [](Value operand) {
    auto eltwise = operand.getDefiningOp<EltwiseOp>();
    return eltwise && eltwise.getAlgorithm() == Algorithm::Exp &&
           llvm::any_of(operand.getUsers(), llvm::IsaPred<ReduceOp>);
  });
}

Inexactness inexactnessOf(Operation *op, ErrorModel model) {
  using enum Inexactness;
  if (auto eltwise = dyn_cast<EltwiseOp>(op)) {
    Algorithm algorithm = eltwise.getAlgorithm();
    if (expansionOf(algorithm) == Expansion::Long)
      return Result;
    bool isFast =
        eltwise.getFast() || (model.fastMath && algorithm == Algorithm::Linear);
    return isFast || expansionOf(algorithm) == Expansion::Short ? Operands
                                                                : None;
  }
  if (llvm::none_of(op->getOperands(), isFloatTensor))
    return None;
  if (roundsSoftmax(op))
    return Result;
  return TypeSwitch<Operation *, Inexactness>(op)
      .Case<ConvolutionOp, InnerProductOp>([](auto) { return Result; })
      .Case([](PoolOp pool) {
        return pool.getKind() == PoolKind::Max ||
                       pool.getKind() == PoolKind::Min
                   ? None
                   : Sum;
      })
      .Case<ReduceOp, ScanOp>([](auto combining) {
        ReduceKind kind = combining.getKind();
        if (kind == ReduceKind::Sum)
          return Sum;
        return kind == ReduceKind::Product ? Result : None;
      })
      .Case([&](BinaryOp binary) {
        if (isApproximated(binary.getKind()))
          return Result;
        return binary.getFast() || model.fastMath ? Operands : None;
      })
      .Case([](FmaOp fma) { return fma.getFast() ? Operands : None; })
      .Case<SumOp, ReorderOp, ShiftOp>(
          [&](auto) { return model.fastMath ? Operands : None; })
      .Default(None);
}

/// Infinite if only one of them is finite.
float distanceBetween(Element one, Element other) {
  if (!isFloat(one.type()))
    return std::abs(static_cast<float>(one.integer() - other.integer()));
  if (one.f32() == other.f32() ||
      (std::isnan(one.f32()) && std::isnan(other.f32())))
    return 0;
  float distance = std::abs(one.f32() - other.f32());
  return std::isnan(distance) ? INFINITY : distance;
}

/// How far the least error can move `x`, by tipping its rounding.
float stepAt(Element x) {
  if (!isFloat(x.type()))
    return 1;
  float up = distanceBetween(x, Element::wrap(x.type(), x.bits() + 1));
  return std::isfinite(up)
             ? up
             : distanceBetween(x, Element::wrap(x.type(), x.bits() - 1));
}

/// `array` with each element replaced by `change` of it and of its bound.
Array changeElements(const Array &array,
                     function_ref<Element(Element, float)> change) {
  Array changed = zeros(array.type, array.shape);
  for (int64_t at = 0, count = elementCount(array.shape); at < count; ++at)
    store(changed, at, change(load(array, at), array.errorBoundAt(at)));
  return changed;
}

Element displace(Element x, float offset) {
  if (isFloat(x.type()))
    return std::isfinite(x.f32()) && offset != 0
               ? Element::round(x.type(), x.f32() + offset)
               : x;
  constexpr float beyondAnyInteger = 0x1p65F;
  return Element::clamp(x.type(), x.integer() + static_cast<Integer>(std::clamp(
                                                    offset, -beyondAnyInteger,
                                                    beyondAnyInteger)));
}

class ErrorBounder {
public:
  ErrorBounder(Operation *op, Frame &frame, std::span<Array> results,
               function_ref<std::vector<Array>()> compute)
      : op(op), frame(frame), results(results), compute(compute),
        inexactness(inexactnessOf(op, *frame.errorModel)) {}

  void run() {
    for (Array &result : results)
      result.errorBounds.clear();
    // A value and its own maximum are off by the same amount, so a test for
    // equality, as in an argmax, is taken to be exact.
    if (auto binary = dyn_cast<BinaryOp>(op);
        binary &&
        llvm::is_contained({BinaryKind::Eq, BinaryKind::Ne}, binary.getKind()))
      return;

    SetVector<Value> operands;
    for (Value operand : op->getOperands())
      if (isa<RankedTensorType>(operand.getType()))
        operands.insert(operand);
    TypeSwitch<Operation *>(op).Case<ConvolutionOp, InnerProductOp>(
        [&](auto product) {
          operands.remove(product.getSource());
          operands.remove(product.getWeights());
          addProductError(product);
        });
    for (Value operand : operands)
      passOn(operand);
    if (inexactness == Inexactness::Sum)
      addCancellation(operands.getArrayRef());
    if (inexactness != Inexactness::None)
      addOwnError();
  }

private:
  /// Adds `amount(result, position)` to each bound.
  void add(function_ref<float(size_t, int64_t)> amount) {
    for (auto [index, result] : llvm::enumerate(results)) {
      result.errorBounds.resize(elementCount(result.shape));
      for (auto [at, bound] : llvm::enumerate(result.errorBounds))
        bound += amount(index, at);
    }
  }

  /// The results if `change` is applied to `operands`. If the op refuses that,
  /// as it does an index out of range, they are the results as they are.
  std::vector<Array> computeWith(ArrayRef<Value> operands,
                                 function_ref<Element(Element, float)> change) {
    std::vector<Array> saved;
    for (Value operand : operands)
      saved.push_back(
          frame.exchange(operand, changeElements(frame[operand], change)));
    llvm::scope_exit restore([&] {
      for (auto [operand, array] : llvm::zip_equal(operands, saved))
        frame.exchange(operand, std::move(array));
    });
    try {
      return compute();
    } catch (const Error &) {
      return {results.begin(), results.end()};
    }
  }

  void passOn(Value operand) {
    bool isDisturbed =
        inexactness == Inexactness::Operands && isFloatTensor(operand);
    if (!isDisturbed && frame[operand].errorBounds.empty())
      return;
    auto atEnd = [&](float sign) {
      return computeWith(operand, [&](Element x, float bound) {
        if (isDisturbed)
          bound += relativeTolerance * std::abs(x.f32());
        return displace(x, sign * bound);
      });
    };
    std::vector<Array> low = atEnd(-1), high = atEnd(1);
    add([&](size_t index, int64_t at) {
      Element x = load(results[index], at);
      return std::max(distanceBetween(x, load(low[index], at)),
                      distanceBetween(x, load(high[index], at)));
    });
  }

  /// How far each term of a float sum may be off, as a fraction of it.
  template <typename Op> float toleranceOf(Op product) const {
    // Errors add up as squares, so these are several times a term's own. A
    // block of s8 is as fine as its greatest element lets it be, and that may
    // be a few times a typical one.
    constexpr float bf16Tolerance = 0x1p-5F, int8Tolerance = 0x1p-3F;
    Precision precision = precisionOf(product);
    if (precision == Precision::Full)
      precision = frame.errorModel->precision;
    if (precision == Precision::Int8)
      return int8Tolerance;
    return precision == Precision::BF16 ? bf16Tolerance : relativeTolerance;
  }

  template <typename Op> void addProductError(Op product) {
    bool isRounded = inexactness != Inexactness::None;
    if (!isRounded && frame[product.getSource()].errorBounds.empty() &&
        frame[product.getWeights()].errorBounds.empty())
      return;
    Array errors =
        boundSumErrors(product, frame, isRounded ? toleranceOf(product) : 0);
    // Winograd's transforms mix the terms of neighbouring results.
    constexpr float neighbourShare = 0.125;
    float least = 0;
    if (std::is_same_v<Op, ConvolutionOp> && frame.errorModel->fastMath)
      for (int64_t at = 0; at < elementCount(errors.shape); ++at)
        if (const float error = load(errors, at).f32(); std::isfinite(error))
          least = std::max(least, neighbourShare * error);
    add([&](size_t, int64_t at) {
      float error = std::max(load(errors, at).f32(), least);
      // An integer sum may have been rounded to the result's type.
      Element x = load(results.front(), at);
      if (!isRounded && error > 0 && std::isfinite(x.f32()))
        error += stepAt(x);
      return std::isfinite(x.f32()) ? error : 0;
    });
  }

  void addCancellation(ArrayRef<Value> operands) {
    std::vector<Array> magnitudes = computeWith(
        llvm::filter_to_vector(operands, isFloatTensor), [](Element x, float) {
          return Element::round(x.type(), std::abs(x.f32()));
        });
    add([&](size_t index, int64_t at) {
      Element magnitude = load(magnitudes[index], at);
      return cancellationTolerance *
             magnitude.convert(magnitude.type(), /*saturate=*/true).f32();
    });
  }

  void addOwnError() {
    auto eltwise = dyn_cast<EltwiseOp>(op);
    bool isGelu =
        eltwise && llvm::is_contained({Algorithm::GeluErf, Algorithm::GeluTanh},
                                      eltwise.getAlgorithm());
    add([&](size_t index, int64_t at) {
      Element x = load(results[index], at);
      if (!std::isfinite(x.f32()))
        return 0.0F;
      return stepAt(x) + relativeTolerance *
                             (std::abs(x.f32()) + isGelu * leastGeluMagnitude);
    });
  }

  Operation *op;
  Frame &frame;
  std::span<Array> results;
  function_ref<std::vector<Array>()> compute;
  Inexactness inexactness;
};

} // namespace

void boundErrors(Operation *op, Frame &frame, std::span<Array> results,
                 function_ref<std::vector<Array>()> compute) {
  ErrorBounder(op, frame, results, compute).run();
}

} // namespace postfuse::reference
