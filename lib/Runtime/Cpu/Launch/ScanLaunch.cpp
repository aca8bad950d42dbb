#include "Runtime/Cpu/Launch/Launches.h"
#include "Runtime/Cpu/Launch/Lines.h"

namespace postfuse::cpu {
namespace {

template <typename T, Primitive Reduction>
class ScanLaunch final : public LinesLaunch {
  /// Running totals of floats are kept in `f64`, so that they do not drift.
  using Total = std::conditional_t<std::is_integral_v<T>, T, double>;

public:
  ScanLaunch(const Kernel &kernel, int workers)
      : LinesLaunch(kernel, workers),
        totals(layout.reserve<Total>(blockLines)) {}

private:
  static Total start(T first) {
    return Reduction == Primitive::ReduceAdd ? Total{0} + first : first;
  }

  void runBlock(const Block &block) const override {
    const Lines<const T> input = linesOf<const T>(block, 0);
    const Lines<T> output = linesOf<T>(block, 1);
    const int64_t length = std::min(loadLength, storeLength);
    const int64_t lines = block.lines;
    if (lines == 1 || input.lineStep != 1 || output.lineStep != 1) {
      for (int64_t line = 0; line < lines; ++line) {
        Total total = start(input(line, 0));
        output(line, 0) = total;
        for (int64_t i = 1; i < length; ++i)
          output(line, i) = total =
              combineElements<Reduction, Total>(total, input(line, i));
      }
      return;
    }

    Total *row = totals.in(block.scratch);
    for (int64_t line = 0; line < lines; ++line)
      output.first[line] = row[line] = start(input.first[line]);
    for (int64_t i = 1; i < length; ++i) {
      const T *from = input.row(i);
      T *to = output.row(i);
      for (int64_t line = 0; line < lines; ++line)
        to[line] = row[line] =
            combineElements<Reduction, Total>(row[line], from[line]);
    }
  }

  Region<Total> totals;
};

} // namespace

std::unique_ptr<Launch> compileScan(const Kernel &kernel, int workers) {
  return makeCombining<ScanLaunch>(kernel, workers);
}

} // namespace postfuse::cpu
