#include "Problems/Chain.h"

#include <algorithm>
#include <cmath>
#include <numbers>

namespace postfuse::bench {
namespace {

using Kind = PostOp::Kind;

/// A float as MLIR reads it.
std::string literal(float value) { return std::to_string(value); }

void writeStep(GraphWriter &writer, const PostOp &op) {
  GraphWriter::Value x = writer.current();
  auto eltwise = [&](std::string_view algorithm, const std::string &numbers) {
    writer.add(x.type, "eltwise ", algorithm, " ", x.name, numbers, " : ",
               x.type);
  };
  auto binary = [&](std::string_view kind) {
    GraphWriter::Value y = writer.argument(*op.operand);
    writer.add(x.type, "binary ", kind, " ", x.name, ", ", y.name, " : ",
               x.type, ", ", y.type, " -> ", x.type);
  };
  std::string coefficients =
      " alpha " + literal(op.alpha) + " beta " + literal(op.beta);
  switch (op.kind) {
  case Kind::Relu:
    return eltwise("relu", "");
  case Kind::Gelu:
    return eltwise("gelu_erf", "");
  case Kind::HardSwish:
    return eltwise("hardswish", " alpha 0.166666672 beta 0.5");
  case Kind::Clip:
    return eltwise("clip", coefficients);
  case Kind::Linear:
    return eltwise("linear", coefficients);
  case Kind::Add:
    return binary("add");
  case Kind::Multiply:
    return binary("mul");
  case Kind::Prelu:
    return binary("prelu");
  case Kind::Sum: {
    GraphWriter::Value old = writer.argument(*op.operand);
    return writer.add(x.type, "sum ", x.name, ", ", old.name, " scale ",
                      literal(op.alpha), " : ", x.type, ", ", old.type);
  }
  case Kind::Select: {
    GraphWriter::Value condition = writer.argument(*op.condition);
    GraphWriter::Value y = writer.argument(*op.operand);
    return writer.add(x.type, "select ", condition.name, ", ", x.name, ", ",
                      y.name, " : ", condition.type, ", ", x.type, ", ", y.type,
                      " -> ", x.type);
  }
  }
}

double apply(const PostOp &op, double x, const Extents &index) {
  double y = op.operand ? op.operand->at(index) : 0;
  switch (op.kind) {
  case Kind::Relu:
    return std::max(x, 0.0);
  case Kind::Gelu:
    return x / 2 * (1 + std::erf(x / std::numbers::sqrt2));
  case Kind::HardSwish:
    return x * std::clamp(x / 6 + 0.5, 0.0, 1.0);
  case Kind::Clip:
    return std::clamp<double>(x, op.alpha, op.beta);
  case Kind::Linear:
    return op.alpha * x + op.beta;
  case Kind::Add:
    return x + y;
  case Kind::Multiply:
    return x * y;
  case Kind::Prelu:
    return x >= 0 ? x : x * y;
  case Kind::Sum:
    return x + op.alpha * y;
  case Kind::Select:
    return op.condition->at(index) != 0 ? x : y;
  }
  __builtin_unreachable();
}

} // namespace

void write(GraphWriter &writer, const Chain &chain) {
  for (const PostOp &op : chain)
    writeStep(writer, op);
}

Expectation expectChain(const Tensor &output, const Chain &chain,
                        const std::function<ExactSum(const Extents &)> &sumAt) {
  constexpr int64_t sampleLimit = 256;
  // Of the terms' magnitudes: room for f32 sums in any order, and for either
  // side's approximation of an activation.
  constexpr double relativeSlack = 1e-5;

  std::optional<Tensor> initial;
  for (const PostOp &op : chain)
    if (op.kind == Kind::Sum)
      initial = op.operand;
  Expectation expected(output, initial);
  for (int64_t position : samplePositions(output.count(), sampleLimit)) {
    Extents index = output.indexOf(position);
    auto [value, magnitude] = sumAt(index);
    for (const PostOp &op : chain)
      value = apply(op, value, index);
    expected.add(output.type, output.offsetOf(index), value,
                 relativeSlack * magnitude);
  }
  return expected;
}

} // namespace postfuse::bench
