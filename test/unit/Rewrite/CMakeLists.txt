postfuse_unit_test(postfuse-rewrite-test USES_MLIR HostDriverTest.cpp
  LINK PostfuseCanonicalize PostfuseFuse)
