cmake_minimum_required(VERSION 3.25)
project(host-compiler LANGUAGES C CXX)

find_package(postfuse 0.1 REQUIRED COMPONENTS mlir)
add_executable(host-compiler Main.cpp Passes.cpp)
target_link_libraries(host-compiler PRIVATE postfuse::mlir)
