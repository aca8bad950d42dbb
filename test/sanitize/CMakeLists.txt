add_library(postfuse-annotate-pool MODULE EXCLUDE_FROM_ALL AnnotatePool.cpp)
postfuse_configure(postfuse-annotate-pool)
target_include_directories(postfuse-annotate-pool SYSTEM PRIVATE
  ${POSTFUSE_PTHREADPOOL_INCLUDE})
