postfuse_library(PostfuseTestCompile USES_MLIR Compile.cpp LINK PostfuseCompiler)

postfuse_unit_test(postfuse-runtime-test
  AllocationTest.cpp
  ApiTest.cpp
  ArenaTest.cpp
  CacheTest.cpp
  CompareTest.cpp
  CpuQuotaTest.cpp
  ElementsTest.cpp
  ForgedPlanTest.cpp
  ModuleFileTest.cpp
  NpyTest.cpp
  OverlapTest.cpp
  RepeatableTest.cpp
  ThreadsTest.cpp
  TiledRunsTest.cpp
  LINK PostfuseSupport PostfuseTestCompile)

# A program in plain C, on the shared library alone.
postfuse_program(postfuse-c-test Example.c LINK postfuse)
add_test(NAME postfuse-c-test
  COMMAND postfuse-c-test ${PROJECT_SOURCE_DIR}/test/Released/Inputs/version1.pfm)
