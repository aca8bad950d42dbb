# QEMU's Haswell traps on every instruction that came after AVX2, so this shows
# that the AVX2 code holds none, whatever the host would have put up with.
find_program(POSTFUSE_QEMU qemu-x86_64)
if(POSTFUSE_QEMU)
  add_test(NAME x86-test-on-haswell
    COMMAND ${POSTFUSE_QEMU} -cpu Haswell $<TARGET_FILE:x86-test> --gtest_brief=1
      --gtest_filter=-*Gathers*) # QEMU 7 takes an index in ymm4 for no index.
endif()

# `run` compiles this for itself. It is here for the warnings and the linter.
if(CMAKE_SYSTEM_NAME STREQUAL Linux)
  add_library(postfuse-emulate-finish OBJECT Finish.cpp)
  postfuse_configure(postfuse-emulate-finish)
endif()
