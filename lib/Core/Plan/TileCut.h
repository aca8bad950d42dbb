// Neighbouring steps can run tile by tile, so that what one hands to the next
// stays in the cache and never exists as a whole:
//
//   for each head, for each 48 queries:     for each image, for each 8 rows:
//     scores  = queries x keys                wide   = 1x1 convolution (10
//     rows) weights = softmax(scores)               spread = 3x3
//     depthwise(wide) result  = weights x values              narrow = 1x1
//     convolution(spread)
//
// A *cut* names one loop of each kernel as its *rows*. The loops before that
// one count *matrices*, and a tile is some rows of one matrix. All that decides
// whether there is a cut is the index maps of the buffers between the steps.

#ifndef POSTFUSE_CORE_PLAN_TILECUT_H
#define POSTFUSE_CORE_PLAN_TILECUT_H

#include "Core/Plan/Plan.h"

namespace postfuse {

/// Consecutive steps, with buffers that are numbered for just them.
struct StepRun {
  struct Operand {
    Buffer::Role role;
    /// Whether it is a temporary that no other step uses.
    bool isLocal;
    bool operator==(const Operand &) const = default;
  };

  std::vector<Kernel> kernels;
  std::vector<Operand> buffers;
};

struct TileCut {
  struct Member {
    /// The loop over its rows.
    unsigned axis = 0;
    /// Whether it only gives a buffer its border, and so has no rows.
    bool isFill = false;
  };

  /// Row `i` of `member` reads the rows from `i * step + first` to
  /// `i * step + last` of a buffer.
  struct Reader {
    unsigned member;
    int64_t step, first, last;
  };

  /// A buffer that one member writes, and that later ones read. One that is
  /// written in parts has a link for each, and those agree in all their rows.
  struct Link {
    unsigned buffer;
    unsigned writer;
    ElementType type;
    /// In elements.
    Size rowStride, matrixStride;
    /// The row that the writer's first one goes to.
    int64_t firstRow;
    /// The member that fills in what the writer leaves out.
    std::optional<unsigned> fill;
    std::vector<Reader> readers;
  };

  Size matrices;
  std::vector<Member> members;
  /// In the order of their writers.
  std::vector<Link> links;
};

struct TileCuts {
  /// Those with the fewest matrices come first.
  std::vector<TileCut> found;
  /// Why there is none.
  std::string_view obstacle;
};

/// The sizes in `run` may be symbolic. Then a cut holds for all their values.
TileCuts findTileCuts(const StepRun &run);

/// Whether `kernel` stores one value, the same everywhere, to one buffer.
bool isFill(const Kernel &kernel);

/// Whether `access` moves with loop `axis` or an earlier one.
bool movesWithTiles(const Access &access, unsigned axis);

} // namespace postfuse

#endif // POSTFUSE_CORE_PLAN_TILECUT_H
