// Weights in a layout such as BA16a64b4a keep a few rows side by side, so no
// row has two neighbouring elements. Taken together, those rows are one long
// row with a short pattern, which the permuter moves in whole vectors.

#include "Runtime/Cpu/X86/Movers.h"

namespace postfuse::cpu {
namespace {

/// `side` with each `group` rows as one, or nothing if its digits do not allow.
std::optional<Route::Side> grouped(const Route &route, const Route::Side &side,
                                   int64_t group) {
  const auto parts = side.rows.split(roundUp(route.rows, group), group);
  if (!parts)
    return std::nullopt;
  return {{side.type, parts->first,
           Term::nest(side.columns, route.columns, parts->second, group)}};
}

class RowGrouper final : public Mover {
public:
  RowGrouper(const Route &route, int64_t group, std::unique_ptr<Mover> groups)
      : group(group), groups(std::move(groups)), rest(makeCopier(route)) {}

  void move(const Corner &from, const Corner &to, int64_t rows,
            int64_t columns) const override {
    const bool aligned = from.row % group == 0 && to.row % group == 0;
    const int64_t whole = aligned ? roundDown(rows, group) : 0;
    const auto inGroups = [&](const Corner &corner) {
      return Corner{corner.buffer, corner.offset, corner.row / group,
                    corner.column * group};
    };
    const auto afterGroups = [&](Corner corner) {
      corner.row += whole;
      return corner;
    };
    if (whole != 0)
      groups->move(inGroups(from), inGroups(to), whole / group,
                   columns * group);
    if (whole != rows)
      rest->move(afterGroups(from), afterGroups(to), rows - whole, columns);
  }

private:
  int64_t group;
  std::unique_ptr<Mover> groups, rest;
};

} // namespace

std::unique_ptr<Mover> makeRowGrouper(CodeCache &cache, const Route &route) {
  for (const Route::Side &side : {route.from, route.to}) {
    const int64_t group = side.rows.contiguousLength(route.rows);
    if (group == 1 || byteSize(side.type, group) >= shuffleBytes ||
        side.columns.step() != group)
      continue;
    const auto from = grouped(route, route.from, group);
    const auto to = grouped(route, route.to, group);
    if (!from || !to)
      continue;
    if (auto groups = makePermuter(
            cache, {*from, *to, ceilDiv(route.rows, group),
                    route.columns * group, route.tileColumns * group}))
      return std::make_unique<RowGrouper>(route, group, std::move(groups));
  }
  return nullptr;
}

} // namespace postfuse::cpu
