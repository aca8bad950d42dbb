// What libFuzzer calls.

#include "Target.h"

#include <cstdint>

// NOLINTNEXTLINE(readability-identifier-naming)
extern "C" int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
  try {
    postfuse::fuzz::exercise({reinterpret_cast<const char *>(data), size});
    return 0;
  } catch (const postfuse::Error &) {
    return 0;
  }
}
