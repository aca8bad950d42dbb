find_package(Threads REQUIRED)
postfuse_find(LIBRARY POSTFUSE_PTHREADPOOL pthreadpool libpthreadpool-dev)
postfuse_find(PATH POSTFUSE_PTHREADPOOL_INCLUDE pthreadpool.h libpthreadpool-dev)
postfuse_find(PATH POSTFUSE_XBYAK_INCLUDE xbyak/xbyak.h libxbyak-dev)

postfuse_library(PostfuseCpu
  Backend.cpp
  CodeCache.cpp
  Jit.cpp
  Team.cpp
  Threads.cpp
  Launch/ContractionLaunch.cpp
  Launch/Gathers.cpp
  Launch/MapLaunch.cpp
  Launch/OffsetWriter.cpp
  Launch/PackedWeights.cpp
  Launch/PanelPacker.cpp
  Launch/ReduceLaunch.cpp
  Launch/RowGrouper.cpp
  Launch/SourcePacker.cpp
  Launch/TileProgram.cpp
  Schedule/CarriedValues.cpp
  Schedule/Loop.cpp
  Schedule/PanelFormat.cpp
  Schedule/ProductLoops.cpp
  Schedule/ProductSchedule.cpp
  Schedule/Term.cpp
  Schedule/TileSchedule.cpp
  X86/Assembler.cpp
  X86/Copier.cpp
  X86/Elements.cpp
  X86/Microkernel.cpp
  X86/Permuter.cpp
  X86/Primitives.cpp
  X86/ScalarLanes.cpp
  X86/Target.cpp
  X86/TileCode.cpp
  X86/Transposer.cpp
  X86/VectorBlock.cpp
  X86/WeightsDecoder.cpp
  LINK PostfuseExecution Threads::Threads ${POSTFUSE_PTHREADPOOL})
target_include_directories(PostfuseCpu SYSTEM PRIVATE
  ${POSTFUSE_PTHREADPOOL_INCLUDE} ${POSTFUSE_XBYAK_INCLUDE})
