# Each folder includes only those above it.
postfuse_library(PostfuseCore
  Support/AlignedMemory.cpp
  Index/Canonical.cpp
  Index/Divide.cpp
  Index/Fields.cpp
  Index/IndexMap.cpp
  Index/Layout.cpp
  Index/Range.cpp
  Index/Size.cpp
  Index/Syntax.cpp
  Scalar/Encoding.cpp
  Scalar/Evaluate.cpp
  Scalar/Program.cpp
  Scalar/ProgramBuilder.cpp
  Scalar/ScalarOps.cpp
  Scalar/Simplify.cpp
  Plan/Accesses.cpp
  Plan/Arena.cpp
  Plan/Describe.cpp
  Plan/Kernel.cpp
  Plan/ReducePasses.cpp
  Plan/Symbols.cpp
  Plan/Unmet.cpp
  Plan/ValidateKernel.cpp
  Plan/ValidatePlan.cpp)

add_subdirectory(File)
