#include "Canonicalize/Polynomial.h"

#include "Analysis/Matchers.h"

#include "llvm/ADT/SetVector.h"

#include <cmath>

using namespace mlir;
using namespace postfuse::graph;

namespace postfuse::canonicalize {
namespace {

/// The argument of GELU's tanh nests deepest: `c * (x + x * x * x * k)` has
/// five levels, and a constant may be written as a square root.
constexpr int deepestFormula = 6;

/// The most that a step inside a formula may scale a term by, up or down. More
/// could underflow or overflow, which the polynomial would not show. GELU's
/// smallest coefficient is 1/28.
constexpr double largestInnerScaling = 256;

using Expansion = std::optional<Polynomial>;

Polynomial constant(double number) {
  return number == 0 ? Polynomial() : Polynomial{{Powers(), number}};
}

std::optional<double> asConstant(const Expansion &polynomial) {
  if (!polynomial || polynomial->size() != 1 || !polynomial->contains({}))
    return std::nullopt;
  return polynomial->begin()->second;
}

Expansion add(Expansion lhs, const Expansion &rhs) {
  if (!lhs || !rhs)
    return std::nullopt;
  for (const auto &term : *rhs)
    if (!lhs->insert(term).second)
      return std::nullopt;
  return lhs;
}

Expansion multiply(const Expansion &lhs, const Expansion &rhs) {
  if (!lhs || !rhs)
    return std::nullopt;
  Polynomial product;
  for (auto [left, leftFactor] : *lhs)
    for (auto [right, rightFactor] : *rhs) {
      Powers powers{left.x + right.x, left.gate + right.gate};
      if (!product.emplace(powers, leftFactor * rightFactor).second)
        return std::nullopt;
    }
  return product;
}

/// Whether further steps may take `term` for the real number that it stands
/// for.
bool isModerate(const Polynomial::value_type &term) {
  double size = std::abs(term.second);
  if (term.first == Powers())
    return std::isfinite(size);
  return size >= 1 / largestInnerScaling && size <= largestInnerScaling;
}

struct Expander {
  Expansion expand(Value value, int depth) const {
    if (value == x)
      return Polynomial{{{.x = 1}, 1}};
    if (value == gate)
      return Polynomial{{{.gate = 1}, 1}};
    if (std::optional<double> number = findNumber(value))
      return constant(*number);
    if (depth == deepestFormula)
      return std::nullopt;
    if (auto op = value.getDefiningOp<BinaryOp>())
      return expandBinary(op, depth + 1);
    if (auto op = value.getDefiningOp<EltwiseOp>())
      return expandEltwise(op, depth + 1);
    return std::nullopt;
  }

  Expansion expandOperand(Value value, int depth) const {
    Expansion operand = expand(value, depth);
    return operand && llvm::all_of(*operand, isModerate) ? operand
                                                         : std::nullopt;
  }

  Expansion expandBinary(BinaryOp op, int depth) const {
    Expansion lhs = expandOperand(op.getLhs(), depth);
    Expansion rhs = lhs ? expandOperand(op.getRhs(), depth) : std::nullopt;
    std::optional<double> number = asConstant(rhs);
    switch (op.getKind()) {
    case BinaryKind::Add:
      return add(lhs, rhs);
    case BinaryKind::Sub:
      return add(lhs, multiply(rhs, constant(-1)));
    case BinaryKind::Mul:
      return multiply(lhs, rhs);
    case BinaryKind::Div:
      return number ? multiply(lhs, constant(1 / *number)) : std::nullopt;
    case BinaryKind::Pow:
      if (number == 3)
        return multiply(multiply(lhs, lhs), lhs);
      return number == 2 ? multiply(lhs, lhs) : std::nullopt;
    default:
      return std::nullopt;
    }
  }

  Expansion expandEltwise(EltwiseOp op, int depth) const {
    Expansion input = expandOperand(op.getInput(), depth);
    std::optional<double> number = asConstant(input);
    switch (op.getAlgorithm()) {
    case Algorithm::Negate:
      return multiply(input, constant(-1));
    case Algorithm::Square:
      return multiply(input, input);
    case Algorithm::Linear:
      return add(multiply(input, constant(op.getAlpha().convertToDouble())),
                 constant(op.getBeta().convertToDouble()));
    case Algorithm::Sqrt:
      return number ? Expansion(constant(std::sqrt(*number))) : std::nullopt;
    case Algorithm::Rsqrt:
      return number ? Expansion(constant(1 / std::sqrt(*number)))
                    : std::nullopt;
    default:
      return std::nullopt;
    }
  }

  Value x;
  Value gate;
};

/// Whether a polynomial can run through `op`.
bool isArithmetic(Operation *op) {
  if (auto binary = dyn_cast_if_present<BinaryOp>(op))
    return llvm::is_contained({BinaryKind::Add, BinaryKind::Sub,
                               BinaryKind::Mul, BinaryKind::Div,
                               BinaryKind::Pow},
                              binary.getKind());
  auto eltwise = dyn_cast_if_present<EltwiseOp>(op);
  return eltwise && llvm::is_contained({Algorithm::Negate, Algorithm::Square,
                                        Algorithm::Linear},
                                       eltwise.getAlgorithm());
}

} // namespace

std::optional<Polynomial> expandPolynomial(Value value, Value x, Value gate) {
  return Expander{x, gate}.expand(value, 0);
}

SmallVector<Value> collectSubexpressions(Value value) {
  llvm::SmallSetVector<Value, 16> values;
  values.insert(value);
  size_t next = 0;
  for (int depth = 0; depth < deepestFormula; ++depth)
    for (size_t end = values.size(); next < end; ++next)
      if (Operation *op = values[next].getDefiningOp(); isArithmetic(op))
        for (Value operand : op->getOperands())
          if (!findSplat(operand))
            values.insert(operand);
  return {values.begin(), values.end()};
}

} // namespace postfuse::canonicalize
