#ifndef POSTFUSE_TOSPIRV_EMITTER_VIEW_H
#define POSTFUSE_TOSPIRV_EMITTER_VIEW_H

#include "ToSPIRV/Emitter/FlatMap.h"

namespace postfuse::shader {

/// Loads and stores the runs of one access, in the widest pieces that its index
/// map allows.
///
/// A load may touch the whole aligned 16 bytes around an element, and the first
/// 16 bytes of a buffer even if it is empty. A store changes no other element.
class View {
public:
  View(const Space &space, const Access &access)
      : map(space, access.map), type(access.type), space(&space),
        buffer(access.buffer), indirection(access.indirection),
        isFlag(access.isFlag) {}

  /// How many consecutive indices one instruction can move, at most 16 bytes.
  unsigned contiguousCount(unsigned dimension) const;
  /// Whether all indices of `run` read one element.
  bool isUniform(Run run) const;

  /// The elements of a run, as carriers. A gather has an index for each.
  Values load(const Point &point, Run run, const Values &indices = {}) const;
  /// The same, packed in words.
  Values loadWords(const Point &point, Run run) const;
  void store(const Point &point, Run run, const Values &carriers) const;

  FlatMap map;
  ElementType type;

private:
  /// How many indices of `run` one instruction serves.
  unsigned pieceOf(Run run) const;
  bool isContiguous(Run run) const {
    return map.strideAlong(run.dimension) == 1;
  }
  Value addressOf(const Value &offset) const;
  Values loadOffsets(const Point &point, Run run) const;
  FlatMap::Place placeOf(const Point &point,
                         const std::optional<Value> &index) const;
  Values loadPiece(const Point &point, Run piece,
                   const std::optional<Value> &index = {}) const;
  void storePiece(const Point &point, unsigned dimension,
                  const Values &carriers) const;
  void write(const Value &offset, const Values &carriers) const;
  void raise(const Point &point, Run run, const Values &values) const;

  const Space *space;
  unsigned buffer;
  std::optional<Indirection> indirection;
  bool isFlag;
};

} // namespace postfuse::shader

#endif // POSTFUSE_TOSPIRV_EMITTER_VIEW_H
