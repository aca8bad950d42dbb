postfuse_unit_test(postfuse-onednn-readers-test ReadersTest.cpp
  LINK PostfuseOneDnnReaders)

if(POSTFUSE_ONEDNN_PREFIX)
  postfuse_unit_test(postfuse-onednn-test USES_MLIR AgreementTest.cpp
    LINK PostfuseFrontend PostfuseOneDnn DNNL::dnnl)
endif()
