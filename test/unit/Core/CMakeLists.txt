postfuse_unit_test(postfuse-core-test
  AlignedMemoryTest.cpp
  ForkTest.cpp
  GroupsTest.cpp
  IndexMapTest.cpp
  LayoutTest.cpp
  SizeTest.cpp
  SymbolsTest.cpp
  ValidateTest.cpp
  LINK PostfuseCore)
