#include "Runtime/Cpu/X86/Movers.h"

namespace postfuse::cpu {
namespace {

template <typename Bits> class OffsetWriter final : public Mover {
public:
  explicit OffsetWriter(Route route) : route(std::move(route)) {}

  AVX2_FUNCTION void move(const Corner &from, const Corner &to, int64_t rows,
                          int64_t columns) const override {
    for (int64_t row = 0; row < rows; ++row) {
      const int64_t start =
          addOffsets(from.offset, route.from.rows.at(from.row + row));
      Bits *place = reinterpret_cast<Bits *>(to.buffer) + to.offset +
                    route.to.rows.at(to.row + row) + to.column;
      for (int64_t done = 0; done < columns;) {
        const Run run =
            route.from.columns.runAt(from.column + done, columns - done);
        const int64_t first = addOffsets(start, run.offset);
        const Bits step = first == outside ? 0 : run.stride;
        Bits offset = first == outside ? 0 : first;
        for (int64_t i = 0; i < run.length; ++i, offset += step)
          place[done + i] = offset;
        done += run.length;
      }
    }
  }

private:
  Route route;
};

} // namespace

std::unique_ptr<Mover> makeOffsetWriter(const Route &route) {
  if (route.to.type == ElementType::S64)
    return std::make_unique<OffsetWriter<uint64_t>>(route);
  return std::make_unique<OffsetWriter<uint32_t>>(route);
}

} // namespace postfuse::cpu
