#include "Analysis/SymbolicSizes.h"

#include "Core/Support/Error.h"

#include "llvm/ADT/STLExtras.h"
#include "llvm/Support/MathExtras.h"

namespace postfuse {

/// The most terms in a size, and symbols in a term, before it is abbreviated.
/// The number of elements in a tensor of the highest rank has fewer.
constexpr size_t longestSize = 16;

/// Whether `size` is sure to be 0 or more, as each symbol is.
static bool isNonNegative(const Size &size) {
  auto isPositive = [](const Size::Monomial &monomial) {
    return monomial.coefficient > 0;
  };
  return size.constant() >= 0 && llvm::all_of(size.monomials(), isPositive);
}

//===----------------------------------------------------------------------===//
// Symbols
//===----------------------------------------------------------------------===//

Size SymbolicSizes::addSymbol(Symbol definition) {
  definitions.push_back(std::move(definition));
  replacements.emplace_back();
  return Size::symbol(definitions.size() - 1);
}

/// The two symbols of a value are neighbours.
Size SymbolicSizes::valueOf(ArgumentValue value) {
  unsigned first = llvm::find(definitions, Symbol(value)) - definitions.begin();
  if (first == definitions.size()) {
    addSymbol(value);
    value.negated = true;
    addSymbol(value);
  }
  return Size::symbol(first) - Size::symbol(first + 1);
}

/// The symbols in `size` that have a replacement.
std::vector<unsigned> SymbolicSizes::findReplaced(const Size &size) const {
  std::vector<unsigned> found;
  for (const Size::Monomial &monomial : size.monomials())
    for (unsigned symbol : monomial.symbols)
      if (replacements[symbol])
        found.push_back(symbol);
  return found;
}

Size SymbolicSizes::replaceOnce(const Size &size) const {
  Size sum = size.constant();
  for (const Size::Monomial &monomial : size.monomials()) {
    Size term = monomial.coefficient;
    for (unsigned symbol : monomial.symbols)
      term = term * replacements[symbol].value_or(Size::symbol(symbol));
    sum = sum + term;
  }
  return sum;
}

Size SymbolicSizes::substitute(const Size &size) {
  std::vector<unsigned> pending = findReplaced(size);
  if (pending.empty())
    return size;
  // A replacement may use symbols that were replaced later. Each is brought up
  // to date in place, so that no long way is followed twice.
  while (!pending.empty()) {
    Size &replacement = *replacements[pending.back()];
    size_t depth = pending.size();
    for (unsigned symbol : findReplaced(replacement))
      if (!findReplaced(*replacements[symbol]).empty())
        pending.push_back(symbol);
    if (pending.size() > depth)
      continue;
    replacement = replaceOnce(replacement);
    pending.pop_back();
  }
  return replaceOnce(size);
}

Size SymbolicSizes::abbreviate(const Size &size) {
  auto isShort = [](const Size::Monomial &monomial) {
    return monomial.symbols.size() <= longestSize;
  };
  if (size.monomials().size() <= longestSize &&
      llvm::all_of(size.monomials(), isShort))
    return size;
  Size added;
  for (const Size::Monomial &monomial : size.monomials()) {
    Size term = std::max<int64_t>(monomial.coefficient, 0);
    for (unsigned symbol : monomial.symbols)
      term = term * Size::symbol(symbol);
    added = added + term;
  }
  Size plus = clampedQuotient(added, 1);
  Size minus = clampedQuotient(added + size.constant() - size, 1);
  return plus - minus + size.constant();
}

//===----------------------------------------------------------------------===//
// Arithmetic
//===----------------------------------------------------------------------===//

/// The quotient, rounded down, but 0 where the dividend is negative. That is
/// what a call makes of a Quotient.
Size SymbolicSizes::clampedQuotient(const Size &dividend, const Size &divisor) {
  if (isNonNegative(0 - dividend) || isNonNegative(divisor - 1 - dividend))
    return 0;
  // (n + 3) / 2 and (n + 1) / 2 + 1 share a symbol, so they compare equal.
  if (int64_t step = divisor.constant(); divisor.isConstant() && step > 0 &&
                                         dividend.constant() >= step &&
                                         isNonNegative(dividend)) {
    int64_t whole = dividend.constant() / step;
    return clampedQuotient(dividend - whole * step, divisor) + whole;
  }
  auto [entry, isNew] =
      quotients.try_emplace(dividend.str() + " / " + divisor.str());
  if (isNew)
    entry->second = addSymbol(Quotient{dividend, divisor});
  return substitute(entry->second);
}

/// The quotient, rounded down, if it is a polynomial.
static std::optional<Size> findFloorQuotient(const Size &dividend,
                                             const Size &divisor) {
  if (!divisor.isConstant())
    return dividend.dividedBy(divisor);
  if (divisor.constant() <= 0)
    fail("expected a positive divisor in an extent, got ", divisor.str());
  std::optional<Size> whole =
      (dividend - dividend.constant()).dividedBy(divisor);
  if (!whole)
    return std::nullopt;
  return *whole +
         llvm::divideFloorSigned(dividend.constant(), divisor.constant());
}

Size SymbolicSizes::quotient(const Size &dividend, const Size &divisor) {
  std::optional<Size> plain = findFloorQuotient(dividend, divisor);
  return plain ? *plain : clampedQuotient(dividend, divisor);
}

void SymbolicSizes::requireDivisor(const Size &divisor) {
  requireAtMost(divisor.isConstant() ? 1 : 0, divisor,
                "a division of extents needs a positive divisor");
}

Size SymbolicSizes::floorQuotient(const Size &dividend, const Size &divisor) {
  if (std::optional<Size> plain = findFloorQuotient(dividend, divisor))
    return *plain;
  requireDivisor(divisor);
  if (isNonNegative(dividend))
    return clampedQuotient(dividend, divisor);
  // Where it can, this leaves a size that grows with its symbols.
  if (divisor.isConstant() && isNonNegative(dividend - dividend.constant())) {
    int64_t whole =
        llvm::divideFloorSigned(dividend.constant(), divisor.constant());
    return clampedQuotient(dividend - divisor * whole, divisor) + whole;
  }
  Size above = clampedQuotient(dividend, divisor);
  return above - clampedQuotient(divisor - 1 - dividend, divisor);
}

Size SymbolicSizes::ceilQuotient(const Size &dividend, const Size &divisor) {
  if (std::optional<Size> exact = dividend.dividedBy(divisor))
    return *exact;
  return floorQuotient(dividend + divisor - 1, divisor);
}

Size SymbolicSizes::truncatedQuotient(const Size &dividend,
                                      const Size &divisor) {
  if (std::optional<Size> exact = dividend.dividedBy(divisor))
    return *exact;
  if (isNonNegative(dividend))
    return floorQuotient(dividend, divisor);
  requireDivisor(divisor);
  Size above = clampedQuotient(dividend, divisor);
  return above - clampedQuotient(0 - dividend, divisor);
}

/// The greater of `size` and 0.
Size SymbolicSizes::positivePart(const Size &size) {
  return isNonNegative(size) ? size : clampedQuotient(size, 1);
}

// Where the signs allow, these two leave no difference in their result,
// because index maps expect an extent to grow with its symbols.
Size SymbolicSizes::minimum(const Size &left, const Size &right) {
  Size least = left - positivePart(left - right);
  return isNonNegative(left) && isNonNegative(right) ? positivePart(least)
                                                     : least;
}

Size SymbolicSizes::maximum(const Size &left, const Size &right) {
  if (!isNonNegative(left) && isNonNegative(right))
    return right + positivePart(left - right);
  return left + positivePart(right - left);
}

//===----------------------------------------------------------------------===//
// Requirements
//===----------------------------------------------------------------------===//

/// The last symbol that `size == 0` can be solved for, and the solution.
static std::optional<std::pair<unsigned, Size>> solve(const Size &size) {
  std::optional<std::pair<unsigned, Size>> best;
  for (const Size::Monomial &monomial : size.monomials()) {
    unsigned symbol = monomial.symbols.front();
    if (monomial.symbols.size() > 1 || (best && best->first > symbol))
      continue;
    Size rest = Size::symbol(symbol) * monomial.coefficient - size;
    if (monomial.coefficient < 0)
      rest = Size(0) - rest;
    std::optional<Size> solution =
        rest.dividedBy(std::abs(monomial.coefficient));
    // A sum of symbols grows with each, as index maps expect of an extent.
    auto isUsable = [&](const Size::Monomial &term) {
      return term.coefficient > 0 && !llvm::is_contained(term.symbols, symbol);
    };
    if (solution && solution->constant() >= 0 &&
        llvm::all_of(solution->monomials(), isUsable))
      best = {symbol, *solution};
  }
  return best;
}

bool SymbolicSizes::differUnlessEmpty(const Size &left, const Size &right) {
  Size excess = substitute(left - right);
  return excess != 0 && (isNonNegative(excess) || isNonNegative(0 - excess));
}

void SymbolicSizes::requireEqual(const Size &left, const Size &right,
                                 std::string reason) {
  Size difference = substitute(left - right);
  if (difference == 0)
    return;
  if (difference.isConstant())
    fail(reason, ", but got ", substitute(left).str(), " and ",
         substitute(right).str());
  conditions.push_back({left, right, /*exact=*/true, std::move(reason)});
  if (auto solution = solve(difference))
    replacements[solution->first] = solution->second;
}

void SymbolicSizes::requireAtMost(const Size &left, const Size &right,
                                  std::string reason) {
  Size slack = substitute(right - left);
  if (isNonNegative(slack))
    return;
  if (slack.isConstant())
    fail(reason, ", but ", substitute(left).str(), " exceeds ",
         substitute(right).str());
  conditions.push_back({left, right, /*exact=*/false, std::move(reason)});
  // A value that may not be negative needs only one of its symbols.
  unsigned symbol = slack.monomials().front().symbols.front();
  const auto *value = std::get_if<ArgumentValue>(&definitions[symbol]);
  if (value && !value->negated && slack.constant() <= 0 &&
      slack - slack.constant() ==
          Size::symbol(symbol) - Size::symbol(symbol + 1))
    replacements[symbol + 1] = 0;
}

void SymbolicSizes::requireMultiple(const Size &size, const Size &step,
                                    std::string reason) {
  requireEqual(size, quotient(size, step) * step, std::move(reason));
}

} // namespace postfuse
