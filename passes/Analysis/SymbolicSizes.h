#ifndef POSTFUSE_ANALYSIS_SYMBOLICSIZES_H
#define POSTFUSE_ANALYSIS_SYMBOLICSIZES_H

#include "Core/Plan/Plan.h"

#include <map>

namespace postfuse {

/// The symbols of a function, the arithmetic on sizes that needs new ones, and
/// what a call has to meet. No symbol is negative. What can never hold throws
/// Error.
class SymbolicSizes {
public:
  const std::vector<Symbol> &symbols() const { return definitions; }
  const std::vector<Requirement> &requirements() const { return conditions; }

  Size addSymbol(Symbol definition);
  /// The integer that `value` names, whatever its sign.
  Size valueOf(ArgumentValue value);
  /// `size` without the symbols that requirements have settled.
  Size substitute(const Size &size);
  /// `size`, with symbols for its parts if it is long. So a long row of sums or
  /// products takes linear time and memory.
  Size abbreviate(const Size &size);

  /// The quotient of two sizes that no valid call makes negative, rounded down.
  Size quotient(const Size &dividend, const Size &divisor);
  // These take a dividend of either sign, and round down, up and toward zero.
  Size floorQuotient(const Size &dividend, const Size &divisor);
  Size ceilQuotient(const Size &dividend, const Size &divisor);
  Size truncatedQuotient(const Size &dividend, const Size &divisor);

  Size minimum(const Size &left, const Size &right);
  Size maximum(const Size &left, const Size &right);

  /// Whether the two differ by a sum of symbols, and so unless those are 0.
  bool differUnlessEmpty(const Size &left, const Size &right);

  /// Also settles a symbol, if the equation can be solved for one.
  void requireEqual(const Size &left, const Size &right, std::string reason);
  void requireAtMost(const Size &left, const Size &right, std::string reason);
  void requireMultiple(const Size &size, const Size &step, std::string reason);

private:
  std::vector<unsigned> findReplaced(const Size &size) const;
  Size replaceOnce(const Size &size) const;
  void requireDivisor(const Size &divisor);
  Size clampedQuotient(const Size &dividend, const Size &divisor);
  Size positivePart(const Size &size);

  std::vector<Symbol> definitions;
  std::vector<Requirement> conditions;
  /// What each symbol is known to equal, in terms of others.
  std::vector<std::optional<Size>> replacements;
  std::map<std::string, Size> quotients;
};

} // namespace postfuse

#endif // POSTFUSE_ANALYSIS_SYMBOLICSIZES_H
