#include "Kernel/Groups.h"

#include "Core/Support/Error.h"
#include "Kernel/Encode.h"

using namespace mlir;

namespace postfuse::kernel {

static Shape getRecordedSizes(Operation *op, StringRef name, size_t count) {
  auto list = dyn_cast_if_present<ArrayAttr>(op->getDiscardableAttr(name));
  if (!list || list.size() != count)
    fail("expected '", name.str(), "' to be an array of length ", count);
  return readSizes(list);
}

void setCount(Operation *loop, const Size &count) {
  loop->setDiscardableAttr(countAttrName,
                           encode(loop->getContext(), Shape{count}));
}

Size getCount(Operation *loop) {
  return getRecordedSizes(loop, countAttrName, 1).front();
}

void setRows(Operation *slice, const Rows &rows) {
  slice->setDiscardableAttr(
      rowsAttrName,
      encode(slice->getContext(), Shape{rows.first, rows.step, rows.count}));
}

Rows getRows(Operation *slice) {
  Shape sizes = getRecordedSizes(slice, rowsAttrName, 3);
  return {sizes[0], sizes[1], sizes[2]};
}

} // namespace postfuse::kernel
