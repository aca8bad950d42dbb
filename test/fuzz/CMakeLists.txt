option(POSTFUSE_LIBFUZZER "Link the fuzz targets with libFuzzer" OFF)

postfuse_library(PostfuseFuzzEntry Entry.cpp)
postfuse_library(PostfuseFuzzReplay Replay.cpp)

# Without libFuzzer a target replays files, which seeds.test does.
function(postfuse_fuzz_target reader source library)
  set(target postfuse-fuzz-${reader})
  postfuse_program(${target} ${source} LINK ${library})
  if(POSTFUSE_LIBFUZZER)
    target_link_libraries(${target} PRIVATE PostfuseFuzzEntry -fsanitize=fuzzer)
  else()
    target_link_libraries(${target} PRIVATE PostfuseFuzzReplay)
  endif()
endfunction()

postfuse_fuzz_target(layout Layout.cpp PostfuseCore)
postfuse_fuzz_target(npy Npy.cpp PostfuseSupport)
postfuse_fuzz_target(onednn OneDnn.cpp PostfuseOneDnnReaders)
postfuse_fuzz_target(module Module.cpp PostfuseRuntime)

postfuse_library(PostfuseFuzzMutator Mutator.cpp LINK PostfuseFile)
if(POSTFUSE_LIBFUZZER)
  # As an object, since libFuzzer's weak reference takes nothing from an archive.
  target_sources(postfuse-fuzz-module PRIVATE $<TARGET_OBJECTS:PostfuseFuzzMutator>)
endif()
target_include_directories(PostfuseFuzzMutator SYSTEM PRIVATE
  ${POSTFUSE_XXHASH_INCLUDE})
target_include_directories(postfuse-fuzz-module SYSTEM PRIVATE
  ${POSTFUSE_XXHASH_INCLUDE})
