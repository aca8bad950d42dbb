postfuse_unit_test(x86-test
  ContractionTest.cpp
  Harness.cpp
  Interpreter.cpp
  LargeOffsetsTest.cpp
  MapTest.cpp
  PrimitivesTest.cpp
  QuantizersTest.cpp
  RandomMaps.cpp
  WildMapsTest.cpp
  LINK PostfuseCpu)
