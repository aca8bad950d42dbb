postfuse_unit_test(postfuse-canonicalize-tests USES_MLIR ValuesTest.cpp
  LINK PostfuseCanonicalize PostfuseReference)
target_compile_definitions(postfuse-canonicalize-tests PRIVATE
  POSTFUSE_LIT_CASES="${PROJECT_SOURCE_DIR}/test/Canonicalize")
