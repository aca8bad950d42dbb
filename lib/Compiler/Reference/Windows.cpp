#include "Compiler/Reference/Semantics.h"
#include "Core/Support/Error.h"
#include "Graph/Tensors.h"

#include <cmath>

namespace postfuse::reference {

using namespace graph;

/// The axes of the batch and of the channels come before the spatial ones.
constexpr size_t spatialBegin = 2;

/// `shape`, with the number of windows on each axis from `first` on.
static Shape countWindows(Shape shape, size_t first,
                          const WindowAxes &windows) {
  for (size_t axis = first; const WindowAxis &window : windows) {
    if (shape[axis] < window.leastExtent())
      fail("expected an extent of at least ", window.leastExtent(), " on axis ",
           axis, ", got ", shape[axis]);
    shape[axis] = window.countIn(shape[axis]);
    ++axis;
  }
  return shape;
}

static Shape sizesOf(const WindowAxes &windows) {
  Shape sizes;
  for (const WindowAxis &window : windows)
    sizes.push_back(window.size);
  return sizes;
}

/// The index in an input of `shape` that `tap` of the window at `index` reads,
/// unless that is padding or, if `isTransposed`, lies between two elements.
static std::optional<Index> findTapped(Index index, const Index &tap,
                                       const WindowAxes &windows,
                                       const Shape &shape,
                                       bool isTransposed = false) {
  for (auto [spatial, window] : llvm::enumerate(windows)) {
    int64_t &at = index[spatialBegin + spatial];
    int64_t offset = tap[spatial] * window.dilation - window.low;
    if (isTransposed && (at - offset) % window.stride != 0)
      return std::nullopt;
    at = isTransposed ? (at - offset) / window.stride
                      : at * window.stride + offset;
    if (at < 0 || at >= shape[spatialBegin + spatial])
      return std::nullopt;
  }
  return index;
}

Array evaluate(WindowOp op, const Frame &frame) {
  const Array &input = frame[op.getInput()];
  WindowAxes windows = op.getWindows();
  size_t first = op.getAxis();
  size_t taps = first + windows.size();
  Shape shape = countWindows(input.shape, first, windows);
  Shape sizes = sizesOf(windows);
  shape.insert(shape.begin() + taps, sizes.begin(), sizes.end());
  return generate(input.type, shape, [&](Index index) {
    for (auto [axis, window] : llvm::enumerate(windows))
      index[first + axis] = index[first + axis] * window.stride +
                            index[taps + axis] * window.dilation;
    index.erase(index.begin() + taps, index.begin() + taps + windows.size());
    return at(input, index);
  });
}

Array evaluate(PoolOp op, const Frame &frame) {
  const Array &input = frame[op.getInput()];
  WindowAxes windows = op.getWindows();
  Shape shape = countWindows(input.shape, spatialBegin, windows);
  return generate(input.type, shape, [&](const Index &index) {
    std::vector<Element> elements;
    forEachIndex(sizesOf(windows), [&](const Index &tap) {
      if (auto tapped = findTapped(index, tap, windows, input.shape))
        elements.push_back(at(input, *tapped));
    });
    if (op.getKind() != PoolKind::Average)
      return combine(*symbolizeReduceKind(stringifyEnum(op.getKind())),
                     input.type, elements);
    int64_t count = op.getCountPadding() ? elementCount(sizesOf(windows))
                                         : std::ssize(elements);
    float sum = combine(ReduceKind::Sum, ElementType::F32, elements).f32();
    return Element::round(input.type, sum / static_cast<float>(count));
  });
}

namespace {

/// The terms of the sums of a convolution.
class ConvolutionTerms {
public:
  ConvolutionTerms(ConvolutionOp op, const Frame &frame)
      : op(op), frame(frame), source(frame[op.getSource()]),
        weights(frame[op.getWeights()]), windows(op.getWindows()),
        shape(source.shape) {
    int64_t groups = op.getGroups();
    int64_t channels =
        op.getTransposed() ? weights.shape[0] : weights.shape[1] * groups;
    if (source.shape[1] != channels)
      fail("expected a source of ", channels, " channels, got ",
           source.shape[1]);
    if (!op.getTransposed())
      shape = countWindows(shape, spatialBegin, windows);
    shape[1] =
        op.getTransposed() ? weights.shape[1] * groups : weights.shape[0];
    for (size_t axis = spatialBegin; op.getTransposed() && axis < shape.size();
         ++axis) {
      const WindowAxis &window = windows[axis - spatialBegin];
      shape[axis] = (shape[axis] - 1) * window.stride + window.leastExtent();
      if (source.shape[axis] < 1 || shape[axis] < 1)
        fail("expected elements on axis ", axis,
             " of the source and the result, got ", source.shape[axis], " and ",
             shape[axis]);
    }
  }

  /// Visits the positions of both factors of each term of the sum at `index`.
  /// The source has none where it is padding.
  void
  forEach(const Index &index,
          llvm::function_ref<void(std::optional<int64_t>, int64_t)> visit) {
    int64_t inputs = source.shape[1] / op.getGroups();
    int64_t outputs = shape[1] / op.getGroups();
    int64_t firstInput = index[1] / outputs * inputs;
    int64_t pixels =
        elementCount({source.shape.begin() + spatialBegin, source.shape.end()});
    Shape sizes = sizesOf(windows);
    int64_t taps = elementCount(sizes);
    Index first = index;
    first[1] = firstInput;
    forEachIndex(sizes, [&](const Index &tap) {
      // A tap that falls between two elements is no term, not even a zero.
      for (auto [axis, window] : llvm::enumerate(windows))
        if (op.getTransposed() && (index[spatialBegin + axis] + window.low -
                                   tap[axis] * window.dilation) %
                                          window.stride !=
                                      0)
          return;
      auto tapped =
          findTapped(first, tap, windows, source.shape, op.getTransposed());
      int64_t begin = tapped ? positionOf(*tapped, source.shape) : 0;
      for (int64_t input = 0; input < inputs; ++input) {
        int64_t filter = op.getTransposed() ? (firstInput + input) * outputs +
                                                  index[1] % outputs
                                            : index[1] * inputs + input;
        visit(tapped ? std::optional(begin + input * pixels) : std::nullopt,
              filter * taps + positionOf(tap, sizes));
      }
    });
  }

  /// The element of `parameter` for the sum at `index`; `absent` without one.
  Element parameterAt(mlir::Value parameter, const Index &index, int absent) {
    Shape channels = {shape[1]};
    const Array *array = frame.broadcastTo(parameter, channels);
    return array ? alignedAt(*array, {index[1]}, channels)
                 : Element::wrap(ElementType::S32, absent);
  }

  /// Visits both factors of each term as floats, with their error bounds.
  void
  forEachFloat(const Index &index,
               llvm::function_ref<void(float, float, float, float)> visit) {
    float sourceZero = parameterAt(op.getSourceZeroPoint(), index, 0).f32();
    float weightsZero = parameterAt(op.getWeightsZeroPoint(), index, 0).f32();
    float sourceScale = parameterAt(op.getSourceScale(), index, 1).f32();
    float weightsScale = parameterAt(op.getWeightsScale(), index, 1).f32();
    forEach(index, [&](std::optional<int64_t> x, int64_t w) {
      visit(x ? (load(source, *x).f32() - sourceZero) * sourceScale : 0,
            (load(weights, w).f32() - weightsZero) * weightsScale,
            x ? source.errorBoundAt(*x) * std::abs(sourceScale) : 0,
            weights.errorBoundAt(w) * std::abs(weightsScale));
    });
  }

  /// The sum at `index`, before the bias and the last conversion.
  Element sumAt(const Index &index) {
    if (isFloat(source.type) || isFloat(weights.type)) {
      double sum = 0;
      forEachFloat(
          index, [&](float x, float w, float, float) { sum += double{x} * w; });
      return Element::round(ElementType::F32, sum);
    }
    Integer sourceZero =
        parameterAt(op.getSourceZeroPoint(), index, 0).integer();
    Integer weightsZero =
        parameterAt(op.getWeightsZeroPoint(), index, 0).integer();
    uint64_t bits = 0;
    forEach(index, [&](std::optional<int64_t> x, int64_t w) {
      if (x)
        bits += static_cast<uint64_t>(load(source, *x).integer() - sourceZero) *
                static_cast<uint64_t>(load(weights, w).integer() - weightsZero);
    });
    ElementType result = elementTypeOf(op);
    Element sum = Element::wrap(
        bitWidth(result) == 64 ? ElementType::S64 : ElementType::S32, bits);
    if (!op.getSourceScale() && !op.getWeightsScale() && !isFloat(result))
      return sum;
    return Element::round(
        ElementType::F32,
        sum.f32() * parameterAt(op.getSourceScale(), index, 1).f32() *
            parameterAt(op.getWeightsScale(), index, 1).f32());
  }

  const Shape &resultShape() const { return shape; }

private:
  ConvolutionOp op;
  const Frame &frame;
  const Array &source;
  const Array &weights;
  WindowAxes windows;
  Shape shape;
};

} // namespace

Array evaluate(ConvolutionOp op, const Frame &frame) {
  ConvolutionTerms terms(op, frame);
  ElementType type = elementTypeOf(op);
  return generate(type, terms.resultShape(), [&](const Index &index) {
    Element sum = terms.sumAt(index);
    if (op.getBias())
      sum = addBias(sum, terms.parameterAt(op.getBias(), index, 0));
    return sum.convert(type);
  });
}

Array boundSumErrors(ConvolutionOp op, const Frame &frame, float tolerance) {
  ConvolutionTerms terms(op, frame);
  auto uncertain = [&](float factor, float error) {
    return UncertainTerm{std::abs(factor),
                         error + std::abs(factor) * tolerance / 2};
  };
  return generate(ElementType::F32, terms.resultShape(),
                  [&](const Index &index) {
                    double squares = 0;
                    terms.forEachFloat(index, [&](float x, float w,
                                                  float xError, float wError) {
                      squares += uncertain(x, xError) * uncertain(w, wError);
                    });
                    return Element::round(ElementType::F32, std::sqrt(squares));
                  });
}

} // namespace postfuse::reference
