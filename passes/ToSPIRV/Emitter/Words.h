// Elements move through a shader packed in 32-bit words, as they lie in memory,
// and are taken apart only where something is computed from them.

#ifndef POSTFUSE_TOSPIRV_EMITTER_WORDS_H
#define POSTFUSE_TOSPIRV_EMITTER_WORDS_H

#include "Core/Scalar/Program.h"
#include "ToSPIRV/Emitter/Shader.h"

namespace postfuse::shader {

Kind kindOf(ScalarType type);

/// The first `count` elements in `words`, as carriers.
Values unpack(const Values &words, ElementType type, unsigned count);
/// Packs the low `bits` of each value. The rest of the last word is zero.
Values pack(const Values &carriers, int bits);

/// What a load of `type` gives after a store of `carriers`.
inline Values asLoaded(const Values &carriers, ElementType type) {
  return unpack(pack(carriers, bitWidth(type)), type, carriers.size());
}

Values loadAll(const std::vector<Pointer> &pointers);
void storeAll(const std::vector<Pointer> &pointers, const Values &values);

/// A workgroup's shared memory, addressed in words.
class SharedWords {
public:
  /// `cellWords` are moved by one instruction, and a fragment starts at a cell.
  SharedWords(Shader &shader, int64_t words, unsigned cellWords = 1);

  /// The words from `offset` on, which starts a cell. Constant offsets from
  /// there cost no registers.
  SharedWords from(const Value &offset) const;

  // `offset` is a multiple of the count of words, or of a cell if that is less.
  Values read(const Value &offset, unsigned count) const;
  void write(const Value &offset, const Values &words) const;

  // The same for a value of one or two words.
  Value readScalar(const Value &offset, Kind kind) const;
  void writeScalar(const Value &offset, const Value &value) const;

  // `pitch` counts the words from one row, or else column, to the next.
  Value readFragment(const Value &offset, const Type &type, unsigned pitch,
                     bool byRows) const;
  void writeFragment(const Value &offset, const Value &fragment, unsigned pitch,
                     bool byRows) const;

  Pointer word(const Value &offset) const;

private:
  Pointer cell(const Value &offset) const {
    return cells[firstCell + offset / cellWords];
  }

  Pointer cells;
  Value firstCell;
  unsigned cellWords;
};

/// The words that a scalar of `kind` takes in shared memory.
constexpr unsigned wordsOf(Kind kind) {
  return kind == Kind::I64 || kind == Kind::F64 ? 2 : 1;
}

} // namespace postfuse::shader

#endif // POSTFUSE_TOSPIRV_EMITTER_WORDS_H
