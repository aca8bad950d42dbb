#include "Compiler/Driver/Bytecode/Structure.h"

#include "Compiler/Driver/Bytecode/Entries.h"
#include "Compiler/Driver/Limits.h"

#include "mlir/Bytecode/Encoding.h"

using namespace mlir::bytecode;
using llvm::StringRef;

namespace postfuse::bytecode {
namespace {

static_assert(kVersion == kNativePropertiesODSSegmentSize,
              "a new version of the format may have new fields");

/// The identifier of the next section, and its contents.
std::pair<uint8_t, Cursor> takeSection(Cursor &cursor) {
  constexpr uint8_t isAligned = 0x80;
  uint8_t header = cursor.takeByte();
  uint64_t size = cursor.takeNumber();
  if (header & isAligned) {
    uint64_t alignment = cursor.takeNumber();
    if (!std::has_single_bit(alignment))
      cursor.refuse("an alignment that is a power of two, got ", alignment);
    cursor.takePart(-cursor.offset() % alignment);
  }
  return {header & ~isAligned, cursor.takePart(size)};
}

/// The sizes come first, and in reverse. Each counts a closing null.
std::vector<StringRef> readStrings(Cursor section) {
  std::vector<uint64_t> sizes(section.takeCount());
  for (uint64_t &size : sizes) {
    size = section.takeNumber();
    if (size == 0)
      section.refuse("the size of a string, got 0");
  }
  std::vector<StringRef> strings;
  for (uint64_t size : llvm::reverse(sizes))
    strings.push_back(section.takePart(size).remaining().drop_back());
  return strings;
}

std::vector<StringRef> readDialects(Cursor section, uint64_t version,
                                    llvm::ArrayRef<StringRef> strings) {
  std::vector<StringRef> dialects(section.takeCount());
  for (StringRef &dialect : dialects) {
    auto [name, hasVersion] = version < kDialectVersioning
                                  ? Flagged{section.takeNumber()}
                                  : section.takeFlagged();
    if (name >= strings.size())
      section.refuse("the name of a dialect");
    dialect = strings[name];
    if (hasVersion)
      takeSection(section);
  }
  // That of the names of ops.
  if (version >= kElideUnknownBlockArgLocation)
    section.takeCount();
  return dialects;
}

/// Walks the ops of one scope: a file's, or those in an op that is isolated
/// from above. MLIR itself checks what they take from the other sections.
class OpChecker {
public:
  /// `valuesLeft` is shared by all scopes, as each value takes a byte or more.
  OpChecker(Cursor &cursor, uint64_t version, uint64_t &valuesLeft,
            size_t depth = 0)
      : cursor(cursor), version(version), valuesLeft(valuesLeft), depth(depth) {
  }

  void takeFile() {
    size_t defined = 0;
    takeBlock(defined);
  }

private:
  struct Value {
    uint64_t uses = 0;
    /// The least number of uses that the stored order of them needs.
    uint64_t orderedUses = 0;
  };

  void takeRegions(uint64_t count) {
    checkDepth(depth++, cursor.fileName());
    while (count-- > 0)
      takeRegion();
    --depth;
  }

  /// A region numbers its values after those of the regions around it.
  void takeRegion() {
    uint64_t blocks = cursor.takeCount();
    if (blocks == 0)
      return;
    size_t first = values.size();
    uint64_t count = cursor.takeCount(valuesLeft);
    valuesLeft -= count;
    values.resize(first + count);

    size_t defined = first;
    while (blocks-- > 0)
      takeBlock(defined);
    if (defined != values.size())
      cursor.refuse(count, " values in a region, got ", defined - first);
    for (const Value &value : llvm::drop_begin(values, first))
      if (value.orderedUses > value.uses)
        cursor.refuse("an order of ", value.uses, " uses, got one of ",
                      value.orderedUses);
    values.resize(first);
  }

  /// Defines the next `count` values of the region, and returns the first.
  size_t define(size_t &defined, uint64_t count) {
    if (count > values.size() - defined)
      cursor.refuse("at most ", values.size() - defined,
                    " more values in a region, got ", count);
    return std::exchange(defined, defined + count);
  }

  void takeBlock(size_t &defined) {
    auto [ops, hasArguments] = cursor.takeFlagged();
    if (hasArguments)
      takeArguments(defined);
    while (ops-- > 0)
      takeOp(defined);
  }

  void takeArguments(size_t &defined) {
    uint64_t count = cursor.takeCount();
    size_t first = define(defined, count);
    for (uint64_t argument = 0; argument < count; ++argument) {
      bool hasLocation = cursor.takeFlagged().flag;
      if (hasLocation || version < kElideUnknownBlockArgLocation)
        cursor.takeNumber();
    }
    if (version >= kUseListOrdering && cursor.takeByte() != 0)
      takeUseOrders(first, count);
  }

  void takeOp(size_t &defined) {
    using namespace OpEncodingMask;
    cursor.takeNumber(); // The name.
    uint8_t mask = cursor.takeByte();
    auto has = [&](uint8_t part) { return (mask & part) != 0; };
    auto takeCountOf = [&](uint8_t part) {
      return has(part) ? cursor.takeCount() : 0;
    };
    // The location, and an index for each of the two.
    cursor.skipNumbers(1 + has(kHasAttrs) + has(kHasProperties));

    uint64_t results = takeCountOf(kHasResults);
    cursor.skipNumbers(results);
    // Nothing can use the results of the outermost op, so they get no numbers.
    uint64_t numbered = depth == 0 ? 0 : results;
    size_t first = define(defined, numbered);
    for (uint64_t count = takeCountOf(kHasOperands); count > 0; --count)
      ++values[cursor.takeIndex(values.size())].uses;
    cursor.skipNumbers(takeCountOf(kHasSuccessors));
    if (version >= kUseListOrdering && has(kHasUseListOrders))
      takeUseOrders(first, numbered);
    if (has(kHasInlineRegions))
      takeRegionsOfOp();
  }

  /// Those of some of the `count` values from `first` on. An order is a list of
  /// positions among a value's uses.
  void takeUseOrders(size_t first, uint64_t count) {
    if (count == 0)
      cursor.refuse("values for an order of uses, got none");
    for (uint64_t orders = count > 1 ? cursor.takeCount() : 1; orders > 0;
         --orders) {
      Value &value = values[first + (count > 1 ? cursor.takeIndex(count) : 0)];
      for (uint64_t size = cursor.takeFlagged().number; size > 0; --size)
        value.orderedUses =
            std::max(value.orderedUses, cursor.takeIndex(UINT32_MAX) + 1);
    }
  }

  void takeRegionsOfOp() {
    auto [count, isIsolated] = cursor.takeFlagged();
    if (count == 0)
      return;
    if (!isIsolated)
      return takeRegions(count);
    if (version < kLazyLoading)
      return OpChecker(cursor, version, valuesLeft, depth).takeRegions(count);
    Cursor section = takeSection(cursor).second;
    OpChecker(section, version, valuesLeft, depth).takeRegions(count);
  }

  Cursor &cursor;
  uint64_t version;
  uint64_t &valuesLeft;
  /// The regions around the cursor.
  size_t depth;
  std::vector<Value> values;
};

} // namespace

void checkStructure(std::string_view file, std::string_view name) {
  Cursor cursor(file, name);
  cursor.takePart(bytecodeMagic.size());
  uint64_t version = cursor.takeNumber();
  if (version > kVersion)
    fail(name, ": expected bytecode of at most version ", int{kVersion},
         ", got version ", version);
  // The name of the producer.
  while (cursor.takeByte() != 0) {
  }

  std::array<std::optional<Cursor>, Section::kNumSections> sections;
  while (!cursor.atEnd()) {
    auto [identifier, section] = takeSection(cursor);
    if (identifier >= sections.size() || sections[identifier])
      section.refuse("a new section, got one numbered ", int{identifier});
    sections[identifier] = section;
  }
  auto find = [&](Section::ID identifier) {
    if (!sections[identifier])
      cursor.refuse("the section numbered ", int{identifier}, ", got none");
    return *sections[identifier];
  };

  checkEntries(find(Section::kAttrTypeOffset), find(Section::kAttrType),
               readDialects(find(Section::kDialect), version,
                            readStrings(find(Section::kString))),
               file.size() + maxAliasGrowth);
  if (std::optional<Cursor> properties = sections[Section::kProperties];
      properties && !properties->atEnd())
    properties->takeCount();
  Cursor ops = find(Section::kIR);
  uint64_t valuesLeft = ops.remaining().size();
  OpChecker(ops, version, valuesLeft).takeFile();
}

} // namespace postfuse::bytecode
