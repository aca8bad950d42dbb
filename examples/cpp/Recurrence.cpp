// Applies a layer to its own result again and again, with the state in buffers
// where the layer runs. The argument is the target: cpu (the default) or
// vulkan.

#include <postfuse/postfuse.hpp>

#include <array>
#include <iostream>

namespace pf = postfuse::api;

constexpr std::string_view source = R"(
func.func @step(%state: tensor<1x2xf32>) -> tensor<1x2xf32> {
  %weights = arith.constant dense_resource<weights> : tensor<2x2xf32>
  %next = postfuse.inner_product %state, %weights
      : tensor<1x2xf32>, tensor<2x2xf32> -> tensor<1x2xf32>
  return %next : tensor<1x2xf32>
})";

/// They take two Fibonacci numbers to the next two.
constexpr std::array<float, 4> weights = {0, 1, 1, 1};

int main(int argc, char **argv) try {
  std::string target = argc > 1 ? argv[1] : "cpu";
  pf::CompileOptions options = {
      .deviceCode = target == "vulkan",
      .resources = {{"weights", std::as_bytes(std::span(weights))}}};
  pf::Function step = pf::compile(source, options).bind({}, {.target = target});

  std::array<float, 2> state = {0, 1};
  std::array<int64_t, 2> shape = {1, 2};
  pf::Buffer current = step.allocate(sizeof state);
  pf::Buffer next = step.allocate(sizeof state);
  current.write(std::as_bytes(std::span(state)));
  for (int count = 0; count < 20; ++count) {
    step.run(std::array{current.tensor(pf::dataTypeOf<float>(), shape)},
             std::array{next.tensor(pf::dataTypeOf<float>(), shape)});
    std::swap(current, next);
  }
  current.read(std::as_writable_bytes(std::span(state)));

  std::cout << "Fibonacci number 20 is " << state[0] << '\n';
  return state[0] != 6765;
} catch (const pf::Error &error) {
  std::cerr << "error: " << error.what() << '\n';
  return 1;
}
