#include "Runtime/Cpu/Launch/Launches.h"
#include "Runtime/Cpu/Launch/Lines.h"

namespace postfuse::cpu {
namespace {

/// `Apply` gives an element's new value from its old one and an update.
template <typename T, T (*Apply)(T, T)>
class ScatterLaunch final : public LinesLaunch {
public:
  ScatterLaunch(const Kernel &kernel, int workers)
      : LinesLaunch(kernel, workers) {}

private:
  void runBlock(const Block &block) const override {
    const Lines<const T> updates = linesOf<const T>(block, 0);
    // Without its sign, a negative index lies beyond the line too.
    const Lines<const uint64_t> indices = linesOf<const uint64_t>(block, 1);
    const Lines<T> output = linesOf<T>(block, 2);
    const int64_t count = loadLength, lines = block.lines;
    const uint64_t length = storeLength;

    if (indices.lineStep == 0 && updates.lineStep == 1 &&
        output.lineStep == 1) {
      for (int64_t i = 0; i < count; ++i)
        if (const uint64_t index = indices(0, i); index < length) {
          T *row = output.row(index);
          std::transform(row, row + lines, updates.row(i), row,
                         [](T old, T update) { return Apply(old, update); });
        }
      return;
    }
    for (int64_t i = 0; i < count; ++i)
      for (int64_t line = 0; line < lines; ++line)
        if (const uint64_t index = indices(line, i); index < length)
          output(line, index) = Apply(output(line, index), updates(line, i));
  }
};

template <typename T, Primitive Reduction>
using CombiningScatterLaunch = ScatterLaunch<T, combineElements<Reduction, T>>;

template <typename T> T takeUpdate(T, T update) { return update; }

} // namespace

std::unique_ptr<Launch> compileScatter(const Kernel &kernel, int workers) {
  if (reductionOf(*kernel.algorithm))
    return makeCombining<CombiningScatterLaunch>(kernel, workers);
  return withUnsignedOfWidth(
      bitWidth(kernel.loads.front().type),
      [&]<typename Bits>(Bits) -> std::unique_ptr<Launch> {
        return std::make_unique<ScatterLaunch<Bits, takeUpdate<Bits>>>(kernel,
                                                                       workers);
      });
}

} // namespace postfuse::cpu
