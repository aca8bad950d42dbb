postfuse_program(postfuse-differential USES_MLIR
  Backends.cpp
  Case.cpp
  Faults.cpp
  Interfaces.cpp
  Main.cpp
  Passes.cpp
  LINK PostfuseFrontend PostfuseLinalgRoute)
# Faults.cpp stands between the runtime and `findTileCuts`.
target_link_options(postfuse-differential PRIVATE
  LINKER:--wrap=_ZN8postfuse12findTileCutsERKNS_7StepRunE)
