#ifndef POSTFUSE_BENCH_PROBLEMS_LAYER_H
#define POSTFUSE_BENCH_PROBLEMS_LAYER_H

#include "Problems/Chain.h"

namespace postfuse::bench {

/// The element types of a layer.
struct Precision {
  /// The size of float weights, or the scale of integers, with which sums of
  /// `depth` random products neither vanish nor all saturate.
  float weightScale(int64_t depth) const;

  std::string_view name;
  ElementType source, weights, output;
};

inline constexpr Precision f32Precision = {"f32", ElementType::F32,
                                           ElementType::F32, ElementType::F32};
inline constexpr Precision bf16Precision = {
    "bf16", ElementType::BF16, ElementType::BF16, ElementType::BF16};
/// With a scale per column.
inline constexpr Precision int8Precision = {"u8s8", ElementType::U8,
                                            ElementType::S8, ElementType::S8};
/// With a scale per column and per 128 of K.
inline constexpr Precision int4Precision = {"s4", ElementType::F32,
                                            ElementType::S4, ElementType::F32};

/// An inner product with constant weights, a bias and a chain of post-ops.
struct Layer {
  /// Random data, scaled so that outputs neither vanish nor all saturate.
  /// `extents` are those of the rows, then K, then N.
  static Layer random(const Precision &precision, const Extents &extents,
                      PostOp::Kind activation);

  int64_t depth() const { return weights.shape[0]; }
  int64_t columns() const { return weights.shape[1]; }
  /// The multiplications and additions of the product.
  double operations() const { return 2.0 * output.count() * depth(); }

  Graph graph() const;
  Expectation expectation() const;

  /// [rows..., K]
  Tensor source;
  /// [K, N]
  Tensor weights;
  /// [N]
  Tensor bias;
  /// [rows..., N]
  Tensor output;
  /// Of the weights: [N], or [groups of K, N].
  std::optional<Tensor> scales;
  /// Of the weights: [N].
  std::optional<Tensor> zeroPoints;
  Chain chain;
};

} // namespace postfuse::bench

#endif // POSTFUSE_BENCH_PROBLEMS_LAYER_H
