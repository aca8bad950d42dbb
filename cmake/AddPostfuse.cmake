# The functions that every directory declares its targets with.

# postfuse_find(LIBRARY|PATH|PROGRAM variable name debian-package)
function(postfuse_find kind variable name package)
  cmake_language(CALL find_${kind} ${variable} ${name})
  if(NOT ${variable})
    message(FATAL_ERROR "postfuse needs ${name}. Install it (on Debian: "
      "${package}) or set ${variable}.")
  endif()
endfunction()

# Gives `target` the project's warnings, float rules and include roots.
function(postfuse_configure target)
  target_compile_options(${target} PRIVATE
    -Wall -Wextra -Wno-unused-parameter -Wno-missing-field-initializers
    -ffp-contract=off)
  # Clang reports libstdc++ 12's own use of get_temporary_buffer in stable_sort.
  target_compile_options(${target} PRIVATE
    $<$<CXX_COMPILER_ID:Clang>:-Wno-deprecated-declarations>)
  target_include_directories(${target} PRIVATE
    ${PROJECT_SOURCE_DIR}/include ${PROJECT_SOURCE_DIR}/lib)
endfunction()

# The same for a target that includes MLIR.
function(postfuse_configure_mlir target)
  postfuse_configure(${target})
  target_include_directories(${target} PRIVATE
    ${PROJECT_SOURCE_DIR}/dialects ${PROJECT_SOURCE_DIR}/passes)
  target_include_directories(${target} SYSTEM PRIVATE
    ${LLVM_INCLUDE_DIRS} ${MLIR_INCLUDE_DIRS}
    ${PROJECT_BINARY_DIR}/dialects ${PROJECT_BINARY_DIR}/passes)
  if(NOT LLVM_ENABLE_RTTI)
    target_compile_options(${target} PRIVATE -fno-rtti)
  endif()
  # Without the timestamps, a header that ccache kept is as good as a new one.
  target_compile_options(${target} PRIVATE
    "$<$<CXX_COMPILER_ID:Clang>:SHELL:-Xclang -fno-pch-timestamp>")
  if(TARGET MLIR AND TARGET LLVM)
    target_link_libraries(${target} PUBLIC MLIR LLVM)
  else()
    get_property(components GLOBAL PROPERTY MLIR_ALL_LIBS)
    target_link_libraries(${target} PUBLIC ${components})
  endif()
  add_dependencies(${target} postfuse-generated)
  if(NOT target STREQUAL postfuse-precompiled)
    target_precompile_headers(${target} REUSE_FROM postfuse-precompiled)
  endif()
endfunction()

# postfuse_library(name [USES_MLIR] sources... [LINK libraries...])
function(postfuse_library name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "USES_MLIR" "" "LINK")
  add_library(${name} STATIC ${arg_UNPARSED_ARGUMENTS})
  target_link_libraries(${name} PUBLIC ${arg_LINK})
  if(arg_USES_MLIR)
    postfuse_configure_mlir(${name})
  else()
    postfuse_configure(${name})
  endif()
endfunction()

# postfuse_program(name [USES_MLIR] sources... [LINK libraries...])
function(postfuse_program name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "USES_MLIR" "" "LINK")
  add_executable(${name} ${arg_UNPARSED_ARGUMENTS})
  target_link_libraries(${name} PRIVATE ${arg_LINK})
  if(arg_USES_MLIR)
    # The precompiled header is built for libraries, and has to match.
    set_target_properties(${name} PROPERTIES POSITION_INDEPENDENT_CODE OFF)
    target_compile_options(${name} PRIVATE -fPIC)
    postfuse_configure_mlir(${name})
  else()
    postfuse_configure(${name})
  endif()
endfunction()

add_custom_target(postfuse-generated)

# postfuse_tablegen(file.td output generator-flags...)
function(postfuse_tablegen definitions output)
  set(LLVM_TARGET_DEFINITIONS ${definitions})
  list(TRANSFORM MLIR_INCLUDE_DIRS PREPEND -I OUTPUT_VARIABLE includes)
  mlir_tablegen(${output} ${ARGN} ${includes} -I${PROJECT_SOURCE_DIR}/dialects)
  file(RELATIVE_PATH path ${PROJECT_BINARY_DIR}
    ${CMAKE_CURRENT_BINARY_DIR}/${output})
  string(MAKE_C_IDENTIFIER "generate_${path}" target)
  add_custom_target(${target} DEPENDS ${TABLEGEN_OUTPUT})
  add_dependencies(postfuse-generated ${target})
endfunction()

# Generates the classes of the dialect `name` from Ops.td.
function(postfuse_dialect name)
  postfuse_tablegen(Ops.td Dialect.h.inc -gen-dialect-decls -dialect=${name})
  postfuse_tablegen(Ops.td Dialect.cpp.inc -gen-dialect-defs -dialect=${name})
  postfuse_tablegen(Ops.td Enums.h.inc -gen-enum-decls)
  postfuse_tablegen(Ops.td Enums.cpp.inc -gen-enum-defs)
  postfuse_tablegen(Ops.td Attributes.h.inc -gen-attrdef-decls
    -attrdefs-dialect=${name})
  postfuse_tablegen(Ops.td Attributes.cpp.inc -gen-attrdef-defs
    -attrdefs-dialect=${name})
  postfuse_tablegen(Ops.td Ops.h.inc -gen-op-decls)
  postfuse_tablegen(Ops.td Ops.cpp.inc -gen-op-defs)
endfunction()

# Parsing MLIR's headers is most of the time that a file takes to compile.
file(CONFIGURE OUTPUT ${PROJECT_BINARY_DIR}/Precompiled.cpp CONTENT "")
add_library(postfuse-precompiled OBJECT ${PROJECT_BINARY_DIR}/Precompiled.cpp)
postfuse_configure_mlir(postfuse-precompiled)
target_precompile_headers(postfuse-precompiled PRIVATE
  ${PROJECT_SOURCE_DIR}/cmake/Precompiled.h)
