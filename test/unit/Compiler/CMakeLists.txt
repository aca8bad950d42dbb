postfuse_unit_test(postfuse-compiler-test USES_MLIR
  CompilerTest.cpp
  ExportTest.cpp
  LINK PostfuseCompiler)
