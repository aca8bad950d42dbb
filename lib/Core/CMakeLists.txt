postfuse_library(PostfuseCore
  Arena.cpp
  Canonical.cpp
  Divide.cpp
  Fields.cpp
  IndexMap.cpp
  Kernel.cpp
  Layout.cpp
  Range.cpp
  Size.cpp
  Symbols.cpp
  Syntax.cpp)

include(Scalar.cmake)
