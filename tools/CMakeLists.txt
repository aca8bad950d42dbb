add_subdirectory(postfuse-opt)
