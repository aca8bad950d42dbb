find_package(Threads REQUIRED)
postfuse_find(PATH POSTFUSE_XBYAK_INCLUDE xbyak/xbyak.h libxbyak-dev)

# Each folder includes only those above it, and nothing includes X86.
postfuse_library(PostfuseCpu
  Schedule/CarriedValues.cpp
  Schedule/GroupSchedule.cpp
  Schedule/Loop.cpp
  Schedule/PanelFormat.cpp
  Schedule/ProductLoops.cpp
  Schedule/ProductSchedule.cpp
  Schedule/Slice.cpp
  Schedule/Term.cpp
  Schedule/Tile.cpp
  Schedule/TileSchedule.cpp
  Schedule/Unroll.cpp
  Isa/CodeCache.cpp
  Isa/PerfMap.cpp
  X86/Assembler.cpp
  X86/BlockQuantizer.cpp
  X86/Control.cpp
  X86/Copier.cpp
  X86/Doubles.cpp
  X86/Elements.cpp
  X86/Interleave.cpp
  X86/Levels.cpp
  X86/Microkernel.cpp
  X86/OffsetWriter.cpp
  X86/PanelFormats.cpp
  X86/PeakLoop.cpp
  X86/Permuter.cpp
  X86/Primitives.cpp
  X86/RowGrouper.cpp
  X86/ScalarLanes.cpp
  X86/TileCode.cpp
  X86/Transposer.cpp
  X86/VectorBlock.cpp
  X86/WeightsDecoder.cpp
  X86/Zeros.cpp
  Launch/ContractionLaunch.cpp
  Launch/Gathers.cpp
  Launch/GroupLaunch.cpp
  Launch/MapLaunch.cpp
  Launch/MaskProbe.cpp
  Launch/PackedWeights.cpp
  Launch/PanelPacker.cpp
  Launch/ReduceLaunch.cpp
  Launch/ScanLaunch.cpp
  Launch/ScatterLaunch.cpp
  Launch/SortLaunch.cpp
  Launch/SourcePacker.cpp
  Launch/TileProgram.cpp
  Backend.cpp
  Binding.cpp
  Call.cpp
  CpuQuota.cpp
  Jit.cpp
  SpeedLimits.cpp
  Team.cpp
  Threads.cpp
  TiledRuns.cpp
  WeightsCache.cpp
  LINK PostfuseExecution Threads::Threads)
target_include_directories(PostfuseCpu SYSTEM PRIVATE
  ${POSTFUSE_XBYAK_INCLUDE}
  ${POSTFUSE_XXHASH_INCLUDE})
