#include "Runtime/Cpu/X86/Movers.h"

namespace postfuse::cpu {
namespace {

template <typename Bits> class OffsetWriter final : public Mover {
public:
  explicit OffsetWriter(Route route) : route(std::move(route)) {}

  AVX2_FUNCTION void move(const Corner &from, const Corner &to, int64_t rows,
                          int64_t columns) const override {
    const int64_t pitch = route.to.rows.at(1);
    Bits *corner = reinterpret_cast<Bits *>(to.buffer) + to.offset +
                   to.row * pitch + to.column;
    for (int64_t row = 0; row < rows;) {
      const Run down = route.from.rows.runAt(from.row + row, rows - row);
      for (int64_t column = 0; column < columns;) {
        const Run along =
            route.from.columns.runAt(from.column + column, columns - column);
        writeBlock(corner + row * pitch + column, pitch, from.offset, down,
                   along);
        column += along.length;
      }
      row += down.length;
    }
  }

private:
  /// Offsets that are outside are written as 0.
  AVX2_FUNCTION static void writeBlock(Bits *place, int64_t pitch, int64_t base,
                                       Run down, Run along) {
    int64_t first = addOffsets(base, addOffsets(down.offset, along.offset));
    if (first == outside)
      first = down.stride = along.stride = 0;
    for (int64_t row = 0; row < down.length; ++row, place += pitch) {
      Bits offset = first + row * down.stride;
      for (int64_t i = 0; i < along.length; ++i, offset += along.stride)
        place[i] = offset;
    }
  }

  Route route;
};

} // namespace

std::unique_ptr<Mover> makeOffsetWriter(const Route &route) {
  if (route.to.type == ElementType::S64)
    return std::make_unique<OffsetWriter<uint64_t>>(route);
  return std::make_unique<OffsetWriter<uint32_t>>(route);
}

} // namespace postfuse::cpu
