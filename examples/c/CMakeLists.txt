cmake_minimum_required(VERSION 3.25)
project(postfuse-c-example LANGUAGES C)

find_package(postfuse REQUIRED COMPONENTS compiler)

add_executable(layer layer.c)
target_link_libraries(layer PRIVATE postfuse::compiler)
