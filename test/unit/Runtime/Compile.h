#ifndef POSTFUSE_TEST_RUNTIME_COMPILE_H
#define POSTFUSE_TEST_RUNTIME_COMPILE_H

#include "Core/Plan/Module.h"

namespace postfuse::test {

/// Compiles MLIR text, so that no other test file has to include MLIR.
Module compile(std::string_view text, bool deviceCode = false);

} // namespace postfuse::test

#endif // POSTFUSE_TEST_RUNTIME_COMPILE_H
