# The tests build the examples against an installed tree. This target is for the
# linter, which needs their commands.
file(GLOB sources CONFIGURE_DEPENDS
  ${PROJECT_SOURCE_DIR}/examples/*/*.c ${PROJECT_SOURCE_DIR}/examples/*/*.cpp)
add_library(postfuse-examples OBJECT EXCLUDE_FROM_ALL ${sources})
target_link_libraries(postfuse-examples PRIVATE postfuse::mlir postfuse::runtime)
