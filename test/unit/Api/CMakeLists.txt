# These see what a user sees: the public headers and the shared libraries.
postfuse_unit_test(postfuse-api-test
  BufferTest.cpp
  CompileTest.cpp
  EnvironmentTest.cpp
  MemoryTest.cpp
  ModuleTest.cpp
  ProfileTest.cpp
  ResourceTest.cpp
  LINK postfuse-compiler)
postfuse_test_on_lavapipe(postfuse-api-test)
