// All that an instruction set implements, together with FloatEnvironment.h.
// Schedules and launches know no more of it. The build links the one folder
// that defines these functions for its processor: X86, or a sibling.

#ifndef POSTFUSE_RUNTIME_CPU_ISA_ISA_H
#define POSTFUSE_RUNTIME_CPU_ISA_ISA_H

#include "Runtime/Cpu/Isa/CodeCache.h"
#include "Runtime/Cpu/Isa/Microkernel.h"
#include "Runtime/Cpu/Isa/Mover.h"
#include "Runtime/Cpu/Isa/TileCode.h"

namespace postfuse::cpu {

/// This processor, using no more than the level named `cap`, if there is one.
/// Throws Error for an unknown name, or a processor that is too old.
Target hostTarget(std::string_view cap = {});
/// The level of that name, for code that is read and not run.
Target namedTarget(std::string_view level);

/// The routine takes `(Cursor *, int64_t rows, int64_t columns, std::byte
/// *spillArea)`, with at least one row, and may advance the cursors.
SharedRoutine generate(CodeCache &cache, const TileCode &code);

/// The routine takes a pointer to Microkernel::Arguments.
SharedRoutine generate(CodeCache &cache, const Microkernel &kernel);
/// The turns of a microkernel's main loop that `depth` takes.
int64_t turnsFor(const PanelFormat &format, int64_t depth);

std::unique_ptr<Mover> makeMover(CodeCache &cache, const Route &route);

/// Quantizes `depth` elements of a row, which are whole blocks.
void quantizeBlocks(const PanelFormat &format, const float *row, int64_t depth,
                    std::byte *into);

PanelFormat choosePanelFormat(const Contraction &contraction,
                              const Product &product, const Target &target);
/// The `general` format with its columns spread over several lanes each, if
/// that takes fewer instructions. `run` elements of the source are consecutive.
PanelFormat spreadPanelFormat(const PanelFormat &general,
                              const Product &product, int64_t run,
                              const Target &target);
/// A faster format, if there is one, for 8-bit weights that turn out to need
/// only 7. It holds if isNarrow() does for all units.
std::optional<PanelFormat> narrowPanelFormat(const PanelFormat &general,
                                             const Contraction &contraction,
                                             const Target &target);
bool isNarrow(const PanelFormat &narrow, std::span<const std::byte> units);

/// A range of the columns of an f32 matrix, outside which it is all zeros.
std::pair<int64_t, int64_t> findNonzeroColumns(Cursor matrix, int64_t rows,
                                               int64_t columns);
bool areFinite(std::span<const float> values);

/// Turns rows of `columns` weights, each in a byte or more, into units.
using Interleave = void (*)(const std::byte *plain, std::byte *units,
                            int64_t unitCount, int64_t columns);
/// Null if a unit is just a row.
Interleave chooseInterleave(const PanelFormat &format);

/// Orders the thread's streaming stores before its later ones.
void finishStreaming();
/// Tells the core that the thread is waiting in a loop.
void pauseSpinning();

} // namespace postfuse::cpu

#endif // POSTFUSE_RUNTIME_CPU_ISA_ISA_H
