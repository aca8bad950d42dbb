// Compiles a quantized layer, says what became of it, and runs it. Given a
// path, it also saves the module there and runs what it loads back.
//
//   cc layer.c $(pkg-config --cflags --libs postfuse-compiler) -o layer

#include <postfuse/compile.h>

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static const char source[] =
    "func.func @layer(%x: tensor<?x2xui8>,\n"
    "    %w: tensor<3x2xi8> {postfuse.constant}) -> tensor<?x3xi8> {\n"
    "  %0 = postfuse.inner_product %x, %w\n"
    "      : tensor<?x2xui8>, tensor<3x2xi8> -> tensor<?x3xi32>\n"
    "  %1 = postfuse.shift right %0 by 2 : tensor<?x3xi32>\n"
    "  %2 = postfuse.reorder %1 : tensor<?x3xi32> -> tensor<?x3xi8>\n"
    "  return %2 : tensor<?x3xi8>\n"
    "}\n";

static void check(PostfuseError *error) {
  if (!error)
    return;
  fprintf(stderr, "error: %s\n", postfuseErrorMessage(error));
  postfuseReleaseError(error);
  exit(1);
}

int main(int argc, char **argv) {
  PostfuseCompileOptions options = {.size = sizeof options, .name = "layer"};
  PostfuseModule *module;
  check(postfuseCompile(source, strlen(source), &options, &module));
  if (argc > 1) {
    check(postfuseSaveFile(module, argv[1]));
    postfuseReleaseModule(module);
    check(postfuseLoadFile(argv[1], &module));
  }
  const char *explanation;
  check(postfuseExplain(module, &explanation));
  fputs(explanation, stdout);

  uint8_t x[2][2] = {{1, 2}, {200, 100}};
  int8_t w[3][2] = {{1, 0}, {0, -1}, {3, 4}};
  int8_t y[2][3];
  DLTensor arguments[] = {
      {x, {kDLCPU, 0}, 2, {kDLUInt, 8, 1}, (int64_t[]){2, 2}},
      {w, {kDLCPU, 0}, 2, {kDLInt, 8, 1}, (int64_t[]){3, 2}}};
  DLTensor result = {y, {kDLCPU, 0}, 2, {kDLInt, 8, 1}, (int64_t[]){2, 3}};

  // Binding packs w. Each run then reads only x.
  PostfuseFunction *function;
  check(postfuseBind(module, NULL, arguments, 2, &function));
  postfuseReleaseModule(module);
  check(postfuseRun(function, arguments, 2, &result, 1));
  postfuseReleaseFunction(function);

  for (int row = 0; row < 2; ++row)
    printf("%d %d %d\n", y[row][0], y[row][1], y[row][2]);
  const int8_t expected[2][3] = {{0, -1, 2}, {50, -25, 127}};
  return memcmp(y, expected, sizeof y) != 0;
}
