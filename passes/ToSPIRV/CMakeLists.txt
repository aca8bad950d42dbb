postfuse_tablegen(Passes.td Passes.h.inc -gen-pass-decls -name ToSPIRV)

postfuse_library(PostfuseShaderBuilder USES_MLIR
  Builder/Builder.cpp)

# These include no MLIR, so tuning a shader rebuilds in seconds.
postfuse_library(PostfuseShaders
  Absorb/OneRow.cpp
  Absorb/Producers.cpp
  Attention/ByRows.cpp
  Attention/OnMatrices.cpp
  Attention/Recognize.cpp
  Attention/Spaces.cpp
  Builder/Value.cpp
  Builder/WordPairs.cpp
  Emitter/EmitPrimitive.cpp
  Emitter/Emitter.cpp
  Emitter/FlatMap.cpp
  Emitter/Part.cpp
  Emitter/Shader.cpp
  Emitter/Space.cpp
  Emitter/Sweep.cpp
  Emitter/View.cpp
  Emitter/Words.cpp
  Generators/ContractionSpace.cpp
  Generators/Epilogue.cpp
  Generators/FewRows.cpp
  Generators/Generators.cpp
  Generators/Lines.cpp
  Generators/Map.cpp
  Generators/Matrix.cpp
  Generators/MatrixSchedule.cpp
  Generators/MatrixUnits.cpp
  Generators/Monoid.cpp
  Generators/PackWeights.cpp
  Generators/Reduce.cpp
  Generators/Select.cpp
  Generators/StagedFactor.cpp
  Generators/Tiled.cpp
  LINK PostfuseCore PostfuseFormulas PostfuseShaderBuilder)
target_include_directories(PostfuseShaders PUBLIC ${PROJECT_SOURCE_DIR}/passes)

postfuse_library(PostfuseToSPIRV USES_MLIR
  ToSPIRVPass.cpp
  LINK PostfuseKernel PostfuseShaders)
