#include "Core/Index/Size.h"

#include "Core/Support/Error.h"

#include <algorithm>
#include <limits>
#include <utility>

namespace postfuse {
namespace {

using Monomial = Size::Monomial;

int64_t checkedAdd(int64_t left, int64_t right) {
  int64_t sum = 0;
  if (__builtin_add_overflow(left, right, &sum))
    fail("expected a size that fits in 64 bits, got ", left, " + ", right);
  return sum;
}

int64_t checkedMultiply(int64_t left, int64_t right) {
  int64_t result = 0;
  if (__builtin_mul_overflow(left, right, &result))
    fail("expected a size that fits in 64 bits, got ", left, " * ", right);
  return result;
}

/// Higher degrees come first. Multiplying by a monomial keeps this order, which
/// long division relies on.
bool isHigher(const Monomial &left, const Monomial &right) {
  if (left.symbols.size() != right.symbols.size())
    return left.symbols.size() > right.symbols.size();
  return left.symbols < right.symbols;
}

/// Sorts `terms`, adds up those that have the same symbols, and drops zeros.
std::vector<Monomial> collect(std::vector<Monomial> terms) {
  std::ranges::sort(terms, isHigher);
  Monomial *sum = nullptr;
  for (Monomial &term : terms) {
    if (sum && sum->symbols == term.symbols)
      sum->coefficient =
          checkedAdd(sum->coefficient, std::exchange(term.coefficient, 0));
    else
      sum = &term;
  }
  std::erase_if(terms, [](const Monomial &term) { return !term.coefficient; });
  return terms;
}

Monomial leadingTerm(const Size &size) {
  return size.isConstant() ? Monomial{size.constant(), {}}
                           : size.monomials().front();
}

std::optional<Size> divideTerms(const Monomial &dividend,
                                const Monomial &divisor) {
  bool overflows = divisor.coefficient == -1 &&
                   dividend.coefficient == std::numeric_limits<int64_t>::min();
  if (overflows || dividend.coefficient % divisor.coefficient != 0 ||
      !std::ranges::includes(dividend.symbols, divisor.symbols))
    return std::nullopt;
  std::vector<unsigned> symbols;
  std::ranges::set_difference(dividend.symbols, divisor.symbols,
                              std::back_inserter(symbols));
  Size quotient = dividend.coefficient / divisor.coefficient;
  for (unsigned symbol : symbols)
    quotient = quotient * Size::symbol(symbol);
  return quotient;
}

} // namespace

Size Size::symbol(unsigned index) {
  Size size;
  size.symbolicPart.push_back({1, {index}});
  return size;
}

int64_t Size::evaluate(std::span<const int64_t> symbols) const {
  int64_t sum = constantPart;
  for (const Monomial &monomial : symbolicPart) {
    int64_t term = monomial.coefficient;
    for (unsigned symbol : monomial.symbols) {
      if (symbol >= symbols.size())
        fail("expected one of ", symbols.size(), " symbols, got s", symbol);
      term = checkedMultiply(term, symbols[symbol]);
    }
    sum = checkedAdd(sum, term);
  }
  return sum;
}

std::optional<Size> Size::dividedBy(const Size &divisor) const {
  if (divisor == 0)
    return std::nullopt;
  if (divisor.isConstant() && divisor.constantPart > 0) {
    const int64_t by = divisor.constantPart;
    auto isLeft = [&](const Monomial &term) { return term.coefficient % by; };
    if (constantPart % by || std::ranges::any_of(symbolicPart, isLeft))
      return std::nullopt;
    Size quotient = *this;
    quotient.constantPart /= by;
    for (Monomial &term : quotient.symbolicPart)
      term.coefficient /= by;
    return quotient;
  }
  Monomial leading = leadingTerm(divisor);
  Size quotient;
  for (Size rest = *this; rest != 0;) {
    std::optional<Size> step = divideTerms(leadingTerm(rest), leading);
    if (!step)
      return std::nullopt;
    quotient = quotient + *step;
    rest = rest - *step * divisor;
  }
  return quotient;
}

/// Whether `size` is above 0 only if `symbol` is.
static bool needsSymbol(const Size &size, unsigned symbol) {
  auto vanishes = [&](const Size::Monomial &term) {
    return term.coefficient < 0 ||
           std::ranges::binary_search(term.symbols, symbol);
  };
  return size.constant() <= 0 &&
         std::ranges::all_of(size.monomials(), vanishes);
}

bool Size::isAtMost(const Size &bound, std::span<const Size> positive) const {
  if (isConstant() && bound.isConstant())
    return constantPart <= bound.constantPart;
  auto leastValueOf = [&](unsigned index) -> int64_t {
    return std::ranges::any_of(
        positive, [&](const Size &size) { return needsSymbol(size, index); });
  };
  Size gap = bound - *this;
  auto isPositive = [](const Monomial &term) { return term.coefficient > 0; };
  if (gap.constantPart >= 0 &&
      std::ranges::all_of(gap.symbolicPart, isPositive))
    return true;
  // With each symbol written as `t` plus its least value, the gap is a
  // polynomial in numbers that are not negative. It cannot be negative unless a
  // coefficient is.
  Size shifted = gap.constantPart;
  for (const Monomial &monomial : gap.symbolicPart) {
    Size term = monomial.coefficient;
    for (unsigned index : monomial.symbols)
      term = term * (symbol(index) + leastValueOf(index));
    shifted = shifted + term;
  }
  return shifted.constantPart >= 0 &&
         std::ranges::all_of(shifted.symbolicPart, isPositive);
}

std::string Size::str() const {
  std::string text;
  auto append = [&](const Monomial &term) {
    std::string factors = std::to_string(term.coefficient);
    bool negative = term.coefficient < 0;
    factors.erase(0, negative);
    if (factors == "1" && !term.symbols.empty())
      factors.clear();
    for (unsigned symbol : term.symbols)
      factors += (factors.empty() ? "s" : "*s") + std::to_string(symbol);
    if (!text.empty())
      text += negative ? " - " : " + ";
    else if (negative)
      text += '-';
    text += factors;
  };
  std::ranges::for_each(symbolicPart, append);
  if (constantPart != 0 || isConstant())
    append({constantPart, {}});
  return text;
}

Size operator+(const Size &left, const Size &right) {
  Size sum = checkedAdd(left.constantPart, right.constantPart);
  if (left.isConstant() || right.isConstant()) {
    sum.symbolicPart = (left.isConstant() ? right : left).symbolicPart;
    return sum;
  }
  std::vector<Monomial> terms;
  terms.reserve(left.symbolicPart.size() + right.symbolicPart.size());
  std::ranges::copy(left.symbolicPart, std::back_inserter(terms));
  std::ranges::copy(right.symbolicPart, std::back_inserter(terms));
  sum.symbolicPart = collect(std::move(terms));
  return sum;
}

Size operator-(const Size &left, const Size &right) {
  return left + right * -1;
}

Size operator*(const Size &left, const Size &right) {
  Size result = checkedMultiply(left.constantPart, right.constantPart);
  if (left.isConstant() || right.isConstant()) {
    const int64_t factor = (left.isConstant() ? left : right).constantPart;
    if (factor != 0)
      result.symbolicPart = (left.isConstant() ? right : left).symbolicPart;
    for (Monomial &term : result.symbolicPart)
      term.coefficient = checkedMultiply(term.coefficient, factor);
    return result;
  }
  std::vector<Monomial> terms;
  auto multiply = [&](const Monomial &first, const Monomial &second) {
    if (!first.coefficient || !second.coefficient)
      return;
    Monomial &term = terms.emplace_back();
    term.coefficient = checkedMultiply(first.coefficient, second.coefficient);
    term.symbols.resize(first.symbols.size() + second.symbols.size());
    std::ranges::merge(first.symbols, second.symbols, term.symbols.begin());
  };
  for (const Monomial &first : left.symbolicPart) {
    multiply(first, {right.constantPart, {}});
    for (const Monomial &second : right.symbolicPart)
      multiply(first, second);
  }
  for (const Monomial &second : right.symbolicPart)
    multiply({left.constantPart, {}}, second);
  result.symbolicPart = collect(std::move(terms));
  return result;
}

Size product(std::span<const Size> shape) {
  if (std::ranges::find(shape, Size(0)) != shape.end())
    return 0;
  Size count = 1;
  for (const Size &extent : shape)
    count = count * extent;
  return count;
}

} // namespace postfuse
