// oneDNN carries one f32 value through a straight list of post-ops, and rounds
// and saturates it only at the end. So where a chain holds integers, their
// rounding and saturation become entries, and wrapping must be ruled out.

#include "OneDnn/ExportPostOps.h"

#include "Analysis/Matchers.h"
#include "Core/Support/Error.h"
#include "Graph/Constraints.h"
#include "Graph/Functions.h"
#include "OneDnn/Problem.h"
#include "OneDnn/Text.h"

#include "llvm/ADT/TypeSwitch.h"

#include <bit>
#include <cmath>

using namespace mlir;
using namespace postfuse::graph;

namespace postfuse::onednn {
namespace {

template <typename... Parts>
[[noreturn]] void refuse(Operation *op, const Parts &...reason) {
  fail("oneDNN cannot express ", describeOp(op), ": ", reason...);
}

/// Integers of this many bits or more are beyond what `f32` holds.
constexpr int floatPrecision = std::numeric_limits<float>::digits;

bool isNarrowInteger(Value tensor) {
  return !holdsFloats(tensor) &&
         bitWidth(elementTypeOf(tensor)) < floatPrecision;
}

/// What oneDNN would be given for `operand`: it converts and broadcasts.
Value stripConversions(Value operand) {
  while (true) {
    Value converted = findConverted(operand);
    if (auto broadcast = operand.getDefiningOp<BroadcastOp>())
      operand = broadcast.getInput();
    else if (converted &&
             (findWidened(operand) || scalarTypeOf(operand).isF32()))
      operand = converted;
    else
      return operand;
  }
}

/// The value that the post-ops of `chain` start from.
Value findInput(ChainOp chain) {
  Block *body = chain.getBody();
  for (InnerProductOp product : body->getOps<InnerProductOp>())
    return product;
  // The longest way back from the result is the chain; the others are operands.
  DenseMap<Value, std::pair<size_t, Value>> longest;
  for (Operation &op : body->without_terminator()) {
    std::pair<size_t, Value> best;
    for (Value operand : op.getOperands().drop_front(isa<SelectOp>(op))) {
      auto way = longest.lookup_or(operand, std::pair(size_t{1}, operand));
      bool isWhole = isa<RankedTensorType>(operand.getType()) &&
                     shapeOf(operand) == shapeOf(op.getResult(0));
      if (!best.second || (isWhole && way.first > best.first))
        best = {isWhole ? way.first : 0, way.second};
    }
    bool onlyConverts = stripConversions(op.getResult(0)) != op.getResult(0);
    for (Value result : op.getResults())
      longest[result] = {best.first + !onlyConverts, best.second};
  }
  Value result = body->getTerminator()->getOperand(0);
  return longest.lookup_or(result, std::pair(size_t{0}, result)).second;
}

/// The kind that gives the same with its operands swapped, if there is one.
std::optional<BinaryKind> findMirror(BinaryKind kind) {
  using enum BinaryKind;
  for (auto [one, other] : {std::pair(Lt, Gt), std::pair(Le, Ge)})
    if (kind == one || kind == other)
      return kind == one ? other : one;
  if (llvm::is_contained({Add, Mul, Min, Max, Eq, Ne}, kind))
    return kind;
  return std::nullopt;
}

class Exporter {
public:
  Exporter(ChainOp chain, RangeAnalysis &ranges)
      : chain(chain), ranges(ranges) {}

  PostOpList run() {
    if (chain.getNumResults() != 1)
      fail("oneDNN cannot express a chain with ", chain.getNumResults(),
           " results: a primitive has one destination");
    for (IotaOp iota : chain.getBody()->getOps<IotaOp>())
      refuse(iota, "no post-op knows an element's index");
    list.input = running = findInput(chain);
    while (!isa<YieldOp>(op = findUser())) {
      noteRunningType();
      exportOp();
      if (!llvm::equal(shapeOf(running), shapeOf(op->getResult(0))))
        refuse(op, "a post-op cannot broadcast the running value");
      running = op->getResult(0);
    }
    if (!findTypeName(elementTypeOf(running)))
      fail("oneDNN cannot express a result of type ",
           nameOf(elementTypeOf(running)));
    // The store rounds and saturates.
    if (holdsFloats(running))
      flushRounding();
    else if (!list.entries.empty() &&
             list.entries.back().text == clipTo(scalarTypeOf(running)))
      list.entries.pop_back();
    if (list.entries.size() > postOpLimit)
      fail("oneDNN cannot express ", list.entries.size(),
           " post-ops: it takes at most ", postOpLimit);
    return std::move(list);
  }

private:
  Operation *findUser() const {
    auto users =
        llvm::filter_to_vector(running.getUsers(), [&](Operation *user) {
          return user->getParentOp() == chain;
        });
    if (users.size() > 1)
      refuse(users.front(), "it reads a value that is used ", users.size(),
             " times, and post-ops are a straight list");
    return users.front();
  }

  /// Notes what is lost because oneDNN holds the input of `op` in `f32`.
  void noteRunningType() {
    if (!holdsFloats(running)) {
      noteIntegers(running);
    } else if (!scalarTypeOf(running).isF32() &&
               running.getParentBlock() == chain.getBody()) {
      list.caveats.insert("oneDNN does not round to " +
                          std::string(nameOf(elementTypeOf(running))) +
                          " between post-ops");
    }
  }

  void noteIntegers(Value tensor) {
    if (!holdsFloats(tensor) && !holdsFloats(op->getResult(0)) &&
        !Interval::within(powerOfTwo(floatPrecision))
             .contains(ranges.of(tensor)))
      list.caveats.insert("oneDNN holds integers in f32, which is exact only "
                          "while they stay within 2^24");
  }

  void exportOp() {
    TypeSwitch<Operation *>(op)
        .Case<EltwiseOp, BinaryOp, SelectOp, SumOp, ReorderOp, CastOp, ShiftOp>(
            [&](auto known) { exportOp(known); })
        .Case([&](FixedPointMultiplyOp) {
          refuse(op, "its product has 64 bits, and f32 holds 24");
        })
        .Case<PadOp, ViewOpInterface>(
            [&](auto) { refuse(op, "no post-op moves elements"); })
        .Default([&](auto) { refuse(op, "it has no such post-op"); });
  }

  // Entries.

  void flushRounding() {
    if (std::exchange(owesRounding, false))
      list.entries.push_back({"round"});
  }

  void append(std::string text, Value operand = {}) {
    flushRounding();
    list.entries.push_back({std::move(text), operand});
  }

  /// Rounding and a clamp to integers commute, so this leaves a rounding owed.
  void appendClamp(std::string text) {
    list.entries.push_back({std::move(text)});
  }

  static std::string spell(StringRef algorithm, float alpha, float beta = 0) {
    int count = coefficientCount(*symbolizeAlgorithm(algorithm));
    std::string text = algorithm.str();
    if (count > 1 || alpha != 0)
      text += ':' + formatFloat(alpha);
    return count > 1 ? text + ':' + formatFloat(beta) : text;
  }

  static std::string clipTo(Type integer) {
    Interval range = Interval::of(integer);
    std::string text;
    llvm::raw_string_ostream(text) << "clip:" << range.low << ':' << range.high;
    return text;
  }

  /// The type and the mask of a tensor that broadcasts to the running value.
  std::pair<std::string, std::string> describeOperand(Value operand) {
    if (Operation *source = operand.getDefiningOp();
        source && source->getParentOp() == chain &&
        !isa<ReshapeOp, BitcastOp>(source))
      refuse(source, "it computes an operand of ", describeOp(op),
             ", and post-ops are a straight list");
    ElementType element = elementTypeOf(operand);
    std::optional<std::string_view> type =
        findTypeName(element == ElementType::Bool ? ElementType::U8 : element);
    if (!type)
      refuse(op, "it has no type ", nameOf(element));
    noteIntegers(operand);
    ArrayRef<int64_t> whole = shapeOf(running);
    Mask mask = 0;
    for (auto [axis, extent] :
         llvm::enumerate(alignedShapeOf(operand, whole.size()))) {
      if (extent != 1 && !mayBeEqual(extent, whole[axis]))
        refuse(op, "the operand of a post-op has no groups");
      mask |= Mask{extent != 1} << axis;
    }
    return {std::string(*type), std::to_string(mask)};
  }

  /// Applies `kind` to the running value and `operand`, unless that is null.
  void appendBinary(BinaryKind kind, Value operand) {
    if (!operand)
      return;
    operand = stripConversions(operand);
    std::optional<double> number = findNumber(operand);
    if (number && static_cast<float>(*number) == *number &&
        appendWithNumber(kind, *number))
      return;
    auto [type, mask] = describeOperand(operand);
    if (kind != BinaryKind::Prelu)
      return append(stringifyEnum(kind).str() + ':' + type + ':' + mask,
                    operand);
    if (type != "f32")
      refuse(op, "the weights of a prelu are f32, and these are ", type);
    requirePreluLayout(operand, std::stoi(mask));
    append("prelu:" + mask, operand);
  }

  /// A prelu has no field for the layout of its weights: oneDNN fixes it.
  void requirePreluLayout(Value weights, Mask mask) {
    std::string tag = preluWeightsTag(mask, shapeOf(running).size());
    size_t rank = shapeOf(weights).size();
    Layout layout = layoutOf(tensorTypeOf(weights));
    if (tag.empty() ? !layout.isRowMajor() && std::popcount(mask) > 1
                    : rank != tag.size() || layout != Layout::parse(tag, rank))
      refuse(
          op, "it reads the weights of a prelu ",
          tag.empty()
              ? "in row-major order"
              : "with channels last, so they need the layout #postfuse.tag<\"" +
                    tag + "\">");
  }

  /// Whether an eltwise can stand for a binary with one `number`.
  bool appendWithNumber(BinaryKind kind, float number) {
    constexpr float infinity = std::numeric_limits<float>::infinity();
    if (kind == BinaryKind::Add || kind == BinaryKind::Sub) {
      append(spell("linear", 1, kind == BinaryKind::Add ? number : -number));
    } else if (kind == BinaryKind::Mul) {
      append(spell("linear", number, -0.0F));
    } else if (kind == BinaryKind::Max || kind == BinaryKind::Min) {
      if (number != std::floor(number))
        flushRounding();
      appendClamp(kind == BinaryKind::Max ? spell("clip", number, infinity)
                                          : spell("clip", -infinity, number));
    } else {
      return false;
    }
    return true;
  }

  // Integers.

  /// After a step in `f32` whose result is an integer.
  void roundAndSaturate(bool hasFraction) {
    Value result = op->getResult(0);
    owesRounding |= hasFraction;
    if (isNarrowInteger(result))
      appendClamp(clipTo(scalarTypeOf(result)));
  }

  /// Refuses `op` if its result would lie in `exact`, but may wrap instead. An
  /// integer too wide for `f32` has its caveat long before it wraps.
  void requireNoWrapping(function_ref<Interval()> exact) {
    Value result = op->getResult(0);
    if (isNarrowInteger(result) &&
        !Interval::of(scalarTypeOf(result)).contains(exact()))
      refuse(op, "its value lies in ", exact().str(), " and wraps to ",
             nameOf(elementTypeOf(result)), ", where oneDNN saturates");
  }

  // Ops.

  void exportOp(EltwiseOp eltwise) {
    using enum Algorithm;
    Algorithm algorithm = eltwise.getAlgorithm();
    float alpha = eltwise.getAlpha().convertToFloat();
    float beta = eltwise.getBeta().convertToFloat();
    if (algorithm == Relu && alpha == 0)
      return appendClamp("relu");
    if (algorithm == Negate)
      append(spell("linear", -1, -0.0F));
    else if (algorithm == Reciprocal || algorithm == Rsqrt)
      append(spell("pow", 1, algorithm == Rsqrt ? -0.5F : -1));
    else if (isEltwiseAlgorithm(stringifyEnum(algorithm)))
      append(spell(stringifyEnum(algorithm), alpha, beta));
    else
      refuse(op, "it has no such algorithm");

    if (holdsFloats(running))
      return;
    if (!llvm::is_contained({Abs, Negate, Square}, algorithm)) {
      bool keepsIntegers =
          llvm::is_contained({Linear, Clip, ClipV2}, algorithm) &&
          alpha == std::floor(alpha) && beta == std::floor(beta);
      return roundAndSaturate(!keepsIntegers);
    }
    requireNoWrapping([&] {
      Interval input = ranges.of(running);
      if (algorithm == Negate)
        return -input;
      Integer largest = std::max(input.high, -input.low);
      return Interval{Integer(0),
                      algorithm == Abs ? largest : largest * largest};
    });
  }

  void exportOp(BinaryOp binary) {
    using enum BinaryKind;
    BinaryKind kind = binary.getKind();
    if (kind != Prelu && !isBinaryAlgorithm(stringifyEnum(kind)))
      refuse(op, "it has no such algorithm");
    if (kind == Div && !holdsFloats(running))
      refuse(op, "it cannot round a quotient toward zero");
    if (llvm::is_contained({Add, Sub, Mul, Prelu}, kind))
      requireNoWrapping([&] {
        Interval left = ranges.of(binary.getLhs());
        Interval right = ranges.of(binary.getRhs());
        return kind == Add ? left + right
                           : (kind == Sub ? left - right : left * right);
      });

    if (binary.getLhs() == running)
      return appendBinary(kind, binary.getRhs());
    // c - x is -x + c, to the bit.
    if (kind == Sub)
      append(spell("linear", -1, -0.0F));
    std::optional<BinaryKind> mirror = findMirror(kind == Sub ? Add : kind);
    if (!mirror)
      refuse(op, "the running value of a post-op is always its left operand");
    appendBinary(*mirror, binary.getLhs());
  }

  void exportOp(SelectOp select) {
    if (select.getOnTrue() != running)
      refuse(op, "it keeps the running value where a condition from memory "
                 "holds, and only there");
    Value operand = stripConversions(select.getOnFalse());
    Value condition = stripConversions(select.getCondition());
    // The condition is a byte that is not zero.
    if (auto test = condition.getDefiningOp<ReorderOp>();
        test && !test.hasParameters() &&
        scalarTypeOf(test.getInput()).isInteger(8))
      condition = test.getInput();
    auto [type, mask] = describeOperand(operand);
    append("select:" + type + '.' + mask + ':' +
               describeOperand(condition).second,
           operand);
  }

  /// Why the destination cannot hold `previous` before the call, if it cannot.
  std::optional<StringRef> findWhyNotDestination(Value previous) const {
    Value result = chain->getResult(0);
    if (bitWidth(elementTypeOf(previous)) != bitWidth(elementTypeOf(result)))
      return "elements of another size";
    if (shapeOf(previous) != shapeOf(result))
      return "a tensor of another shape";
    Layout read = layoutOf(tensorTypeOf(previous));
    Layout written = layoutOf(tensorTypeOf(result));
    if (read != written && !(read.isRowMajor() && written.isRowMajor()))
      return "a tensor in another layout";
    if (destinationHolds && destinationHolds != previous)
      return "another tensor than the sum before it";
    return std::nullopt;
  }

  void appendSum(Value previous, float scale, int32_t zeroPoint) {
    auto [type, mask] = describeOperand(previous);
    ElementType destination = elementTypeOf(chain.getResult(0));
    ElementType element = elementTypeOf(previous);
    std::optional<StringRef> obstacle = findWhyNotDestination(previous);
    if (!obstacle) {
      destinationHolds = previous;
      std::string text = "sum:" + formatFloat(scale);
      if (zeroPoint != 0 || element != destination)
        text += ':' + std::to_string(zeroPoint);
      return append(element == destination ? text : text + ':' + type,
                    previous);
    }
    if (scale != 1 || zeroPoint != 0)
      refuse(op, "a sum reads the destination, and this one reads ",
             obstacle->str());
    append("add:" + type + ':' + mask, previous);
  }

  void exportOp(SumOp sum) {
    if (sum.getInput() != running)
      refuse(op, "a sum adds the destination to the running value");
    auto zeroPoint = static_cast<int32_t>(sum.getZeroPoint());
    requireNoWrapping([&] {
      return ranges.of(running) + ranges.of(sum.getPrevious()) -
             Interval::exactly(Integer(zeroPoint));
    });
    appendSum(sum.getPrevious(), sum.getScale().convertToFloat(), zeroPoint);
  }

  void exportOp(ReorderOp reorder) {
    if (reorder.getInput() != running)
      refuse(op, "the running value is one of its parameters");
    if (reorder.getSaturate() && holdsFloats(reorder))
      refuse(op, "its conversions to a float type do not saturate");
    appendBinary(BinaryKind::Sub, reorder.getInputZeroPoint());
    appendBinary(BinaryKind::Mul, reorder.getInputScale());
    if (reorder.getPrevious())
      appendSum(reorder.getPrevious(), reorder.getBeta().convertToFloat(), 0);
    appendBinary(BinaryKind::Div, reorder.getOutputScale());
    appendBinary(BinaryKind::Add, reorder.getOutputZeroPoint());

    if (elementTypeOf(reorder) == ElementType::Bool)
      refuse(op, "it has no type bool");
    if (holdsFloats(reorder))
      return;
    if (holdsFloats(running) || reorder.hasParameters())
      roundAndSaturate(/*hasFraction=*/true);
    else if (!Interval::of(scalarTypeOf(reorder)).contains(ranges.of(running)))
      roundAndSaturate(/*hasFraction=*/false);
  }

  void exportOp(CastOp cast) {
    if (holdsFloats(cast))
      return;
    if (holdsFloats(running))
      refuse(op, "it rounds to even, and never toward zero");
    requireNoWrapping([&] { return ranges.of(running); });
  }

  /// The rewrites have made a linear of every shift that has an exact one.
  void exportOp(ShiftOp shift) {
    if (!findShiftAmount(shift))
      refuse(op, "it has no shift, and a linear has one factor for all "
                 "elements");
    refuse(op, "it has no shift, and no linear is exact for all inputs in ",
           ranges.of(shift.getInput()).str(),
           "; --force-shift-to-linear drops the proof");
  }

  ChainOp chain;
  RangeAnalysis &ranges;
  PostOpList list;
  /// The op that is being exported, and the value that it continues.
  Operation *op = nullptr;
  Value running;
  /// What the destination has to hold before the call, for a sum to read.
  Value destinationHolds;
  /// Whether the running value is an integer that oneDNN has yet to round.
  bool owesRounding = false;
};

} // namespace

std::string PostOpList::str() const {
  std::string text;
  for (const Entry &entry : entries)
    (text += text.empty() ? "" : "+") += entry.text;
  return text;
}

PostOpList exportPostOps(ChainOp chain, RangeAnalysis &ranges) {
  return Exporter(chain, ranges).run();
}

std::string describeOp(Operation *op) {
  StringRef kind =
      TypeSwitch<Operation *, StringRef>(op)
          .Case([](EltwiseOp op) { return stringifyEnum(op.getAlgorithm()); })
          .Case<BinaryOp, ShiftOp, ReduceOp>(
              [](auto op) { return stringifyEnum(op.getKind()); })
          .Default(StringRef());
  return (op->getName().stripDialect() + (kind.empty() ? "" : " ") + kind)
      .str();
}

} // namespace postfuse::onednn
