// The C API of errors and functions.

#include "Runtime/Api/Guard.h"
#include "Runtime/Api/Targets.h"

using namespace postfuse;
using namespace postfuse::runtime;

const char *postfuseVersion() { return POSTFUSE_VERSION; }

const char *postfuseErrorMessage(const PostfuseError *error) {
  return error ? error->message.c_str() : "no error";
}

void postfuseReleaseError(PostfuseError *error) {
  if (error && !error->isStatic)
    delete error;
}

PostfuseError *postfuseBind(const PostfuseModule *module,
                            const PostfuseOptions *options,
                            const DLTensor *arguments, size_t argumentCount,
                            PostfuseFunction **function) {
  return guard([&] {
    *required(function, "function") = nullptr;
    PostfuseOptions known = knownOptions(options, "PostfuseOptions");
    refuseUnknownOptions(options);
    std::unique_ptr<Backend> backend = createBackend(known);
    *function =
        new PostfuseFunction(required(module, "module")->module, *backend,
                             spanOf(arguments, argumentCount, "arguments"));
  });
}

void postfuseReleaseFunction(PostfuseFunction *function) {
  if (function && !isInherited(function->deviceMemory()))
    delete function;
}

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

PostfuseError *postfuseResultShapes(const PostfuseFunction *function,
                                    const DLTensor *arguments,
                                    size_t argumentCount,
                                    const DLTensor *results,
                                    size_t resultCount) {
  return guard([&] {
    required(function, "function")
        ->writeResultShapes(spanOf(arguments, argumentCount, "arguments"),
                            spanOf(results, resultCount, "results"));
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
