postfuse_library(PostfuseEmbedding USES_MLIR
  Pipelines.cpp
  Registration.cpp
  LINK PostfuseCompiler PostfuseHost PostfuseToLinalg)

# Appends to the list `variable` `library` and those of ours that it links.
function(postfuse_collect_libraries variable library)
  if(NOT library MATCHES "^Postfuse" OR library IN_LIST ${variable})
    return()
  endif()
  list(APPEND ${variable} ${library})
  get_target_property(linked ${library} LINK_LIBRARIES)
  foreach(next IN LISTS linked)
    postfuse_collect_libraries(${variable} ${next})
  endforeach()
  return(PROPAGATE ${variable})
endfunction()

# What a host links: all of the compiler in one archive. It is static so that
# the host has one copy of MLIR, whether that is static or shared.
set(libraries)
postfuse_collect_libraries(libraries PostfuseEmbedding)
list(TRANSFORM libraries REPLACE ".+" "$<TARGET_OBJECTS:\\0>"
  OUTPUT_VARIABLE objects)
add_library(postfuse-mlir STATIC ${objects})
add_dependencies(postfuse-mlir postfuse-headers ${libraries})
set_target_properties(postfuse-mlir PROPERTIES LINKER_LANGUAGE CXX)
target_link_libraries(postfuse-mlir INTERFACE ${POSTFUSE_MLIR_LIBRARIES})
target_compile_features(postfuse-mlir INTERFACE cxx_std_20)
target_include_directories(postfuse-mlir INTERFACE
  $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include>)
target_include_directories(postfuse-mlir SYSTEM INTERFACE
  "$<BUILD_INTERFACE:${PROJECT_BINARY_DIR}/include;${LLVM_INCLUDE_DIRS};${MLIR_INCLUDE_DIRS}>")

# The graph dialect's headers, as a host includes them.
set(roots ${PROJECT_SOURCE_DIR}/dialects ${PROJECT_BINARY_DIR}/dialects
  ${PROJECT_SOURCE_DIR}/lib)
add_custom_command(OUTPUT headers.stamp
  COMMAND ${CMAKE_COMMAND} "-DHEADERS=Graph/Ops.h;Graph/Tensors.h"
    "-DROOTS=${roots}" -DDESTINATION=${PROJECT_BINARY_DIR}/include/postfuse
    -DSTAMP=${CMAKE_CURRENT_BINARY_DIR}/headers.stamp
    -P ${PROJECT_SOURCE_DIR}/cmake/PublishHeaders.cmake
  DEPENDS postfuse-generated ${PROJECT_SOURCE_DIR}/cmake/PublishHeaders.cmake
  DEPFILE headers.stamp.d VERBATIM)
add_custom_target(postfuse-headers DEPENDS headers.stamp)
