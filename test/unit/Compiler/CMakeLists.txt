postfuse_unit_test(postfuse-compiler-test USES_MLIR
  BytecodeTest.cpp
  CompilerTest.cpp
  CrashGuardTest.cpp
  ExportTest.cpp
  LINK PostfuseCompiler)
