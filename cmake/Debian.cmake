# The packages that cpack makes: postfuse-runtime, and postfuse on top of it.

set(CPACK_GENERATOR DEB)
set(CPACK_SOURCE_GENERATOR "")
set(CPACK_VERBATIM_VARIABLES ON)
set(CPACK_PACKAGE_CONTACT "The postfuse authors")
set(CPACK_STRIP_FILES ON)
set(CPACK_DEB_COMPONENT_INSTALL ON)
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SECTION devel)
set(CPACK_DEBIAN_ENABLE_COMPONENT_DEPENDS ON)
set(CPACK_DEBIAN_PACKAGE_GENERATE_SHLIBS ON)
# dpkg-shlibdeps adds the packages of the shared libraries that we link.
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS_PRIVATE_DIRS ${PROJECT_BINARY_DIR}/lib)

set(CPACK_COMPONENTS_ALL runtime)
set(CPACK_COMPONENT_RUNTIME_DESCRIPTION
  "libpostfuse, its headers and postfuse-exec, which run modules without MLIR.")
set(CPACK_DEBIAN_RUNTIME_PACKAGE_NAME postfuse-runtime)
set(CPACK_DEBIAN_RUNTIME_PACKAGE_DEPENDS libdlpack-dev)
# The loader is opened at run time, and only for the Vulkan target.
set(CPACK_DEBIAN_RUNTIME_PACKAGE_RECOMMENDS libvulkan1)

if(NOT POSTFUSE_RUNTIME_ONLY)
  list(APPEND CPACK_COMPONENTS_ALL compiler)
  set(CPACK_COMPONENT_COMPILER_DESCRIPTION
    "The compiler: its programs, its libraries and a plugin for mlir-opt.")
  set(CPACK_COMPONENT_COMPILER_DEPENDS runtime)
  set(CPACK_DEBIAN_COMPILER_PACKAGE_NAME postfuse)
  # For host compilers, and for the plugin.
  set(CPACK_DEBIAN_COMPILER_PACKAGE_RECOMMENDS
    "libmlir-22-dev, llvm-22-dev, mlir-22-tools")
endif()

include(CPack)
