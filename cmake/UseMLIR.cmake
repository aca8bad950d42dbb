# Finds MLIR, and declares what is generated from it. Each other library is found
# by the directory that uses it.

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

if(TARGET MLIR AND TARGET LLVM)
  set(POSTFUSE_MLIR_LIBRARIES MLIR LLVM)
else()
  get_property(POSTFUSE_MLIR_LIBRARIES GLOBAL PROPERTY MLIR_ALL_LIBS)
endif()

add_library(postfuse-mlir-libraries INTERFACE)
target_link_libraries(postfuse-mlir-libraries INTERFACE ${POSTFUSE_MLIR_LIBRARIES})

# Sets `variable` to the files of the static libraries among the imported targets
# that follow. The targets themselves would bring the shared LLVM, and packages
# such as zstd for parts of LLVM that we do not use.
function(postfuse_find_archives variable)
  set(${variable})
  foreach(library IN LISTS ARGN)
    if(NOT TARGET ${library})
      continue()
    endif()
    get_target_property(imported ${library} IMPORTED)
    get_target_property(type ${library} TYPE)
    if(imported AND type STREQUAL STATIC_LIBRARY)
      get_target_property(file ${library} LOCATION)
      list(APPEND ${variable} ${file})
    endif()
  endforeach()
  return(PROPAGATE ${variable})
endfunction()

get_property(mlir_components GLOBAL PROPERTY MLIR_ALL_LIBS)
postfuse_find_archives(mlir_archives ${mlir_components})
postfuse_find_archives(llvm_archives LLVMSupport LLVMDemangle)
if(POSTFUSE_PRIVATE_MLIR AND TARGET MLIR AND mlir_archives AND llvm_archives)
  find_package(Threads REQUIRED)
  list(JOIN mlir_archives "," archives)
  add_library(postfuse-mlir-archives INTERFACE)
  target_link_libraries(postfuse-mlir-archives INTERFACE
    "$<LINK_GROUP:RESCAN,${archives}>" ${llvm_archives} Threads::Threads
    ${CMAKE_DL_LIBS})
endif()

# Gives `target` its own copy of just the parts of MLIR that it uses, if MLIR has
# static libraries beside the shared one. Loading the shared MLIR and LLVM alone
# makes 70 MiB resident.
function(postfuse_link_mlir_privately target)
  if(TARGET postfuse-mlir-archives)
    set_target_properties(${target} PROPERTIES POSTFUSE_LINKS_ARCHIVES ON)
    target_link_options(${target} PRIVATE LINKER:--gc-sections)
  endif()
endfunction()

add_custom_target(postfuse-generated)

# postfuse_tablegen(file.td output generator-flags...)
# MLIR's own function would bring LLVM's modules, and with them cache entries and
# files, into a project that includes this one.
function(postfuse_tablegen definitions output)
  set(includes ${CMAKE_CURRENT_SOURCE_DIR} ${PROJECT_SOURCE_DIR}/dialects
    ${MLIR_INCLUDE_DIRS})
  list(TRANSFORM includes PREPEND -I)
  add_custom_command(OUTPUT ${output}
    COMMAND ${MLIR_TABLEGEN_EXE} ${ARGN} ${includes} --write-if-changed
      ${CMAKE_CURRENT_SOURCE_DIR}/${definitions} -o ${output} -d ${output}.d
    DEPENDS ${definitions} ${MLIR_TABLEGEN_EXE} DEPFILE ${output}.d VERBATIM)
  file(RELATIVE_PATH path ${PROJECT_BINARY_DIR}
    ${CMAKE_CURRENT_BINARY_DIR}/${output})
  string(MAKE_C_IDENTIFIER "postfuse_generate_${path}" target)
  add_custom_target(${target} DEPENDS ${output})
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
