#include "Core/Plan/DeviceVariant.h"

#include "Core/Support/Arithmetic.h"

#include <algorithm>

namespace postfuse {

int64_t Split::partLength(int64_t total, int64_t tiles) const {
  int64_t parts =
      std::max<int64_t>(1, groupsWanted / std::max<int64_t>(tiles, 1));
  int64_t length = roundUp(ceilDiv(total, parts), leastLength);
  // A split costs one more dispatch, and the way through scratch memory.
  constexpr int64_t leastSaving = 3;
  if ((total - length) / leastSaving < leastLength)
    length = total;
  return std::clamp<int64_t>(length, 1, mostLength);
}

} // namespace postfuse
