#ifndef POSTFUSE_BENCH_SETS_SETS_H
#define POSTFUSE_BENCH_SETS_SETS_H

#include "Harness/Results.h"

namespace postfuse::bench {

extern const Set denseSet;
extern const Set decodeSet;
extern const Set fewRowsSet;
extern const Set busySet;
extern const Set tinySet;
extern const Set int4Set;
extern const Set convolutionSet;
extern const Set cliffsSet;
extern const Set movementSet;
extern const Set compileSet;
extern const Set memorySet;

} // namespace postfuse::bench

#endif // POSTFUSE_BENCH_SETS_SETS_H
