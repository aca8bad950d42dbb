// What the launches of scans, scatters and sorts share (see AxisKernel.h). They
// are C++ and not generated, since they have no program to specialise on.

#ifndef POSTFUSE_RUNTIME_CPU_LAUNCH_LINES_H
#define POSTFUSE_RUNTIME_CPU_LAUNCH_LINES_H

#include "Core/Plan/AxisKernel.h"
#include "Runtime/Cpu/Launch/Parallel.h"
#include "Runtime/Cpu/Launch/Scratch.h"
#include "Runtime/Cpu/Schedule/Target.h"

#include <cmath>
#include <memory>

namespace postfuse::cpu {

/// Some neighbouring lines of one operand.
template <typename T> struct Lines {
  T *first;
  /// From one line to the next, and from one element of a line to the next.
  int64_t lineStep, step;

  T &operator()(int64_t line, int64_t index) const {
    return first[line * lineStep + index * step];
  }
  /// The elements of all lines at `index`, if `lineStep` is 1.
  T *row(int64_t index) const { return first + index * step; }
};

/// Deals out the lines of a kernel, none of whose loops is empty. One worker
/// takes the whole of a line, so no result depends on the number of workers.
class LinesLaunch : public Launch {
public:
  size_t scratchBytes() const final { return layout.bytes(); }
  int workers() const final { return workerCount; }

  void run(const Frame &frame) const final {
    const int64_t blocks = ceilDiv(innerExtent, blockLines);
    runShares(frame, workerCount, layout.bytes(), outerExtent * blocks,
              [&](int64_t begin, int64_t end, std::byte *scratch) {
                Block block{frame.buffers, scratch, begin / blocks,
                            begin % blocks * blockLines};
                for (; begin < end; ++begin) {
                  block.lines = std::min(blockLines, innerExtent - block.inner);
                  runBlock(block);
                  block.inner += block.lines;
                  if (block.inner == innerExtent)
                    block.inner = 0, ++block.outer;
                }
              });
  }

protected:
  /// The lines of one task.
  struct Block {
    std::byte *const *buffers;
    std::byte *scratch;
    int64_t outer, inner, lines = 0;
  };

  LinesLaunch(const Kernel &kernel, int availableWorkers)
      : outerExtent(kernel.loops[OuterLoop].constant()),
        innerExtent(kernel.loops[InnerLoop].constant()),
        loadLength(kernel.loops[LoadLoop].constant()),
        storeLength(kernel.loops[StoreLoop].constant()) {
    for (const Access &load : kernel.loads)
      operands.push_back({load.buffer, {load.map, kernel.loops}});
    const Access &store = kernel.stores.front().access;
    operands.push_back({store.buffer, {store.map, kernel.loops}});
    // Short lines share a task, along whichever loop has several.
    constexpr int64_t shortLine = 32;
    if (innerExtent == 1 && std::max(loadLength, storeLength) < shortLine) {
      std::swap(outerExtent, innerExtent);
      for (auto &[buffer, map] : operands)
        std::swap(map.strides[OuterLoop], map.strides[InnerLoop]);
    }

    // Two workers should not share a cache line, and a row should stay in L1.
    constexpr int64_t leastLines = 16, mostLines = 1024;
    constexpr double cyclesPerElement = 2;
    workerCount =
        workersFor(cyclesPerElement * outerExtent * innerExtent * loadLength,
                   availableWorkers);
    blockLines = std::min(
        roundUp(ceilDiv(innerExtent, ceilDiv(workerCount, outerExtent)),
                leastLines),
        mostLines);
    workerCount = std::min<int64_t>(
        workerCount, outerExtent * ceilDiv(innerExtent, blockLines));
  }

  virtual void runBlock(const Block &block) const = 0;

  /// The loads are numbered first, and then the store.
  template <typename T> Lines<T> linesOf(const Block &block, int number) const {
    const auto &[buffer, map] = operands[number];
    const auto &[outer, inner, load, store] = map.strides;
    return {reinterpret_cast<T *>(block.buffers[buffer]) + map.base +
                block.outer * outer + block.inner * inner,
            inner, load + store};
  }

  int64_t outerExtent, innerExtent, loadLength, storeLength;
  int64_t blockLines;
  ScratchLayout layout;

private:
  std::vector<std::pair<unsigned, LineStrides>> operands;
  int workerCount;
};

/// The operation of `Reduction`. Integers wrap, a NaN wins, and -0 is less than
/// +0.
template <Primitive Reduction, typename T> T combineElements(T left, T right) {
  if constexpr (Reduction == Primitive::ReduceAdd ||
                Reduction == Primitive::ReduceMul) {
    using Wrapping =
        std::conditional_t<std::is_integral_v<T>, std::make_unsigned<T>,
                           std::type_identity<T>>::type;
    const Wrapping a = left, b = right;
    return Reduction == Primitive::ReduceAdd ? a + b : a * b;
  } else {
    constexpr bool isMin = Reduction == Primitive::ReduceMin;
    if constexpr (std::is_floating_point_v<T>) {
      if (std::isunordered(left, right))
        return left + right;
      if (left == right)
        return std::signbit(left) == isMin ? left : right;
    }
    return isMin ? std::min(left, right) : std::max(left, right);
  }
}

/// Makes a `Combining<T, Reduction>` for the type and the algorithm of
/// `kernel`.
template <template <typename, Primitive> class Combining>
std::unique_ptr<Launch> makeCombining(const Kernel &kernel, int workers) {
  const auto ofType = [&]<typename T>(T) -> std::unique_ptr<Launch> {
    using enum Primitive;
    switch (*reductionOf(*kernel.algorithm)) {
    case ReduceAdd:
      return std::make_unique<Combining<T, ReduceAdd>>(kernel, workers);
    case ReduceMul:
      return std::make_unique<Combining<T, ReduceMul>>(kernel, workers);
    case ReduceMin:
      return std::make_unique<Combining<T, ReduceMin>>(kernel, workers);
    default:
      return std::make_unique<Combining<T, ReduceMax>>(kernel, workers);
    }
  };
  const ElementType type = kernel.loads.front().type;
  if (type == ElementType::F32)
    return ofType(float{});
  return type == ElementType::S32 ? ofType(int32_t{}) : ofType(int64_t{});
}

} // namespace postfuse::cpu

#endif // POSTFUSE_RUNTIME_CPU_LAUNCH_LINES_H
