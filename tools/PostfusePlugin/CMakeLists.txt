add_library(PostfusePlugin MODULE Plugin.cpp)
postfuse_configure_mlir(PostfusePlugin)
target_link_libraries(PostfusePlugin PRIVATE PostfuseEmbedding)
target_link_options(PostfusePlugin PRIVATE LINKER:--no-undefined)
set_target_properties(PostfusePlugin PROPERTIES PREFIX "" DEFINE_SYMBOL "")
set_source_files_properties(Plugin.cpp PROPERTIES COMPILE_OPTIONS
  -DPOSTFUSE_VERSION="${PROJECT_VERSION}")
