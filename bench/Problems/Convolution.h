#ifndef POSTFUSE_BENCH_PROBLEMS_CONVOLUTION_H
#define POSTFUSE_BENCH_PROBLEMS_CONVOLUTION_H

#include "Problems/Layer.h"

namespace postfuse::bench {

/// The extents of a convolution of one image. Its window, stride and padding
/// are the same on each spatial axis.
struct Geometry {
  /// It keeps the image's size at a stride of 1.
  int64_t padding() const { return window / 2; }

  int64_t inputs;
  Extents image;
  int64_t outputs;
  int64_t window = 1;
  int64_t stride = 1;
  int64_t groups = 1;
};

/// A convolution with constant weights, a bias and a chain of post-ops. The
/// source, the output and the chain's operands have their channels last.
struct Convolution {
  /// Random data, scaled so that outputs neither vanish nor all saturate.
  static Convolution random(const Precision &precision,
                            const Geometry &geometry,
                            std::span<const PostOp::Kind> steps);

  /// The multiplications and additions, those with padding included.
  double operations() const {
    return 2.0 * output.count() * weights.count() / geometry.outputs;
  }

  Graph graph() const;
  Expectation expectation() const;

  Geometry geometry;
  /// [1, C, image...]
  Tensor source;
  /// [O, C / groups, window...]
  Tensor weights;
  /// [O]
  Tensor bias;
  /// [1, O, ...]
  Tensor output;
  /// Of the weights: [O].
  std::optional<Tensor> scales;
  Chain chain;
};

} // namespace postfuse::bench

#endif // POSTFUSE_BENCH_PROBLEMS_CONVOLUTION_H
