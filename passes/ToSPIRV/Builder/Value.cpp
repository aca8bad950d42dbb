#include "ToSPIRV/Builder/Builder.h"

#include <bit>
#include <functional>

namespace postfuse::shader {
namespace {

/// The operands of a binary operator, brought to one type.
struct Pair {
  Pair(const Value &first, const Operand &second)
      : left(first),
        right(second.value
                  ? *second.value
                  : first.builder->number(first.kind(), second.number)) {
    for (Kind wide : {Kind::Address, Kind::I64}) {
      if (left.kind() == wide || right.kind() == wide) {
        left = resizeSigned(left, wide);
        right = resizeSigned(right, wide);
      }
    }
  }

  bool isFloat() const { return shader::isFloat(left.kind()); }
  bool isBool() const { return left.kind() == Kind::Bool; }

  /// For an operator that commutes.
  Pair &constantLast() {
    if (left.known)
      std::swap(left, right);
    return *this;
  }

  Value apply(std::string_view name) const {
    return left.builder->apply(name, left.type, {left, right});
  }

  /// Computes `function` now if both are known. It wraps.
  template <typename Function>
  Value foldOrApply(std::string_view name, Function function) const {
    if (!left.known || !right.known)
      return apply(name);
    return left.builder->constant(
        left.kind(), function(uint64_t(*left.known), uint64_t(*right.known)));
  }

  template <typename Function>
  Value compare(std::string_view onFloats, std::string_view onIntegers,
                Function function) const {
    Builder &builder = *left.builder;
    if (!isFloat() && left.known && right.known)
      return builder.boolean(function(*left.known, *right.known));
    return builder.apply(isFloat() ? onFloats : onIntegers, Kind::Bool,
                         {left, right});
  }

  Value left;
  Value right;
};

Value shift(std::string_view name, const Value &left, const Operand &right) {
  Pair pair(left, right);
  return pair.right.known == 0 ? pair.left : pair.apply(name);
}

} // namespace

Value operator+(const Value &left, const Operand &right) {
  Pair pair(left, right);
  if (pair.isFloat())
    return pair.apply("FAdd");
  if (pair.constantLast().right.known == 0)
    return pair.left;
  return pair.foldOrApply("IAdd", std::plus());
}

Value operator-(const Value &left, const Operand &right) {
  Pair pair(left, right);
  if (pair.right.known == 0)
    return pair.left;
  return pair.isFloat() ? pair.apply("FSub")
                        : pair.foldOrApply("ISub", std::minus());
}

Value operator*(const Value &left, const Operand &right) {
  Pair pair(left, right);
  if (pair.isFloat())
    return pair.apply("FMul");
  if (pair.constantLast().right.known == 0)
    return pair.right;
  if (pair.right.known == 1)
    return pair.left;
  return pair.foldOrApply("IMul", std::multiplies());
}

Value operator/(const Value &left, const Operand &right) {
  Pair pair(left, right);
  if (pair.isFloat())
    return pair.apply("FDiv");
  if (!(pair.right.known > 0))
    return pair.apply("UDiv");
  if (pair.left.known >= 0)
    return pair.foldOrApply("UDiv", std::divides());
  uint64_t divisor = *pair.right.known;
  if (std::has_single_bit(divisor))
    return pair.left >> std::countr_zero(divisor);
  return pair.apply("UDiv");
}

Value operator%(const Value &left, const Operand &right) {
  Pair pair(left, right);
  if (pair.right.known > 0 && std::has_single_bit(uint64_t(*pair.right.known)))
    return pair.left & (pair.right - 1);
  return pair.left - pair.left / pair.right * pair.right;
}

Value operator&(const Value &left, const Operand &right) {
  Pair pair(left, right);
  if (pair.constantLast().right.known == 0)
    return pair.right;
  if (!pair.isBool())
    return pair.foldOrApply("BitwiseAnd", std::bit_and());
  return pair.right.known ? pair.left : pair.apply("LogicalAnd");
}

Value operator|(const Value &left, const Operand &right) {
  Pair pair(left, right);
  if (pair.constantLast().right.known == 0)
    return pair.left;
  return pair.foldOrApply(pair.isBool() ? "LogicalOr" : "BitwiseOr",
                          std::bit_or());
}

Value operator^(const Value &left, const Operand &right) {
  Pair pair(left, right);
  if (pair.constantLast().right.known == 0)
    return pair.left;
  return pair.foldOrApply(pair.isBool() ? "LogicalNotEqual" : "BitwiseXor",
                          std::bit_xor());
}

Value operator!(const Value &condition) { return condition ^ 1; }

Value operator<<(const Value &left, const Operand &right) {
  return shift("ShiftLeftLogical", left, right);
}

Value operator>>(const Value &left, const Operand &right) {
  return shift("ShiftRightLogical", left, right);
}

Value shiftRightSigned(const Value &left, const Operand &right) {
  return shift("ShiftRightArithmetic", left, right);
}

Value operator<(const Value &left, const Operand &right) {
  return Pair(left, right).compare("FOrdLessThan", "SLessThan", std::less());
}

Value operator<=(const Value &left, const Operand &right) {
  return Pair(left, right)
      .compare("FOrdLessThanEqual", "SLessThanEqual", std::less_equal());
}

Value equal(const Value &left, const Operand &right) {
  Pair pair(left, right);
  return pair.compare("FOrdEqual", pair.isBool() ? "LogicalEqual" : "IEqual",
                      std::equal_to());
}

Value lessUnsigned(const Value &left, const Operand &right) {
  return Pair(left, right).compare({}, "ULessThan", std::less<uint64_t>());
}

Value select(const Value &condition, const Value &chosen,
             const Operand &other) {
  Pair pair(chosen, other);
  if (condition.known)
    return *condition.known ? pair.left : pair.right;
  return condition.builder->apply("Select", pair.left.type,
                                  {condition, pair.left, pair.right});
}

Value multiplyAdd(const Value &left, const Value &right, const Value &addend) {
  if (left.kind() != Kind::F32)
    return left * right + addend;
  return left.builder->apply("GL.Fma", left.type, {left, right, addend});
}

Value bitcast(const Value &value, Kind kind) {
  if (value.kind() == kind)
    return value;
  if (value.known)
    return value.builder->constant(kind, *value.known);
  return value.builder->apply("Bitcast", kind, {value});
}

Value resizeSigned(const Value &value, Kind kind) {
  if (value.kind() == kind)
    return value;
  if (value.known)
    return value.builder->constant(kind, *value.known);
  return value.builder->apply("SConvert", kind, {value});
}

Value resizeUnsigned(const Value &value, Kind kind) {
  if (value.kind() == kind || value.known >= 0)
    return resizeSigned(value, kind);
  return value.builder->apply("UConvert", kind, {value});
}

Value join(const Values &lanes) {
  const Value &first = lanes.front();
  if (lanes.size() == 1)
    return first;
  return first.builder->construct(Type(first.kind(), lanes.size()), lanes);
}

Values split(const Value &vector) {
  if (vector.type.lanes == 1)
    return {vector};
  Values lanes;
  for (unsigned lane = 0; lane < vector.type.lanes; ++lane)
    lanes.push_back(vector.builder->extract(vector, lane));
  return lanes;
}

} // namespace postfuse::shader
