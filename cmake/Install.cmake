# What other projects get: the targets postfuse::*, installed or not.
#
# There are two components, each a Debian package. `runtime` needs no MLIR, and
# `compiler` is the rest.

set(runtime_targets postfuse postfuse-exec)
postfuse_publish(postfuse runtime)
postfuse_publish(postfuse-exec exec)
if(NOT POSTFUSE_RUNTIME_ONLY)
  foreach(name compile compiler lsp-server opt run translate)
    list(APPEND compiler_targets postfuse-${name})
    postfuse_publish(postfuse-${name} ${name})
  endforeach()
  if(TARGET PostfusePlugin)
    list(APPEND compiler_targets PostfusePlugin)
    postfuse_publish(PostfusePlugin plugin)
  endif()
  postfuse_publish(postfuse-mlir mlir)
endif()
target_include_directories(postfuse SYSTEM INTERFACE
  $<BUILD_INTERFACE:${POSTFUSE_DLPACK_INCLUDE}>)

if(NOT POSTFUSE_INSTALL)
  return()
endif()

include(CMakePackageConfigHelpers)
include(GNUInstallDirs)
set(package_directory ${CMAKE_INSTALL_LIBDIR}/cmake/postfuse)
set(staging ${PROJECT_BINARY_DIR}/package)

# Sets `variable` to the way from one GNUInstallDirs folder to another. Installed
# files find each other by such paths, so that the tree can be moved.
function(postfuse_way variable from to)
  file(RELATIVE_PATH way
    ${CMAKE_INSTALL_FULL_${from}} ${CMAKE_INSTALL_FULL_${to}})
  set(${variable} ${way} PARENT_SCOPE)
endfunction()

# Installs targets, and the file `export`.cmake that imports them.
function(postfuse_install_targets component export)
  postfuse_way(libraries BINDIR LIBDIR)
  # One search path serves the build tree too. To leave room for another, CMake
  # would pad it with empty entries, which stand for the current folder.
  set_property(TARGET ${ARGN} APPEND PROPERTY
    INSTALL_RPATH $ORIGIN $ORIGIN/${libraries})
  set_target_properties(${ARGN} PROPERTIES
    BUILD_WITH_INSTALL_RPATH ON INSTALL_RPATH_USE_LINK_PATH ON)
  install(TARGETS ${ARGN} EXPORT ${export}
    ARCHIVE COMPONENT ${component}
    LIBRARY DESTINATION ${CMAKE_INSTALL_LIBDIR} COMPONENT ${component}
    RUNTIME COMPONENT ${component}
    INCLUDES DESTINATION ${CMAKE_INSTALL_INCLUDEDIR})
  install(EXPORT ${export} NAMESPACE postfuse::
    DESTINATION ${package_directory} COMPONENT ${component})
endfunction()

# Installs a pkg-config file for the shared library `name`.
function(postfuse_install_pkgconfig component name description requires)
  postfuse_way(headers LIBDIR INCLUDEDIR)
  configure_file(cmake/postfuse.pc.in ${staging}/${name}.pc @ONLY)
  install(FILES ${staging}/${name}.pc
    DESTINATION ${CMAKE_INSTALL_LIBDIR}/pkgconfig COMPONENT ${component})
endfunction()

set(mlir_headers "/(Patterns|Pipelines|Registration)\\.h$")

postfuse_install_targets(runtime postfuse-runtime-targets ${runtime_targets})
postfuse_install_pkgconfig(runtime postfuse "Runs postfuse's modules" "")
install(DIRECTORY include/postfuse TYPE INCLUDE COMPONENT runtime
  REGEX ${mlir_headers} EXCLUDE)
configure_package_config_file(cmake/postfuse-config.cmake.in
  ${staging}/postfuse-config.cmake INSTALL_DESTINATION ${package_directory}
  NO_SET_AND_CHECK_MACRO NO_CHECK_REQUIRED_COMPONENTS_MACRO)
write_basic_package_version_file(${staging}/postfuse-config-version.cmake
  COMPATIBILITY SameMinorVersion)
install(FILES
  ${staging}/postfuse-config.cmake ${staging}/postfuse-config-version.cmake
  DESTINATION ${package_directory} COMPONENT runtime)
install(DIRECTORY examples DESTINATION ${CMAKE_INSTALL_DATADIR}/postfuse
  COMPONENT runtime REGEX "/(build|__pycache__)$" EXCLUDE)
install(DIRECTORY docs TYPE DOC COMPONENT runtime)
install(FILES README.md TYPE DOC COMPONENT runtime)
postfuse_install_notices(${CMAKE_INSTALL_DOCDIR}/licenses COMPONENT runtime)

if(NOT POSTFUSE_RUNTIME_ONLY)
  postfuse_install_targets(compiler postfuse-compiler-targets ${compiler_targets})
  postfuse_install_targets(compiler postfuse-mlir-targets postfuse-mlir)
  postfuse_install_pkgconfig(compiler postfuse-compiler
    "Compiles MLIR into postfuse's modules" postfuse)
  install(DIRECTORY include/postfuse TYPE INCLUDE COMPONENT compiler
    FILES_MATCHING REGEX ${mlir_headers})
  install(DIRECTORY ${PROJECT_BINARY_DIR}/include/postfuse TYPE INCLUDE
    COMPONENT compiler)
endif()

if(PROJECT_IS_TOP_LEVEL)
  include(cmake/Debian.cmake)
endif()
