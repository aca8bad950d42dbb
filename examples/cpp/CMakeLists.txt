cmake_minimum_required(VERSION 3.25)
project(postfuse-cpp-example LANGUAGES CXX)

find_package(postfuse REQUIRED COMPONENTS compiler)

add_executable(recurrence Recurrence.cpp)
target_compile_features(recurrence PRIVATE cxx_std_20)
target_link_libraries(recurrence PRIVATE postfuse::compiler)
