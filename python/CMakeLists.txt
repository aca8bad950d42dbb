# The package `postfuse`. In a build tree it imports with PYTHONPATH set to this
# directory's build folder; a wheel holds the install component `python`.

find_package(Python 3.11 COMPONENTS Interpreter Development.Module
  ${SKBUILD_SABI_COMPONENT})
if(NOT Python_FOUND)
  message(FATAL_ERROR "The Python package needs Python 3.11 or later, with its "
    "headers (on Debian: python3-dev).")
endif()

# Sets `variable` to what `call` returns in the Python package `package`.
function(postfuse_ask_python variable package call)
  execute_process(
    COMMAND ${Python_EXECUTABLE} -c "import ${package}; print(${package}.${call})"
    OUTPUT_VARIABLE answer OUTPUT_STRIP_TRAILING_WHITESPACE
    RESULT_VARIABLE failed ERROR_QUIET)
  if(failed)
    message(FATAL_ERROR "The Python package needs ${package}. Run: "
      "${Python_EXECUTABLE} -m pip install ${package}")
  endif()
  set(${variable} ${answer} PARENT_SCOPE)
endfunction()

postfuse_ask_python(numpy_headers numpy "get_include()")
postfuse_ask_python(nanobind_ROOT nanobind "cmake_dir()")
find_package(nanobind CONFIG REQUIRED)

set(package ${CMAKE_CURRENT_BINARY_DIR}/postfuse)
add_custom_target(postfuse-python)

# postfuse_python_extension(name library sources...) makes the module
# postfuse._name, which calls the shared `library`.
function(postfuse_python_extension name library)
  set(target postfuse-python-${name})
  nanobind_add_module(${target} NB_STATIC NB_SUPPRESS_WARNINGS NOMINSIZE
    STABLE_ABI NB_DOMAIN postfuse ${ARGN})
  postfuse_configure(${target})
  target_include_directories(${target} SYSTEM PRIVATE ${numpy_headers})
  target_link_libraries(${target} PRIVATE ${library} postfuse)
  set_target_properties(${target} PROPERTIES OUTPUT_NAME _${name}
    LIBRARY_OUTPUT_DIRECTORY ${package}
    BUILD_WITH_INSTALL_RPATH ON INSTALL_RPATH $ORIGIN)
  add_dependencies(postfuse-python ${target})
  if(SKBUILD)
    # A wheel holds no links, so the file itself takes the name that is loaded.
    set_property(TARGET ${library} PROPERTY VERSION)
    set_target_properties(${library} PROPERTIES BUILD_WITH_INSTALL_RPATH ON)
  else()
    set_property(TARGET ${target} APPEND PROPERTY INSTALL_RPATH $ORIGIN/../../lib)
  endif()
  # Else CMake would pad the library's search path with the current folder.
  if(SKBUILD OR POSTFUSE_INSTALL)
    install(TARGETS ${target} ${library}
      LIBRARY DESTINATION postfuse COMPONENT python EXCLUDE_FROM_ALL NAMELINK_SKIP)
  endif()
endfunction()

postfuse_python_extension(runtime postfuse
  native/BorrowedTensor.cpp native/Function.cpp native/OutputPool.cpp
  native/Runtime.cpp)
target_link_libraries(postfuse-python-runtime PRIVATE PostfuseFile)
target_include_directories(postfuse-python-runtime SYSTEM PRIVATE
  ${POSTFUSE_XXHASH_INCLUDE})
postfuse_python_extension(compiler postfuse-compiler native/Compiler.cpp)

if(SKBUILD)
  set(notices ${SKBUILD_METADATA_DIR}/licenses)
  postfuse_install_notices(${notices} COMPONENT python)
  # The extensions also hold nanobind, its hash table, and NumPy's inline functions.
  file(GLOB nanobind_notice ${nanobind_ROOT}/../../nanobind-*.dist-info/licenses/LICENSE)
  file(GLOB numpy_notice ${numpy_headers}/../../../numpy-*.dist-info/licenses/LICENSE.txt)
  file(READ ${nanobind_ROOT}/../ext/robin_map/include/tsl/robin_map.h header)
  string(REGEX MATCH "^[^#]*" header_comment "${header}")
  set(robin-map_notice ${CMAKE_CURRENT_BINARY_DIR}/robin-map.txt)
  file(WRITE ${robin-map_notice} "${header_comment}")
  foreach(name nanobind numpy robin-map)
    install(FILES ${${name}_notice} DESTINATION ${notices} RENAME ${name}.txt
      COMPONENT python)
  endforeach()
endif()

# Links put the sources beside the extensions, so an edit needs no build.
file(GLOB sources CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR}/postfuse
  postfuse/*.py postfuse/*.pyi postfuse/py.typed)
file(MAKE_DIRECTORY ${package})
foreach(source ${sources} generation onnx torch)
  file(CREATE_LINK ${CMAKE_CURRENT_SOURCE_DIR}/postfuse/${source}
    ${package}/${source} SYMBOLIC)
endforeach()

if(POSTFUSE_BUILD_TESTS)
  add_test(NAME python COMMAND ${Python_EXECUTABLE} -m pytest -q
    WORKING_DIRECTORY ${PROJECT_SOURCE_DIR})
  set_tests_properties(python PROPERTIES
    ENVIRONMENT PYTHONPATH=${CMAKE_CURRENT_BINARY_DIR}
    ENVIRONMENT_MODIFICATION PATH=path_list_prepend:${PROJECT_BINARY_DIR}/bin)
endif()
