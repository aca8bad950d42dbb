postfuse_library(PostfuseCore
  Arena.cpp
  Canonical.cpp
  Describe.cpp
  Divide.cpp
  Fields.cpp
  FileMapping.cpp
  IndexMap.cpp
  Kernel.cpp
  Layout.cpp
  Range.cpp
  Size.cpp
  Symbols.cpp
  Syntax.cpp
  ValidateKernel.cpp
  ValidatePlan.cpp)

include(Scalar.cmake)
