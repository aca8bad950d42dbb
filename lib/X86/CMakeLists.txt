postfuse_find(PATH POSTFUSE_XBYAK_INCLUDE xbyak/xbyak.h libxbyak-dev)

postfuse_library(PostfuseX86
  Assembler.cpp
  CarriedValues.cpp
  CodeCache.cpp
  ContractionLaunch.cpp
  Copier.cpp
  Elements.cpp
  Gathers.cpp
  Jit.cpp
  Loop.cpp
  MapLaunch.cpp
  Microkernel.cpp
  OffsetWriter.cpp
  PackedWeights.cpp
  PanelFormat.cpp
  PanelPacker.cpp
  Permuter.cpp
  Primitives.cpp
  Product.cpp
  ProductSchedule.cpp
  ReduceLaunch.cpp
  RowGrouper.cpp
  ScalarLanes.cpp
  SourcePacker.cpp
  Target.cpp
  Term.cpp
  TileCode.cpp
  TileProgram.cpp
  TileSchedule.cpp
  Transposer.cpp
  VectorBlock.cpp
  WeightsDecoder.cpp
  LINK PostfuseCore)
target_include_directories(PostfuseX86 SYSTEM PRIVATE ${POSTFUSE_XBYAK_INCLUDE})
