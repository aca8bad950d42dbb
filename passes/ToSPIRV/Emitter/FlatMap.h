#ifndef POSTFUSE_TOSPIRV_EMITTER_FLATMAP_H
#define POSTFUSE_TOSPIRV_EMITTER_FLATMAP_H

#include "ToSPIRV/Emitter/Space.h"

namespace postfuse::shader {

/// An index map as a function of the dimensions of a space. Digits of different
/// loops merge where they can, so a dense tensor comes out as one digit.
class FlatMap {
public:
  FlatMap(const Space &space, const IndexMap &map);

  struct Place {
    Value offset;
    /// Whether all guards hold.
    Value guarded;
  };

  Place at(const Point &point) const;
  bool uses(unsigned dimension) const;

  /// The step from index 0 to index 1 of `dimension`, if it is a plain number.
  std::optional<int64_t> strideAlong(unsigned dimension) const;
  /// The sizes that a count must divide, for a run of that count to pass or
  /// fail the guards as a whole and to have, if the stride is 1, consecutive
  /// offsets from a multiple of the count, or else one offset.
  std::vector<Size> boundaries(unsigned dimension) const;

private:
  /// `index % period / unit % extent`, where no step that is idle is present.
  struct FlatField {
    unsigned dimension = 0;
    Size unit;
    std::optional<Size> period;
    std::optional<Size> extent;
  };
  struct FlatDigit {
    FlatField field;
    Size stride;
    std::vector<int64_t> table;
  };
  struct FlatGuard {
    FlatField field;
    Size begin;
    Size end;
  };

  FlatField flatten(const Field &field) const;
  bool mergeTwoDigits();
  Value valueOf(const FlatField &field, const Point &point) const;
  const FlatDigit *leadingDigit(unsigned dimension) const;

  const Space *space;
  Size base;
  std::vector<FlatDigit> digits;
  std::vector<FlatGuard> guards;
};

} // namespace postfuse::shader

#endif // POSTFUSE_TOSPIRV_EMITTER_FLATMAP_H
