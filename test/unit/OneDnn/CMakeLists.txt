postfuse_unit_test(postfuse-onednn-readers-test ReadersTest.cpp
  LINK PostfuseOneDnnReaders)

if(POSTFUSE_ONEDNN_PREFIX)
  find_package(dnnl 3.13 CONFIG REQUIRED
    PATHS ${POSTFUSE_ONEDNN_PREFIX} NO_DEFAULT_PATH)
  postfuse_unit_test(postfuse-onednn-test USES_MLIR AgreementTest.cpp
    LINK PostfuseFrontend PostfuseOneDnn DNNL::dnnl)
  # oneDNN may need a newer C++ library than the linker's, and brings it along.
  target_link_options(postfuse-onednn-test PRIVATE
    LINKER:--allow-shlib-undefined)
endif()
