postfuse_unit_test(postfuse-core-test
  IndexMapTest.cpp
  LayoutTest.cpp
  SizeTest.cpp
  ValidateTest.cpp
  LINK PostfuseCore)
