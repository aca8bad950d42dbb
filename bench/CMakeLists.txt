if(NOT POSTFUSE_ONEDNN_PREFIX)
  return()
endif()

find_library(POSTFUSE_ONEDNN_OPENMP NAMES gomp libgomp.so.1 REQUIRED
  HINTS ${POSTFUSE_ONEDNN_PREFIX}/lib)
find_package(nlohmann_json 3.11 REQUIRED)

postfuse_library(PostfuseBenchCompile USES_MLIR Sides/Compile.cpp
  LINK PostfuseCompiler PostfuseSupport)
target_include_directories(PostfuseBenchCompile PUBLIC .)

postfuse_program(postfuse-bench
  Harness/Options.cpp
  Harness/Results.cpp
  Harness/Session.cpp
  Harness/Turns.cpp
  Main.cpp
  Problems/Chain.cpp
  Problems/Convolution.cpp
  Problems/Expectation.cpp
  Problems/Graph.cpp
  Problems/Layer.cpp
  Problems/Move.cpp
  Problems/Tensor.cpp
  Reports/Chart.cpp
  Reports/Format.cpp
  Reports/Json.cpp
  Reports/Markdown.cpp
  Reports/Terminal.cpp
  Sets/Busy.cpp
  Sets/Cliffs.cpp
  Sets/Compile.cpp
  Sets/Convolutions.cpp
  Sets/Decode.cpp
  Sets/Dense.cpp
  Sets/FewRows.cpp
  Sets/Int4.cpp
  Sets/Layers.cpp
  Sets/Memory.cpp
  Sets/Movement.cpp
  Sets/Tiny.cpp
  Sides/Limits.cpp
  Sides/OneDnn/Convolutions.cpp
  Sides/OneDnn/Layers.cpp
  Sides/OneDnn/Moves.cpp
  Sides/OneDnn/Ways.cpp
  Sides/Postfuse.cpp
  LINK PostfuseBenchCompile PostfuseCpu DNNL::dnnl ${POSTFUSE_ONEDNN_OPENMP}
       nlohmann_json::nlohmann_json)
target_include_directories(postfuse-bench SYSTEM PRIVATE
  ${POSTFUSE_XBYAK_INCLUDE})

if(POSTFUSE_BUILD_TESTS)
  enable_testing()
  # It fails if our result is wrong.
  add_test(NAME postfuse-bench
    COMMAND postfuse-bench tiny --quick --json=smoke.json
      --markdown=smoke.md --chart=smoke.svg)
  add_test(NAME postfuse-bench-conv
    COMMAND postfuse-bench conv --quick --threads=1 "--rows=^(58|120)x")
endif()
