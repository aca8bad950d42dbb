#include "Analysis/Indirection.h"

#include "Core/Index/Canonical.h"
#include "Core/Index/Fields.h"

#include <algorithm>
#include <functional>

namespace postfuse {

std::pair<IndexMap, IndexMap> splitIndirect(const IndexMap &offset,
                                            const LoopNest &nest) {
  IndexMap own = canonical(offset, nest.extents());
  IndexMap indirect = own;
  auto isOwn = [&](const auto &part) {
    return part.field.axis < nest.ownExtents().size();
  };
  indirect.base = 0;
  std::erase_if(indirect.digits, isOwn);
  std::erase_if(indirect.guards, isOwn);
  std::erase_if(own.digits, std::not_fn(isOwn));
  return {std::move(indirect), std::move(own)};
}

bool isStrided(const IndexMap &term, const LoopNest &nest) {
  const Field &field = term.digits.front().field;
  return term.digits.size() == 1 && field.unit == 1 &&
         isOutermost(field, nest.extents()[field.axis]);
}

Legality checkGatherable(const IndexMap &offset, const LoopNest &nest) {
  if (!nest.findIndirectLoop(offset))
    return {};
  IndexMap term = splitIndirect(offset, nest).first;
  auto hasTable = [](const Digit &digit) { return !digit.table.empty(); };
  if (!term.guards.empty() || std::ranges::any_of(term.digits, hasTable))
    return decline(
        "a gather needs strides along its axis, not padding or a table");
  auto hasStaticLoop = [&](const Digit &digit) {
    return nest.extents()[digit.field.axis].isConstant();
  };
  if (!term.digits.empty() && !isStrided(term, nest) &&
      !(isConstant(term) && std::ranges::all_of(term.digits, hasStaticLoop)))
    return decline(
        "a gather needs static extents to find blocks or groups on its axis");
  return {};
}

} // namespace postfuse
