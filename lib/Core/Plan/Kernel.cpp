#include "Core/Plan/Kernel.h"

#include "Core/Index/Canonical.h"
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
    access.map = canonical(canonical(std::move(access.map)), kernel.loops);
  });
  return kernel;
}

} // namespace postfuse
