postfuse_unit_test(postfuse-formula-tests
  AccuracyTest.cpp
  BuilderTest.cpp
  ConversionsTest.cpp
  Formula.cpp
  IntegersTest.cpp
  LINK PostfuseFormulas)

postfuse_unit_test(postfuse-expand-tests USES_MLIR
  ElementwiseTest.cpp
  Formula.cpp
  LINK PostfuseExpand PostfuseReference)
