// Sizes and index maps as text. Printing and then parsing changes nothing.
//
//   size    64*s0*s1 + 3
//   field   i1    i1 % 16    i1 / 16    i1 / 4 % (2*s0)
//   digit   64*i0    s0*(i1 / 16)    4*[0, 2, _, 1][i1 % 4]
//   map     -2 + 10*i0 + i1 where 2 <= i1 < 12 and 0 <= i0 % 8 < 5
//
// A field with no `%` reaches to the end of its loop; `_` is Digit::outside.

#ifndef POSTFUSE_CORE_INDEX_SYNTAX_H
#define POSTFUSE_CORE_INDEX_SYNTAX_H

#include "Core/Index/IndexMap.h"

#include <string_view>

namespace postfuse {

std::string toString(const IndexMap &map, std::span<const Size> loops);

// These throw Error with what was found and what was expected.

Size parseSize(std::string_view text);
IndexMap parseIndexMap(std::string_view text, std::span<const Size> loops);

} // namespace postfuse

#endif // POSTFUSE_CORE_INDEX_SYNTAX_H
