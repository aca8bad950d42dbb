#include "Compile.h"

#include "Compiler/Driver/Compiler.h"

namespace postfuse::test {

Module compile(std::string_view text, bool deviceCode) {
  static Compiler compiler;
  return compiler.compile(Source{text}, {.deviceCode = deviceCode});
}

} // namespace postfuse::test
