// Small checks that the validation of kernels and of plans have in common.

#ifndef POSTFUSE_CORE_PLAN_CHECKS_H
#define POSTFUSE_CORE_PLAN_CHECKS_H

#include "Core/Index/Size.h"
#include "Core/Scalar/ElementType.h"
#include "Core/Support/Error.h"

namespace postfuse::checks {

/// Checks that `index` is that of one of `count` `things`.
inline void checkIndex(uint64_t index, size_t count, std::string_view things) {
  if (index >= count)
    fail("expected one of ", count, ' ', things, ", got number ", index);
}

template <typename Enum>
void checkEnum(Enum value, Enum last, std::string_view things) {
  checkIndex(static_cast<size_t>(value), static_cast<size_t>(last) + 1, things);
}

inline void checkElementType(ElementType type) {
  checkIndex(static_cast<size_t>(type), elementTraits.size(), "element types");
}

inline void checkSymbols(const Size &size, size_t symbolCount) {
  for (const Size::Monomial &monomial : size.monomials())
    for (unsigned symbol : monomial.symbols)
      checkIndex(symbol, symbolCount, "symbols");
}

/// Checks a size that counts something.
inline void checkCount(const Size &size, size_t symbolCount,
                       std::string_view what) {
  checkSymbols(size, symbolCount);
  if (size.isConstant() && size.constant() < 0)
    fail("expected ", what, " that is not negative, got ", size.constant());
}

} // namespace postfuse::checks

#endif // POSTFUSE_CORE_PLAN_CHECKS_H
