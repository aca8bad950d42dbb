#include "postfuse-translate/Trial.h"

#include "Compiler/Reference/Interpreter.h"
#include "Core/Support/Error.h"
#include "Graph/Tensors.h"
#include "OneDnn/ImportProblem.h"
#include "Support/Arguments.h"
#include "Support/Compare.h"
#include "Support/Elements.h"
#include "Support/Measure.h"

#include <cstring>

using namespace mlir;

namespace postfuse::tools {
namespace {

ImportedFunction importAlone(const onednn::Problem &problem,
                             const std::shared_ptr<MLIRContext> &context) {
  ImportedFunction imported{
      context, ModuleOp::create(UnknownLoc::get(context.get())),
      onednn::importProblem(problem, "main", *context).release()};
  imported.module->push_back(imported.function);
  return imported;
}

/// Replaces each 32-bit item of `array` with what `change` makes of it.
template <typename Number, typename Change>
void transform(Array &array, Change change) {
  for (size_t at = 0; at < array.data.size(); at += sizeof(Number)) {
    Number number = 0;
    std::memcpy(&number, &array.data[at], sizeof(Number));
    number = change(number);
    std::memcpy(&array.data[at], &number, sizeof(Number));
  }
}

/// Keeps scales away from 0 and zero points near it, or else most results would
/// saturate and hide an error.
void tame(Array &array, StringRef name) {
  constexpr int32_t zeroPointLimit = 8;
  if (name.ends_with("_scale") && array.type == ElementType::F32)
    transform<float>(array, [&](float scale) {
      // The sum of 8-bit products is some hundred times the range of a byte.
      constexpr float weightsFactor = 1.0F / 1024;
      return (1 + scale / 2) * (name == "wei_scale" ? weightsFactor : 1);
    });
  if (name.ends_with("_zero_point") && array.type == ElementType::S32)
    transform<int32_t>(array,
                       [](int32_t point) { return point % zeroPointLimit; });
}

/// The shapes are those of the same problem with no run-time extents.
std::vector<Array> makeArguments(onednn::Problem problem, MLIRContext &context,
                                 uint64_t seed) {
  problem.source.runtimeAxes = problem.second.runtimeAxes = 0;
  OwningOpRef<func::FuncOp> fixed =
      onednn::importProblem(problem, "fixed", context);
  std::mt19937_64 generator(seed);
  std::vector<Array> arrays;
  for (BlockArgument argument : fixed->getArguments()) {
    arrays.push_back(makeRandomArray(graph::elementTypeOf(argument),
                                     graph::tensorTypeOf(argument).getShape(),
                                     generator));
    tame(arrays.back(), cast<NameLoc>(argument.getLoc()).getName());
  }
  return arrays;
}

} // namespace

Trial::Trial(const onednn::Problem &problem,
             const std::shared_ptr<MLIRContext> &context, Backend &backend,
             const CommandLine &line)
    : options(line.compile), imported(importAlone(problem, context)),
      module(std::make_shared<Module>(Compiler::compile(imported, options))),
      arguments(makeArguments(problem, *context, line.seed)),
      call(module->plan, arguments, solveSymbols(module->plan, arguments)),
      function(module, backend, call.arguments()) {}

void Trial::check() const {
  function.run(call.arguments(), call.results());
  if (!call.hasCleanPadding(0))
    fail("the padding of the result is not zero");
  if (std::optional<std::string> mismatch = findMismatch(
          call.readResults().front(),
          reference::interpret(imported.function, call.readArguments(),
                               reference::ErrorModel{options.fastMath})
              .front()))
    fail(*mismatch);
}

double Trial::measureSeconds() const {
  return measure([&](int calls) {
           return function.time(call.arguments(), call.results(), calls);
         })
      .least;
}

} // namespace postfuse::tools
