#include "Runtime/Execution/Function.h"

#include "Core/File/FileMapping.h"
#include "Core/Support/AlignedMemory.h"
#include "Core/Support/Error.h"
#include "Runtime/Execution/Constants.h"
#include "Runtime/Execution/Flags.h"
#include "Runtime/Execution/Observe.h"

#include <algorithm>
#include <utility>

namespace postfuse::runtime {

/// Has cache lines of its own, so that concurrent calls do not share any.
struct alignas(cacheLineBytes) Function::Context {
  explicit Context(const Plan &plan)
      : buffers(plan.buffers.size()), places(plan.results.size()),
        flags(plan, /*once=*/false) {}

  std::atomic<bool> busy = true;
  Context *next = nullptr;
  SharedSpecialization specialization;
  std::vector<std::byte *> buffers;
  std::vector<Specialization::Place> places;
  AlignedMemory workspace;
  Flags flags;
};

static void requireCount(size_t found, size_t expected, const char *what) {
  if (found != expected) [[unlikely]]
    fail("expected ", expected, what, expected == 1 ? "" : "s", ", got ",
         found);
}

Function::Function(const std::shared_ptr<const Module> &module,
                   Backend &backend, std::span<const DLTensor> arguments)
    : basis(module->plan), constantExtents(basis.plan.arguments.size()),
      device(backend.deviceMemory()),
      hardware(std::make_shared<Hardware>(backend.hardware())) {
  const Profile::Scope scope(Profile::Activity::Bind);
  Plan &plan = basis.plan;
  std::vector<Port> constants = argumentPorts(plan, /*constant=*/true);
  if (!constants.empty() || !arguments.empty())
    requireCount(arguments.size(), plan.arguments.size(), " argument");
  for (Port port : constants)
    constantExtents[port.index] = readExtents(arguments[port.index], port);
  observe(plan, /*constant=*/true, arguments.data(), /*results=*/nullptr,
          constantObservations);
  BoundSymbols symbols =
      solveConstantSymbols(plan, constantExtents, constantObservations);

  std::vector<const std::byte *> buffers;
  for (Buffer &buffer : plan.buffers) {
    buffers.push_back(buffer.literal.bytes.data());
    buffer.literal = {};
  }
  for (Port port : constants) {
    const DLTensor &tensor = arguments[port.index];
    TensorForm form(plan, port, symbols.values);
    if (!form.fits(tensor))
      form.refuse(tensor);
    buffers[form.buffer] = form.locate(tensor, /*device=*/nullptr);
  }
  validateBinding(plan, symbols);
  Flags flags(plan, /*once=*/true);
  flags.enter(buffers.data());
  basis.bound = backend.bind(module, buffers, symbols);
  flags.requireLowered();
  dropPages(module->plan);
}

Function::~Function() {
  for (Context *context = contexts; context;)
    delete std::exchange(context, context->next);
}

void Function::Release::operator()(Context *context) const {
  context->busy.store(false, std::memory_order_release);
}

inline Function::Context *Function::takeContext() const {
  for (Context *context = contexts.load(std::memory_order_acquire); context;
       context = context->next)
    if (!context->busy.load(std::memory_order_relaxed) &&
        !context->busy.exchange(true, std::memory_order_acquire))
      return context;
  return addContext();
}

Function::Context *Function::addContext() const {
  auto context = std::make_unique<Context>(basis.plan);
  while (!contexts.compare_exchange_weak(context->next, context.get()))
    ;
  return context.release();
}

Function::SharedSpecialization
Function::findCached(const DLTensor *arguments, const DLTensor *results) const {
  std::scoped_lock lock(cacheMutex);
  auto found = std::ranges::find_if(cache, [&](const auto &entry) {
    return entry->serves(arguments, results);
  });
  if (found == cache.end())
    return nullptr;
  cache.splice(cache.begin(), cache, found);
  return *found;
}

Function::SharedSpecialization
Function::specialize(const DLTensor *arguments, const DLTensor *results,
                     const Specialization *previous) const {
  std::vector<Extents> extents = constantExtents;
  for (Port port : argumentPorts(basis.plan, /*constant=*/false))
    extents[port.index] = readExtents(arguments[port.index], port);
  Observations observed = constantObservations;
  observe(basis.plan, /*constant=*/false, arguments, results, observed);

  // Outside the lock, so that no call waits for another's code. Two threads may
  // then add the same entry, and one of them ages out.
  auto specialization = std::make_shared<Specialization>(
      basis, solveSymbols(basis.plan, extents, observed), observed, arguments,
      previous);
  std::scoped_lock lock(cacheMutex);
  if (cache.size() == cacheCapacity)
    cache.pop_back();
  cache.push_front(specialization);
  return specialization;
}

void Function::retarget(Context &context, const DLTensor *arguments,
                        const DLTensor *results) const {
  const Profile::Scope scope(Profile::Activity::NewShape);
  const SharedSpecialization previous = std::move(context.specialization);
  SharedSpecialization specialization = findCached(arguments, results);
  if (!specialization)
    specialization = specialize(arguments, results, previous.get());
  size_t needed = specialization->call().workspaceBytes();
  if (needed > context.workspace.size()) {
    // The old one goes first, so that the two never add up.
    const size_t old = std::exchange(context.workspace, {}).size();
    // Shapes that creep up must not pay for fresh pages in each call.
    context.workspace = AlignedMemory(std::max(needed, old + old / 2));
  }
  context.specialization = std::move(specialization);
}

inline Function::Lease Function::acquire(std::span<const DLTensor> arguments,
                                         const DLTensor *results) const {
  requireCount(arguments.size(), basis.plan.arguments.size(), " argument");
  if (device && device->isInherited()) [[unlikely]]
    refuseInheritedDevice();
  Lease context(takeContext());
  if (!context->specialization ||
      !context->specialization->serves(arguments.data(), results)) [[unlikely]]
    retarget(*context, arguments.data(), results);
  return context;
}

inline Function::Lease
Function::acquire(std::span<const DLTensor> arguments,
                  std::span<const DLTensor> results) const {
  requireCount(results.size(), basis.plan.results.size(), " result");
  Lease context = acquire(arguments, results.data());
  context->flags.enter(context->buffers.data());
  context->specialization->enterAddresses(arguments.data(), results.data(),
                                          device.get(), context->buffers.data(),
                                          context->places.data());
  return context;
}

void Function::prepare(std::span<const DLTensor> arguments) const {
  acquire(arguments);
}

size_t Function::workspaceBytes(std::span<const DLTensor> arguments) const {
  return acquire(arguments)->specialization->call().workspaceBytes();
}

void Function::run(std::span<const DLTensor> arguments,
                   std::span<const DLTensor> results) const {
  const Profile::Scope scope(Profile::Activity::Run);
  Lease context = acquire(arguments, results);
  if (scope.profile) [[unlikely]]
    scope.profile->expectSteps(context->specialization, basis.plan,
                               context->specialization->symbols(), hardware);
  context->specialization->call().run(context->buffers.data(),
                                      context->workspace.data());
  context->flags.requireLowered();
}

double Function::time(std::span<const DLTensor> arguments,
                      std::span<const DLTensor> results, int calls) const {
  Lease context = acquire(arguments, results);
  return context->specialization->call().time(context->buffers.data(),
                                              context->workspace.data(), calls);
}

std::shared_ptr<const TensorForm>
Function::resultForm(std::span<const DLTensor> arguments, size_t index) const {
  if (index >= basis.plan.results.size())
    fail("expected the number of a result, below ", basis.plan.results.size(),
         ", got ", index);
  Lease context = acquire(arguments);
  return {context->specialization, &context->specialization->result(index)};
}

void Function::writeResultShapes(std::span<const DLTensor> arguments,
                                 std::span<const DLTensor> results) const {
  requireCount(results.size(), basis.plan.results.size(), " result");
  Lease context = acquire(arguments);
  for (size_t index = 0; index < results.size(); ++index) {
    const Extents &extents = context->specialization->result(index).extents;
    const DLTensor &result = results[index];
    if (result.ndim != std::ssize(extents) || (result.ndim && !result.shape))
      fail("result ", index, ": expected room for a shape of rank ",
           extents.size(), ", got it for ", result.shape ? result.ndim : 0);
    std::ranges::copy(extents, result.shape);
  }
}

} // namespace postfuse::runtime
