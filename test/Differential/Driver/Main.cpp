// Runs graphs for compare.py, many in one process. Each line of the input is a
// case in JSON. The answer is a line that names each route as it is entered, so
// that a crash has a place, and then a line with the outcome. A case with no
// routes asks for the reference's results.

#include "Case.h"

#include "Core/Support/Error.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/ADT/StringSwitch.h"
#include "llvm/Support/JSON.h"

#include <iostream>

namespace json = llvm::json;

namespace postfuse {

/// `{"type": "f32", "shape": [2], "data": "0000803f00000040"}`
// NOLINTNEXTLINE(misc-use-internal-linkage): llvm::json finds it by argument.
bool fromJSON(const json::Value &value, Array &array, json::Path path) {
  json::ObjectMapper mapper(value, path);
  std::string type;
  std::string digits;
  std::string bytes;
  if (!mapper || !mapper.map("type", type) || !mapper.map("data", digits) ||
      !mapper.map("shape", array.shape) || !llvm::tryGetFromHex(digits, bytes))
    return false;
  llvm::append_range(array.data, std::as_bytes(std::span(bytes)));
  const auto *traits =
      std::ranges::find(elementTraits, type, &ElementTraits::name);
  array.type = static_cast<ElementType>(traits - std::begin(elementTraits));
  return traits != std::end(elementTraits);
}

namespace differential {
namespace {

struct Request {
  std::string text;
  std::vector<Array> arguments;
  std::vector<uint64_t> approximate;
  std::vector<std::string> routes;
  CompileOptions options;
  Variation variation;
};

bool fromJSON(const json::Value &value, Request &request, json::Path path) {
  json::ObjectMapper mapper(value, path);
  std::string guard;
  if (!mapper || !mapper.map("guard", guard))
    return false;
  if (guard != "none")
    request.variation.guard =
        guard == "start" ? GuardPages::Side::Start : GuardPages::Side::End;
  return mapper.map("text", request.text) &&
         mapper.map("arguments", request.arguments) &&
         mapper.map("approximate", request.approximate) &&
         mapper.map("routes", request.routes) &&
         mapper.map("fold", request.options.foldConstants) &&
         mapper.map("optimize", request.variation.optimizes) &&
         mapper.map("plant", request.variation.fault) &&
         mapper.map("force", request.options.forceShiftToLinear);
}

void say(json::Object object) {
  llvm::outs() << json::Value(std::move(object)) << '\n';
  llvm::outs().flush();
}

void follow(const std::string &route, Case &test) {
  auto *check = llvm::StringSwitch<void (*)(Case &)>(route)
                    .Case("passes", checkPasses)
                    .Case("interfaces", checkInterfaces)
                    .Case("x86", checkX86)
                    .Case("vulkan", checkVulkan)
                    .Case("linalg", checkLinalg)
                    .Default(nullptr);
  if (!check)
    fail("expected the name of a route, got '", route, "'");
  say(json::Object{{"route", route}});
  check(test);
}

json::Object answer(Compiler &compiler, llvm::StringRef line) {
  llvm::Expected<Request> request = json::parse<Request>(line);
  if (!request)
    fail(llvm::toString(request.takeError()));
  Case test(compiler, request->text, std::move(request->arguments));
  test.options = request->options;
  test.variation = request->variation;
  test.approximate.insert(request->approximate.begin(),
                          request->approximate.end());
  for (const std::string &route : request->routes)
    follow(route, test);

  json::Array results;
  if (request->routes.empty())
    for (const Array &result : test.expected)
      results.push_back(
          llvm::toHex({reinterpret_cast<const char *>(result.data.data()),
                       result.data.size()}));
  return json::Object{{"results", std::move(results)},
                      {"events", json::Array(test.events)}};
}

} // namespace
} // namespace differential
} // namespace postfuse

int main() {
  using namespace postfuse::differential;
  postfuse::Compiler compiler;
  std::ios::sync_with_stdio(false);
  for (std::string line; std::getline(std::cin, line);) {
    try {
      say(answer(compiler, line));
    } catch (const std::exception &error) {
      say(json::Object{{"fault", std::string(error.what())}});
    }
  }
}
