#ifndef POSTFUSE_CORE_INDEX_SIZE_H
#define POSTFUSE_CORE_INDEX_SIZE_H

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <vector>

namespace postfuse {

/// An extent, a stride or an offset: a polynomial, such as `64*s0*s1 + 3`, in
/// symbols whose values arrive with a call. Most sizes are plain numbers.
/// Arithmetic that leaves 64 bits throws Error.
class Size {
public:
  /// A coefficient times a sorted, non-empty list of symbols.
  struct Monomial {
    int64_t coefficient = 1;
    std::vector<unsigned> symbols;
    bool operator==(const Monomial &) const = default;
  };

  Size(int64_t number = 0) : constantPart(number) {}
  static Size symbol(unsigned index);

  bool isConstant() const { return symbolicPart.empty(); }
  /// The part with no symbols, which is the value if isConstant().
  int64_t constant() const { return constantPart; }
  /// The rest, in a canonical order.
  std::span<const Monomial> monomials() const { return symbolicPart; }

  int64_t evaluate(std::span<const int64_t> symbols) const;
  /// The quotient, if the division is exact for all values of the symbols.
  std::optional<Size> dividedBy(const Size &divisor) const;
  /// Whether `*this <= bound` is proved wherever each of `positive` is above 0.
  /// No symbol is negative, but any may be 0 unless that rules it out.
  bool isAtMost(const Size &bound, std::span<const Size> positive = {}) const;
  std::string str() const;

  friend Size operator+(const Size &left, const Size &right);
  friend Size operator-(const Size &left, const Size &right);
  friend Size operator*(const Size &left, const Size &right);
  bool operator==(const Size &) const = default;

private:
  int64_t constantPart;
  std::vector<Monomial> symbolicPart;
};

using Shape = std::vector<Size>;

/// The number of elements in `shape`.
Size product(std::span<const Size> shape);

} // namespace postfuse

#endif // POSTFUSE_CORE_INDEX_SIZE_H
