# For a build that pip starts: clang 22, lld and ccache, which build the package
# fastest, where they are installed and the user has not chosen otherwise.

find_program(POSTFUSE_CLANG clang-22)
find_program(POSTFUSE_CLANGXX clang++-22)
if(POSTFUSE_CLANG AND POSTFUSE_CLANGXX AND NOT DEFINED ENV{CXX}
   AND NOT CMAKE_CXX_COMPILER)
  set(CMAKE_C_COMPILER ${POSTFUSE_CLANG})
  set(CMAKE_CXX_COMPILER ${POSTFUSE_CLANGXX})
  find_program(POSTFUSE_LLD ld.lld-22)
  if(POSTFUSE_LLD)
    set(CMAKE_SHARED_LINKER_FLAGS_INIT -fuse-ld=lld)
  endif()
endif()

# ccache needs these settings for files that use a precompiled header.
find_program(POSTFUSE_CCACHE ccache)
if(POSTFUSE_CCACHE AND NOT DEFINED ENV{CMAKE_CXX_COMPILER_LAUNCHER})
  set(CMAKE_CXX_COMPILER_LAUNCHER ${CMAKE_COMMAND} -E env CCACHE_DEPEND=1
    CCACHE_SLOPPINESS=pch_defines,time_macros,include_file_mtime,include_file_ctime
    ${POSTFUSE_CCACHE} CACHE STRING "What runs the compiler")
endif()
