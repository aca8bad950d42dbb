#include "Core/Plan/Kernel.h"

#include "Core/Index/Canonical.h"
#include "Core/Plan/Accesses.h"
#include "Core/Support/Error.h"

namespace postfuse {

Kernel Kernel::resolve(std::span<const int64_t> symbols) const {
  Kernel kernel = *this;
  for (Size &loop : kernel.loops) {
    int64_t extent = loop.evaluate(symbols);
    if (extent < 0)
      fail("expected an extent that is not negative, got ", loop.str(), " = ",
           extent);
    loop = extent;
  }
  forEachAccess(kernel, [&](Access &access) {
    access.map = canonical(access.map.resolve(symbols), kernel.loops);
    if (auto &indirection = access.indirection)
      indirection = {indirection->stride.evaluate(symbols),
                     indirection->extent.evaluate(symbols)};
  });
  for (ClearedBytes &bytes : kernel.cleared) {
    bytes.offset = bytes.offset.evaluate(symbols);
    bytes.count = bytes.count.evaluate(symbols);
  }
  return kernel;
}

} // namespace postfuse
