// Runs the module of test/Tools/Inputs/layer.mlir, as docs/c-api.md shows.

#include <postfuse/postfuse.h>

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static void check(PostfuseError *error) {
  if (!error)
    return;
  fprintf(stderr, "%s\n", postfuseErrorMessage(error));
  postfuseReleaseError(error);
  exit(1);
}

int main(int argc, char **argv) {
  uint8_t x[2][2] = {{1, 2}, {200, 100}};
  int8_t w[3][2] = {{1, 0}, {0, -1}, {3, 4}};
  int8_t y[2][3];
  DLTensor arguments[] = {
      {x, {kDLCPU, 0}, 2, {kDLUInt, 8, 1}, (int64_t[]){2, 2}},
      {w, {kDLCPU, 0}, 2, {kDLInt, 8, 1}, (int64_t[]){3, 2}}};
  DLTensor result = {y, {kDLCPU, 0}, 2, {kDLInt, 8, 1}, (int64_t[]){2, 3}};

  PostfuseModule *module;
  PostfuseFunction *function;
  check(postfuseLoadFile(argv[1], &module));
  check(postfuseBind(module, NULL, arguments, 2, &function));
  postfuseReleaseModule(module);
  check(postfuseRun(function, arguments, 2, &result, 1));
  postfuseReleaseFunction(function);

  const int8_t expected[2][3] = {{2, 4, 10}, {52, -20, 127}};
  return memcmp(y, expected, sizeof y) != 0;
}
