// The one file of the benchmark that includes MLIR.

#include "Compiler/Driver/Compiler.h"
#include "Runtime/Api/Handles.h"
#include "Sides/Postfuse.h"

namespace postfuse::bench {

SharedModule compile(const std::string &text) {
  static Compiler compiler;
  return std::make_shared<PostfuseModule>(compiler.compile(Source{text}));
}

} // namespace postfuse::bench
