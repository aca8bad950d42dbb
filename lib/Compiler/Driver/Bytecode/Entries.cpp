// Each attribute and type of a file is an entry of a table. It is either text,
// or a code and fields, which may refer to other entries.

#include "Compiler/Driver/Bytecode/Entries.h"

#include "Compiler/Driver/Limits.h"

#include <array>
#include <vector>

using llvm::ArrayRef;
using llvm::StringRef;

namespace postfuse::bytecode {
namespace {

// The fields that follow each code, from the dialects' *Bytecode.td, up to the
// last that is a list or an entry. `a` is an attribute, `t` a type and `n` a
// number or a string. `[...]` is a count, and that many of what it encloses.

constexpr auto builtinAttributes = std::to_array<StringRef>({
    "[a]",  // array
    "[aa]", // dictionary
    "",     // string
    "nt",   // string with a type
    "a",    // flat symbol reference
    "a[a]", // symbol reference
    "t",    // type
    "",     // unit
    "t",    // integer
    "t",    // float
    "aa",   // call site
    "a",    // file, line and column
    "[a]",  // fused location
    "[a]a", // fused location with metadata
    "aa",   // name location
    "",     // unknown location
    "t",    // dense resource
    "t",    // dense array
    "t",    // dense numbers
    "t",    // dense strings
    "taa",  // sparse elements
    "a",    // distinct
    "a[n]", // range in a file
});

constexpr auto builtinTypes = std::to_array<StringRef>({
    "",        // integer
    "",        // index
    "[t][t]",  // function
    "",        // bf16
    "",        // f16
    "",        // f32
    "",        // f64
    "",        // f80
    "",        // f128
    "t",       // complex
    "[n]ta",   // memref
    "a[n]ta",  // memref in a memory space
    "",        // none
    "[n]t",    // tensor
    "a[n]t",   // tensor with an encoding
    "[t]",     // tuple
    "t",       // unranked memref
    "at",      // unranked memref in a memory space
    "t",       // unranked tensor
    "[n]t",    // vector
    "[b][n]t", // scalable vector, where `b` is a byte
});

constexpr auto quantTypes = std::to_array<StringRef>({
    "",              // reserved
    "nt",            // any
    "ntt",           // any, with an expressed type
    "t",             // calibrated
    "ntt",           // uniform
    "nttnnn[n][n]",  // uniform for each channel
    "nttnn[n][n]aa", // uniform for each block
});

/// Of an entry with all those that it holds written out.
struct Measure {
  size_t depth = 0;
  size_t bytes = 0;
};

struct Entry {
  Cursor data;
  bool isText = false;
  /// The fields for each code of its dialect; none if those are not known.
  ArrayRef<StringRef> formats;
  bool isOpen = false;
  std::optional<Measure> measure;
};

class EntryChecker {
public:
  explicit EntryChecker(size_t mostBytes) : mostBytes(mostBytes) {}

  void check(Cursor offsets, Cursor data, ArrayRef<StringRef> dialects) {
    uint64_t attributeCount = offsets.takeCount();
    uint64_t typeCount = offsets.takeCount();
    // Entries come in groups, each of one dialect.
    auto locate = [&](std::vector<Entry> &table, uint64_t count) {
      while (table.size() < count) {
        StringRef dialect = dialects[offsets.takeIndex(dialects.size())];
        for (uint64_t group = offsets.takeCount(count - table.size());
             group > 0; --group) {
          auto [size, hasCode] = offsets.takeFlagged();
          table.push_back(
              {data.takePart(size), !hasCode, formatsOf(table, dialect)});
        }
      }
    };
    locate(attributes, attributeCount);
    locate(types, typeCount);
    for (std::vector<Entry> *table : {&attributes, &types})
      for (Entry &entry : *table)
        measure(entry, /*above=*/0);
  }

private:
  ArrayRef<StringRef> formatsOf(const std::vector<Entry> &table,
                                StringRef dialect) const {
    if (&table == &attributes)
      return dialect == "builtin" ? builtinAttributes : ArrayRef<StringRef>();
    if (dialect == "quant")
      return quantTypes;
    return dialect == "builtin" ? builtinTypes : ArrayRef<StringRef>();
  }

  /// Measures `entry`, which lies `above` levels down, only once.
  Measure measure(Entry &entry, size_t above) {
    if (entry.measure)
      return *entry.measure;
    Cursor cursor = entry.data;
    if (std::exchange(entry.isOpen, true))
      cursor.refuse("an attribute or a type, got one that holds itself");
    checkDepth(above, cursor.fileName());

    Measure whole = {.bytes = cursor.remaining().size()};
    if (entry.isText) {
      checkText(cursor.remaining(), cursor.fileName());
    } else if (!entry.formats.empty()) {
      StringRef format = entry.formats[cursor.takeIndex(entry.formats.size())];
      takeFields(cursor, format, whole, above);
    }
    checkDepth(whole.depth, cursor.fileName());
    return *(entry.measure = whole);
  }

  void takeFields(Cursor &cursor, StringRef format, Measure &whole,
                  size_t above) {
    while (!format.empty()) {
      if (!format.consume_front("[")) {
        takeField(cursor, format.front(), whole, above);
        format = format.drop_front();
        continue;
      }
      auto [item, rest] = format.split(']');
      for (uint64_t count = cursor.takeCount(); count > 0; --count)
        takeFields(cursor, item, whole, above);
      format = rest;
    }
  }

  void takeField(Cursor &cursor, char field, Measure &whole, size_t above) {
    if (field == 'b') {
      cursor.takeByte();
    } else if (field == 'n') {
      cursor.takeNumber();
    } else {
      std::vector<Entry> &table = field == 'a' ? attributes : types;
      Measure part = measure(table[cursor.takeIndex(table.size())], above + 1);
      whole.depth = std::max(whole.depth, part.depth + 1);
      whole.bytes += part.bytes;
      if (whole.bytes > mostBytes)
        fail(cursor.fileName(),
             ": expected an attribute or a type that expands to at most ",
             mostBytes, " bytes, got more");
    }
  }

  size_t mostBytes;
  std::vector<Entry> attributes;
  std::vector<Entry> types;
};

} // namespace

void checkEntries(Cursor offsets, Cursor data, ArrayRef<StringRef> dialects,
                  size_t mostBytes) {
  EntryChecker(mostBytes).check(offsets, data, dialects);
}

} // namespace postfuse::bytecode
