// Runs a fuzz target on files, without libFuzzer. Fails if it refuses one.

#include "Target.h"

#include <fstream>
#include <iostream>
#include <span>

int main(int argc, char **argv) {
  int status = 0;
  for (const char *path : std::span(argv, argc).subspan(1)) {
    try {
      std::ifstream file(path, std::ios::binary);
      if (!file)
        postfuse::fail("cannot be read");
      postfuse::fuzz::exercise(
          std::string(std::istreambuf_iterator<char>(file), {}));
    } catch (const postfuse::Error &error) {
      std::cerr << path << ": " << error.what() << '\n';
      status = 1;
    }
  }
  return status;
}
