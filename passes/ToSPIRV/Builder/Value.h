#ifndef POSTFUSE_TOSPIRV_BUILDER_VALUE_H
#define POSTFUSE_TOSPIRV_BUILDER_VALUE_H

#include <cstdint>
#include <optional>
#include <vector>

namespace postfuse::shader {

class Builder;

/// An I64 is a pair of 32-bit words (see WordPairs.h). Only an Address is one
/// of the device's own 64-bit integers.
enum class Kind : uint8_t {
  Bool,
  I8,
  I16,
  I32,
  I64,
  Address,
  F16,
  BF16,
  F32,
  F64
};

constexpr bool isFloat(Kind kind) { return kind >= Kind::F16; }

/// A cooperative matrix: one that the invocations of a subgroup hold together.
struct Fragment {
  enum class Role : uint8_t { Left, Right, Sum };
  Role role = Role::Sum;
  unsigned rows = 0;
  unsigned columns = 0;
};

/// A scalar, a vector or a fragment.
struct Type {
  Type(Kind kind = Kind::I32, unsigned lanes = 1) : kind(kind), lanes(lanes) {}
  Type(Kind kind, Fragment fragment) : kind(kind), fragment(fragment) {}

  Kind kind;
  unsigned lanes = 1;
  std::optional<Fragment> fragment;
};

/// A value in a shader that is being built. The operators below append
/// instructions, unless their result is known already.
struct Value {
  Builder *builder = nullptr;
  void *handle = nullptr;
  Type type;
  /// A constant's bits; an integer's are extended with the sign.
  std::optional<int64_t> known;

  Kind kind() const { return type.kind; }
};

using Values = std::vector<Value>;

/// An operand that may be written as a number, which then takes the type of
/// the other operand.
struct Operand {
  Operand(const Value &value) : value(value) {}
  Operand(int64_t number) : number(number) {}

  std::optional<Value> value;
  int64_t number = 0;
};

// An integer that meets an I64 or an Address is extended with its sign. Floats
// are rounded after each operation, and never contracted.
Value operator+(const Value &left, const Operand &right);
Value operator-(const Value &left, const Operand &right);
Value operator*(const Value &left, const Operand &right);
/// Integers count as unsigned. Floats are as exact as the device makes them.
Value operator/(const Value &left, const Operand &right);
Value operator%(const Value &left, const Operand &right);

// These three take Bool too.
Value operator&(const Value &left, const Operand &right);
Value operator|(const Value &left, const Operand &right);
Value operator^(const Value &left, const Operand &right);
Value operator!(const Value &condition);

Value operator<<(const Value &left, const Operand &right);
/// Shifts zeros in.
Value operator>>(const Value &left, const Operand &right);
Value shiftRightSigned(const Value &left, const Operand &right);

// Signed on integers, and false if a float is NaN.
Value operator<(const Value &left, const Operand &right);
Value operator<=(const Value &left, const Operand &right);
Value equal(const Value &left, const Operand &right);
Value lessUnsigned(const Value &left, const Operand &right);

Value select(const Value &condition, const Value &chosen, const Operand &other);
/// `left * right + addend`. On floats it may be rounded once or twice.
Value multiplyAdd(const Value &left, const Value &right, const Value &addend);

Value bitcast(const Value &value, Kind kind);
/// Change the width of an integer.
Value resizeSigned(const Value &value, Kind kind);
Value resizeUnsigned(const Value &value, Kind kind);

/// A vector of `lanes`, or the only one. No vector holds an I64.
Value join(const Values &lanes);
/// The lanes of a vector, or the scalar itself.
Values split(const Value &vector);

} // namespace postfuse::shader

#endif // POSTFUSE_TOSPIRV_BUILDER_VALUE_H
