#include "Core/Plan/Kernel.h"

#include "Core/Index/Canonical.h"
#include "Core/Index/Fields.h"
#include "Core/Plan/Accesses.h"
#include "Core/Support/Error.h"

namespace postfuse {

Kernel Kernel::resolve(std::span<const int64_t> symbols) const {
  for (const Size &loop : loops)
    if (int64_t extent = loop.evaluate(symbols); extent < 0)
      fail("expected an extent that is not negative, got ", loop.str(), " = ",
           extent);
  Kernel kernel = *this;
  forEachSize(kernel, [&](Size &size) { size = size.evaluate(symbols); });
  forEachAccess(kernel, [&](Access &access) {
    std::erase_if(access.map.digits, [&](const Digit &digit) {
      return digit.table.empty() && digit.field.unit == 1 &&
             digit.field.extent == 1 && kernel.loops[digit.field.axis] == 1;
    });
    if (!isStrided(access.map, kernel.loops))
      access.map = canonical(canonical(std::move(access.map)), kernel.loops);
  });
  return kernel;
}

} // namespace postfuse
