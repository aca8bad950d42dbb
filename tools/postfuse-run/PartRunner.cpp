#include "postfuse-run/PartRunner.h"

#include "Core/Support/Error.h"
#include "Runtime/Api/Guard.h"
#include "Support/Compare.h"
#include "Support/Elements.h"
#include "postfuse-run/HostArrays.h"

#include <iostream>

namespace postfuse::tools {

using runtime::Frame;

static Array copyOf(const DLTensor &tensor, ElementType type) {
  Array array = makeArray(type, std::span(tensor.shape, tensor.ndim));
  std::copy_n(runtime::addressOf(tensor), array.data.size(), array.data.data());
  extendItems(array);
  return array;
}

/// An exception cannot unwind through the host's code.
static void exitOnError(PostfuseError *error) {
  if (!error)
    return;
  std::cout.flush();
  std::cerr << "postfuse-run: error: " << error->message << '\n';
  std::_Exit(1);
}

std::string PartRunner::handle() {
  PartRunner *address = this;
  return {reinterpret_cast<const char *>(&address), sizeof(void *)};
}

template <void (PartRunner::*Method)(const Frame &)>
PostfuseError *PartRunner::enter(const PostfuseMemRef *site,
                                 const PostfuseMemRef *handle,
                                 const PostfuseMemRef *frame) {
  PartRunner &part = **static_cast<PartRunner **>(handle->data);
  return runtime::guard(
      [&] { (part.*Method)(Frame(part.subject.module->plan, *frame)); });
}

llvm::StringMap<void *> PartRunner::entryPoints() {
  return {{"_mlir_ciface_postfuseRunPart",
           reinterpret_cast<void *>(&enter<&PartRunner::run>)},
          {"_mlir_ciface_postfuseMeasurePart",
           reinterpret_cast<void *>(&enter<&PartRunner::measure>)},
          {"_mlir_ciface_postfuseExitOnError",
           reinterpret_cast<void *>(&exitOnError)}};
}

const runtime::Function &PartRunner::bound(const Frame &frame) {
  if (function)
    return *function;
  Stopwatch binding;
  const runtime::Function &fresh =
      function.emplace(subject.module, *backend, frame.arguments());
  report.bindSeconds += binding.seconds();
  return fresh;
}

std::vector<Array> PartRunner::interpret(const Frame &frame) const {
  const Plan &plan = subject.module->plan;
  std::vector<Array> arguments;
  for (const DLTensor &tensor : frame.arguments())
    arguments.push_back(
        copyOf(tensor, plan.buffers[plan.arguments[arguments.size()]].type));
  return subject.reference(arguments);
}

void PartRunner::measure(const Frame &frame) {
  if (backend)
    return frame.measureResults(bound(frame));
  std::vector<Array> results = interpret(frame);
  for (size_t index = 0; index < results.size(); ++index)
    frame.setResultExtents(index, results[index].shape);
}

void PartRunner::run(const Frame &frame) {
  if (backend) {
    bound(frame).run(frame.arguments(), frame.results());
  } else {
    std::vector<Array> results = interpret(frame);
    for (size_t index = 0; index < results.size(); ++index)
      std::ranges::copy(results[index].data,
                        runtime::addressOf(frame.results()[index]));
  }
  if (!isObserved)
    return;
  if (calls++ == 0) {
    std::vector<Extents> extents;
    for (const DLTensor &tensor : frame.arguments())
      extents.emplace_back(tensor.shape, tensor.shape + tensor.ndim);
    symbols = solveSymbols(subject.module->plan, extents);
  }
  if (subject.isChecked)
    check(frame);
}

void PartRunner::check(const Frame &frame) const {
  std::vector<Array> expected = interpret(frame);
  for (size_t index = 0; index < expected.size(); ++index)
    if (std::optional<std::string> mismatch =
            findMismatch(copyOf(frame.results()[index], expected[index].type),
                         expected[index]))
      fail("check failed: result ", index, " of ", subject.module->plan.name,
           ": ", *mismatch);
}

} // namespace postfuse::tools
