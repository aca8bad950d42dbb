// One oneDNN primitive as plain data: what the readers of logs and of problem
// lists make, and what the import turns into a function.

#ifndef POSTFUSE_ONEDNN_PROBLEM_H
#define POSTFUSE_ONEDNN_PROBLEM_H

#include "Core/Scalar/ElementType.h"

#include <optional>
#include <string>
#include <vector>

namespace postfuse::onednn {

inline constexpr size_t rankLimit = 12;
inline constexpr size_t postOpLimit = 32;
/// Of a descriptor without `mb`.
inline constexpr int64_t defaultBatch = 2;
/// A run-time extent whose value a log does not give.
inline constexpr int64_t unknownExtent = -1;

/// A set of axes, with bit `d` for axis `d`. Bits beyond the rank mean nothing.
using Mask = uint32_t;
inline constexpr Mask allAxes = (1U << rankLimit) - 1;

constexpr bool hasAxis(Mask mask, size_t axis) { return mask >> axis & 1; }

/// A scale, a zero point or an operand, shaped after the tensor it goes with.
struct Parameter {
  ElementType type = ElementType::F32;
  /// The axes along which it varies.
  Mask mask = 0;
  /// The elements that share a value, for the last axes.
  std::vector<int64_t> groups;
  /// A format tag as it was written; empty for row-major.
  std::string tag;

  auto operator<=>(const Parameter &) const = default;
};

struct Tensor {
  ElementType type = ElementType::F32;
  std::vector<int64_t> shape;
  /// The axes whose extents the primitive learns only when it runs.
  Mask runtimeAxes = 0;
  /// In plain letters; empty for row-major, or if there are strides.
  std::string tag;
  std::vector<int64_t> strides;
  std::optional<Parameter> scale;
  std::optional<Parameter> zeroPoint;

  /// Takes strides such as `8x1` if they are all given, and otherwise a tag, an
  /// alias or `any`. A tag with blocks is always taken, and is then dense. The
  /// shape is set. Throws Error.
  void setLayout(std::string_view tagText, std::string_view stridesText = {});

  auto operator<=>(const Tensor &) const = default;
};

struct PostOp {
  enum class Kind : uint8_t { Eltwise, Binary, Select, Prelu, Sum };

  Kind kind = Kind::Eltwise;
  /// Its name without a prefix: `relu`, `add`, `sum`.
  std::string algorithm;
  float alpha = 0;
  float beta = 0;
  /// Of a sum.
  float scale = 1;
  int32_t zeroPoint = 0;
  /// What a sum reads the destination's bits as.
  std::optional<ElementType> sumType;
  /// Of a binary, a select or a prelu.
  Parameter operand;
  /// Of a select.
  Parameter condition = {ElementType::S8, allAxes};

  auto operator<=>(const PostOp &) const = default;
};

/// The sums that a reorder appends to `s8` weights, by the axes that they keep.
struct Compensation {
  std::optional<Mask> rnn;
  std::optional<Mask> s8s8;
  std::optional<Mask> zeroPoint;
  /// A factor on the weights, with which oneDNN avoids saturation.
  float adjustment = 1;

  auto operator<=>(const Compensation &) const = default;
};

/// How a window slides along one spatial axis.
struct Window {
  int64_t size = 1;
  int64_t stride = 1;
  /// The distance between taps, which is 1 more than oneDNN's dilation.
  int64_t dilation = 1;
  /// The padding before and after the axis.
  int64_t low = 0;
  int64_t high = 0;

  auto operator<=>(const Window &) const = default;
};

enum class Pooling : uint8_t { Max, Average, AverageWithPadding };

enum class Primitive : uint8_t {
  Matmul,
  InnerProduct,
  Reorder,
  Shuffle,
  Eltwise,
  Binary,
  Convolution,
  Deconvolution,
  Pooling,
};

struct Problem {
  Primitive primitive = Primitive::Matmul;
  Tensor source;
  /// The weights, or the second source of a binary. Those of a convolution or a
  /// deconvolution are `[O, I, ...]`, or `[G, O / G, I / G, ...]`.
  Tensor second;
  Tensor destination;

  // Of a primitive with weights.
  std::optional<Parameter> bias;
  bool hasConstantWeights = false;
  /// Before version 3, a factor on the sum and the bias.
  std::optional<Parameter> outputScale;

  // Of a convolution, a deconvolution or a pooling.
  std::vector<Window> windows;
  int64_t groups = 1;
  Pooling pooling = Pooling::Max;

  /// Of an eltwise or a binary.
  PostOp operation;
  std::vector<PostOp> postOps;
  Compensation compensation;

  // Of a shuffle.
  int32_t axis = 0;
  int32_t groupSize = 1;
  bool isBackward = false;

  bool isConvolution() const {
    return primitive == Primitive::Convolution ||
           primitive == Primitive::Deconvolution;
  }
  bool hasWeights() const {
    return primitive == Primitive::Matmul ||
           primitive == Primitive::InnerProduct || isConvolution();
  }
  /// The axes of the weights that count output channels, except in a matmul.
  Mask outputAxesOfWeights() const {
    return second.shape.size() > source.shape.size() ? 0b11 : 0b1;
  }

  /// Sets the shapes from a text such as `2x3:3x4`, which is the same in logs
  /// and in lists. Throws Error.
  void setShapes(std::string_view descriptor);
  /// Makes the weights constant if the library chose their layout or if they
  /// are in blocks: either way the user has reordered them ahead of the call.
  void inferConstantWeights(bool isAnyLayout);

  auto operator<=>(const Problem &) const = default;
};

/// The name in a log, such as `inner_product`.
std::string_view nameOf(Primitive primitive);
/// Reads a name from a log or a benchdnn driver's. Throws Error for a primitive
/// that is not imported.
Primitive parsePrimitive(std::string_view name);

/// oneDNN's name for `type`, if it has one.
std::optional<std::string_view> findTypeName(ElementType type);
ElementType parseType(std::string_view name);

/// Whether oneDNN has this eltwise algorithm. The graph dialect has them all.
bool isEltwiseAlgorithm(std::string_view name);
/// The same for a binary algorithm, other than `select`.
bool isBinaryAlgorithm(std::string_view name);

/// oneDNN reads the weights of a prelu with channels last. This is their tag,
/// or empty if that is row-major order for weights that vary as `mask` says.
std::string preluWeightsTag(Mask mask, size_t rank);

/// One line for people, such as `matmul u8:s8:f32 2x3:3x4 bias+relu`.
std::string summarize(const Problem &problem);

} // namespace postfuse::onednn

#endif // POSTFUSE_ONEDNN_PROBLEM_H
