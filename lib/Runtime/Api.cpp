#include "Core/Error.h"
#include "Runtime/Guard.h"
#include "Runtime/Memory.h"
#include "Runtime/ModuleFile.h"
#include "Runtime/Targets.h"

#include <algorithm>
#include <cstring>

using namespace postfuse;
using namespace postfuse::runtime;

namespace {

template <typename Pointee>
Pointee *required(Pointee *pointer, const char *name) {
  if (!pointer) [[unlikely]]
    fail("expected `", name, "`, got a null pointer");
  return pointer;
}

template <typename Element>
std::span<const Element> spanOf(const Element *elements, size_t count,
                                const char *name) {
  return {count ? required(elements, name) : nullptr, count};
}

/// Takes the structure of an older or a newer header, as long as what is
/// unknown here has its default.
PostfuseOptions readOptions(const PostfuseOptions *given) {
  PostfuseOptions options = {};
  if (!given)
    return options;
  constexpr size_t sizeLimit = 4096;
  if (given->size < sizeof given->size || given->size > sizeLimit ||
      given->size % alignof(PostfuseOptions) != 0)
    fail("expected the options' `size` to be sizeof(PostfuseOptions), got ",
         given->size);
  std::span bytes(reinterpret_cast<const char *>(given), given->size);
  size_t known = std::min(bytes.size(), sizeof options);
  if (std::ranges::any_of(bytes.subspan(known), std::identity()))
    fail("the options set a member that this release does not know");
  std::memcpy(&options, given, known);
  return options;
}

} // namespace

PostfuseModule::PostfuseModule(Module contents)
    : module(std::make_shared<Module>(std::move(contents))) {
  for (unsigned buffer : module->plan.arguments)
    arguments.push_back(describe(buffer));
  for (unsigned buffer : module->plan.results)
    results.push_back(describe(buffer));
}

PostfuseTensorInfo PostfuseModule::describe(unsigned number) {
  const Buffer &buffer = module->plan.buffers[number];
  Extents &shape = shapes.emplace_back();
  for (const Size &extent : buffer.shape)
    shape.push_back(extent.isConstant() ? extent.constant() : -1);
  return {.dtype = dataTypeOf(buffer.type),
          .rank = static_cast<int32_t>(shape.size()),
          .shape = shape.data(),
          .layout = layouts.emplace_back(nameOf(buffer.layout)).c_str(),
          .isConstant = buffer.constant};
}

const char *postfuseErrorMessage(const PostfuseError *error) {
  return error ? error->message.c_str() : "no error";
}

void postfuseReleaseError(PostfuseError *error) {
  if (error != &outOfMemory)
    delete error;
}

PostfuseError *postfuseLoadFile(const char *path, PostfuseModule **module) {
  return guard([&] {
    *required(module, "module") = nullptr;
    SharedBytes file = readFile(required(path, "path"));
    *module = new PostfuseModule(readModule(file, path));
  });
}

PostfuseError *postfuseLoadMemory(const void *bytes, size_t size,
                                  PostfuseModule **module) {
  return guard([&] {
    *required(module, "module") = nullptr;
    Module contents = readModule(
        {spanOf(static_cast<const std::byte *>(bytes), size, "bytes")});
    // One by one, so that each can be freed by itself.
    for (Buffer &buffer : contents.plan.buffers)
      if (buffer.role == Buffer::Role::Literal)
        buffer.literal = copyBytes(buffer.literal.bytes);
    *module = new PostfuseModule(std::move(contents));
  });
}

void postfuseReleaseModule(PostfuseModule *module) { delete module; }

size_t postfuseArgumentCount(const PostfuseModule *module) {
  return module ? module->arguments.size() : 0;
}

size_t postfuseResultCount(const PostfuseModule *module) {
  return module ? module->results.size() : 0;
}

const PostfuseTensorInfo *postfuseArgumentInfo(const PostfuseModule *module,
                                               size_t index) {
  return index < postfuseArgumentCount(module) ? &module->arguments[index]
                                               : nullptr;
}

const PostfuseTensorInfo *postfuseResultInfo(const PostfuseModule *module,
                                             size_t index) {
  return index < postfuseResultCount(module) ? &module->results[index]
                                             : nullptr;
}

PostfuseError *postfuseBind(const PostfuseModule *module,
                            const PostfuseOptions *options,
                            const DLTensor *arguments, size_t argumentCount,
                            PostfuseFunction **function) {
  return guard([&] {
    *required(function, "function") = nullptr;
    std::unique_ptr<Backend> backend = createBackend(readOptions(options));
    *function =
        new PostfuseFunction(required(module, "module")->module, *backend,
                             spanOf(arguments, argumentCount, "arguments"));
  });
}

void postfuseReleaseFunction(PostfuseFunction *function) { delete function; }

PostfuseError *postfuseResultShape(const PostfuseFunction *function,
                                   const DLTensor *arguments,
                                   size_t argumentCount, size_t index,
                                   int64_t *shape, int64_t *strides,
                                   size_t *bytes) {
  return guard([&] {
    std::shared_ptr<const TensorForm> form =
        required(function, "function")
            ->resultForm(spanOf(arguments, argumentCount, "arguments"), index);
    if (shape)
      std::ranges::copy(form->extents, shape);
    if (strides) {
      std::fill_n(strides, form->extents.size(), 0);
      std::ranges::copy(form->strides, strides);
    }
    if (bytes)
      *bytes = form->bytes;
  });
}

PostfuseError *postfuseRun(const PostfuseFunction *function,
                           const DLTensor *arguments, size_t argumentCount,
                           const DLTensor *results, size_t resultCount) {
  return guard([&] {
    required(function, "function")
        ->run(spanOf(arguments, argumentCount, "arguments"),
              spanOf(results, resultCount, "results"));
  });
}
