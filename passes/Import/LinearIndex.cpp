#include "Import/LinearIndex.h"

using namespace mlir;

namespace postfuse::importer {
namespace {

/// Numbers below this wrap in no type that is followed, and neither do the sums
/// of their products here.
constexpr int64_t limit = int64_t{1} << 29;
/// How many ops deep an index is followed.
constexpr int deepest = 32;

/// A value at the middle of the tensor, and its change along each axis.
struct Line {
  int64_t middle = 0;
  Integers steps;

  bool isConstant() const { return llvm::count(steps, 0) == std::ssize(steps); }

  /// `*this + factor * other`
  Line plus(const Line &other, int64_t factor) const {
    Line sum = {middle + factor * other.middle, steps};
    for (auto [step, added] : llvm::zip_equal(sum.steps, other.steps))
      step += factor * added;
    return sum;
  }
};

/// Follows the ops of an index within a box around its middle. Where one makes
/// a choice, the box shrinks to the positions that choose as the middle does.
class PieceFinder {
public:
  explicit PieceFinder(ArrayRef<int64_t> shape) {
    for (int64_t extent : shape) {
      middle.push_back(extent / 2);
      before.push_back(extent / 2);
      after.push_back(extent - 1 - extent / 2);
    }
  }

  std::optional<LinearPiece> find(Value index) {
    std::optional<Line> line = follow(index, 0);
    if (!line)
      return std::nullopt;
    LinearPiece piece{.steps = line->steps, .first = line->middle};
    std::tie(piece.least, piece.most) = rangeOf(*line);
    for (size_t axis : llvm::seq(middle.size())) {
      piece.offsets.push_back(middle[axis] - before[axis]);
      piece.sizes.push_back(before[axis] + 1 + after[axis]);
      piece.first -= before[axis] * line->steps[axis];
    }
    return piece;
  }

private:
  Line constant(int64_t number) const {
    return {number, Integers(middle.size(), 0)};
  }

  std::pair<int64_t, int64_t> rangeOf(const Line &line) const {
    int64_t least = line.middle;
    int64_t most = line.middle;
    for (auto [step, back, ahead] :
         llvm::zip_equal(line.steps, before, after)) {
      least += std::min(-back * step, ahead * step);
      most += std::max(-back * step, ahead * step);
    }
    return {least, most};
  }

  /// Whether `left <= right`, if a box holds the positions where that is as in
  /// the middle.
  std::optional<bool> isAtMost(const Line &left, const Line &right) {
    Line slack = right.plus(left, -1);
    bool holds = slack.middle >= 0;
    if (!holds)
      slack = constant(-1).plus(slack, -1);
    if (rangeOf(slack).first >= 0)
      return holds;
    if (llvm::count(slack.steps, 0) + 1 != std::ssize(slack.steps))
      return std::nullopt;
    for (auto [step, back, ahead] : llvm::zip_equal(slack.steps, before, after))
      if (step != 0)
        (step > 0 ? back : ahead) = slack.middle / std::abs(step);
    return holds;
  }

  static std::optional<Line> choose(std::optional<bool> condition,
                                    const Line &onTrue, const Line &onFalse) {
    if (!condition)
      return std::nullopt;
    return *condition ? onTrue : onFalse;
  }

  std::optional<Line> combine(BinaryKind kind, const Line &left,
                              const Line &right) {
    using enum BinaryKind;
    switch (kind) {
    case Add:
    case Sub:
      return left.plus(right, kind == Add ? 1 : -1);
    case Mul:
      if (left.isConstant())
        return constant(0).plus(right, left.middle);
      if (right.isConstant())
        return constant(0).plus(left, right.middle);
      return std::nullopt;
    case Min:
      return choose(isAtMost(left, right), left, right);
    case Max:
      return choose(isAtMost(right, left), left, right);
    case Le:
    case Gt:
      return choose(isAtMost(left, right), constant(kind == Le),
                    constant(kind == Gt));
    case Ge:
    case Lt:
      return choose(isAtMost(right, left), constant(kind == Ge),
                    constant(kind == Lt));
    default:
      return std::nullopt;
    }
  }

  std::optional<Line> compute(Value tensor, int depth) {
    if (std::optional<APInt> number = findInteger(tensor))
      return constant(number->getBitWidth() == 1 ? number->isOne()
                                                 : number->getSExtValue());
    Operation *op = tensor.getDefiningOp();
    if (auto iota = dyn_cast_if_present<graph::IotaOp>(op)) {
      size_t axis = iota.getAxis() + middle.size() - rankOf(iota);
      if (iota.getType().getDimSize(iota.getAxis()) == 1)
        return constant(0);
      Line line = constant(middle[axis]);
      line.steps[axis] = 1;
      return line;
    }
    if (!isa_and_present<graph::BinaryOp, graph::CastOp, graph::EltwiseOp,
                         graph::SelectOp>(op))
      return std::nullopt;
    SmallVector<Line, 3> in;
    for (Value operand : op->getOperands()) {
      std::optional<Line> line = follow(operand, depth + 1);
      if (!line)
        return std::nullopt;
      in.push_back(*line);
    }
    if (auto binary = dyn_cast<graph::BinaryOp>(op))
      return combine(binary.getKind(), in[0], in[1]);
    if (isa<graph::SelectOp>(op))
      return in[in[0].middle ? 1 : 2];
    if (isa<graph::CastOp>(op))
      return in[0];
    if (cast<graph::EltwiseOp>(op).getAlgorithm() != Algorithm::Abs)
      return std::nullopt;
    return choose(isAtMost(constant(0), in[0]), in[0],
                  constant(0).plus(in[0], -1));
  }

  /// Whether the type of `tensor` holds all of `line`.
  bool fits(const Line &line, Value tensor) const {
    if (widthOf(tensor) == 1)
      return line.isConstant() && (line.middle == 0 || line.middle == 1);
    auto isSmall = [](int64_t value) {
      return -limit < value && value < limit;
    };
    if (!isSmall(line.middle) || !llvm::all_of(line.steps, isSmall))
      return false;
    auto [least, most] = rangeOf(line);
    return isSmall(least) && isSmall(most);
  }

  std::optional<Line> follow(Value tensor, int depth) {
    if (auto found = known.find(tensor); found != known.end())
      return found->second;
    Type element = getElementTypeOrSelf(tensor);
    std::optional<Line> line;
    if (depth < deepest && element.isSignlessInteger() &&
        (widthOf(tensor) == 1 || widthOf(tensor) >= 32) &&
        tensorTypeOf(tensor).hasStaticShape())
      line = compute(tensor, depth);
    if (line && !fits(*line, tensor))
      line.reset();
    return known[tensor] = line;
  }

  Integers middle;
  /// How far the box reaches from the middle.
  Integers before;
  Integers after;
  DenseMap<Value, std::optional<Line>> known;
};

} // namespace

std::optional<LinearPiece> findLinearPiece(Value index) {
  ArrayRef<int64_t> shape = tensorTypeOf(index).getShape();
  if (llvm::any_of(
          shape, [](int64_t extent) { return extent <= 0 || extent >= limit; }))
    return std::nullopt;
  return PieceFinder(shape).find(index);
}

} // namespace postfuse::importer
