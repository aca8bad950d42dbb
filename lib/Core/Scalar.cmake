# Scalar programs: what they mean and how they are built.
target_sources(PostfuseCore PRIVATE
  Encoding.cpp
  Evaluate.cpp
  Program.cpp
  ProgramBuilder.cpp
  ScalarOps.cpp
  Simplify.cpp)
