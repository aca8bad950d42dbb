# MLIR, which most directories need. A library that only one directory uses is
# found there.

find_program(POSTFUSE_LLVM_CONFIG NAMES llvm-config-22 llvm-config)
if(POSTFUSE_LLVM_CONFIG)
  execute_process(COMMAND ${POSTFUSE_LLVM_CONFIG} --prefix
    OUTPUT_VARIABLE llvm_prefix OUTPUT_STRIP_TRAILING_WHITESPACE)
endif()
find_package(MLIR 22.1 CONFIG HINTS ${llvm_prefix})
if(NOT MLIR_FOUND)
  message(FATAL_ERROR "postfuse needs MLIR 22.1. Install it (on Debian: "
    "libmlir-22-dev) or set MLIR_DIR to the folder that holds MLIRConfig.cmake.")
endif()

list(APPEND CMAKE_MODULE_PATH ${MLIR_CMAKE_DIR} ${LLVM_CMAKE_DIR})
include(TableGen)
include(AddLLVM)
include(AddMLIR)
