# Finds oneDNN, as DNNL::dnnl, for the benchmark and the tests that compare with it.

set(POSTFUSE_ONEDNN_PREFIX "" CACHE PATH
  "Where oneDNN 3.13 or later, built with GNU OpenMP, is installed")
if(NOT POSTFUSE_ONEDNN_PREFIX)
  return()
endif()

find_package(dnnl 3.13 CONFIG REQUIRED
  PATHS ${POSTFUSE_ONEDNN_PREFIX} NO_DEFAULT_PATH)
# oneDNN may need a newer C++ library than the linker's, and brings it along.
target_link_options(DNNL::dnnl INTERFACE LINKER:--allow-shlib-undefined)
