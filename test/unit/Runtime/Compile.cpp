#include "Compile.h"

#include "Compiler/Compiler.h"

namespace postfuse::test {

Module compile(std::string_view text) {
  static Compiler compiler;
  return compiler.compile(Source{text});
}

} // namespace postfuse::test
