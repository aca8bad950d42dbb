#include "Core/File/ModuleFile.h"

#include "Core/File/Metadata.h"
#include "Core/File/ReadFile.h"
#include "Core/Plan/Validate.h"
#include "Core/Support/Error.h"

#include <algorithm>
#include <bit>
#include <cstring>

#define XXH_INLINE_ALL
#include <xxhash.h>

namespace postfuse {
namespace {

/// As in PNG, a transfer as text would change it.
constexpr std::string_view magic = "\x89PFM\r\n\x1a\n";

struct Header {
  std::array<char, magic.size()> signature;
  uint64_t version;
  /// Each is a multiple of `alignment`.
  uint64_t metadataBytes;
  uint64_t constantsBytes;
  uint64_t metadataChecksum;
  uint64_t constantsChecksum;
  /// Zero.
  std::array<uint64_t, 2> reserved;
};

/// Of the metadata and of each literal.
constexpr size_t alignment = 64;
static_assert(sizeof(Header) == alignment);
static_assert(std::endian::native == std::endian::little);

/// Bytes that follow each other in the file.
class Section {
public:
  /// Adds `bytes` and zeros up to the alignment. Returns where they start.
  uint64_t append(std::span<const std::byte> bytes) {
    static constexpr std::array<std::byte, alignment> zeros = {};
    uint64_t offset = total;
    total = roundUp(offset + bytes.size(), alignment);
    pieces.push_back(bytes);
    pieces.push_back(std::span(zeros).first(total - offset - bytes.size()));
    return offset;
  }

  uint64_t size() const { return total; }

  uint64_t checksum(uint64_t seed) const {
    XXH3_state_t state;
    XXH3_INITSTATE(&state);
    XXH3_64bits_reset_withSeed(&state, seed);
    for (std::span<const std::byte> piece : pieces)
      XXH3_64bits_update(&state, piece.data(), piece.size());
    return XXH3_64bits_digest(&state);
  }

  void write(std::ostream &stream) const {
    for (std::span<const std::byte> piece : pieces)
      stream.write(reinterpret_cast<const char *>(piece.data()), piece.size());
  }

private:
  std::vector<std::span<const std::byte>> pieces;
  uint64_t total = 0;
};

/// The header of `file`, whose sizes add up to that of the file.
Header readHeader(std::span<const std::byte> file) {
  std::string_view start(reinterpret_cast<const char *>(file.data()),
                         std::min(file.size(), magic.size()));
  if (file.empty())
    fail("not a postfuse module: it is empty");
  if (!magic.starts_with(start))
    fail("not a postfuse module: it does not start with the signature of a "
         ".pfm file");
  Header header;
  if (file.size() < sizeof header)
    fail("the module is cut short: expected a header of ", sizeof header,
         " bytes, got ", file.size());
  std::memcpy(&header, file.data(), sizeof header);

  if (header.version > moduleFormatVersion)
    fail("the module is newer than this runtime: it has format version ",
         header.version, ", and the newest known here is ",
         moduleFormatVersion);
  uint64_t expected;
  if (header.version == 0 || header.reserved[0] || header.reserved[1] ||
      __builtin_add_overflow(header.metadataBytes, header.constantsBytes,
                             &expected) ||
      __builtin_add_overflow(expected, sizeof header, &expected))
    fail("the module is damaged: its header is not valid");
  if (file.size() != expected)
    fail("the module is ", file.size() < expected ? "cut short" : "too long",
         ": expected ", expected, " bytes, got ", file.size());
  return header;
}

/// From version 3 on, the checksums depend on the version, so that a damaged
/// one does not pass for an older one.
uint64_t checksumSeed(uint64_t version) { return version < 3 ? 0 : version; }

void verifyChecksum(std::span<const std::byte> section, uint64_t seed,
                    uint64_t expected, std::string_view name) {
  if (XXH3_64bits_withSeed(section.data(), section.size(), seed) != expected)
    fail("the module is damaged: the checksum of its ", name,
         " does not match");
}

} // namespace

void writeModule(const Module &module, std::ostream &stream) {
  Section constants;
  std::vector<uint64_t> literalOffsets;
  literalOffsets.reserve(module.plan.buffers.size());
  for (const Buffer &buffer : module.plan.buffers)
    literalOffsets.push_back(buffer.role == Buffer::Role::Literal
                                 ? constants.append(buffer.literal.bytes)
                                 : 0);

  std::vector<std::byte> encoded = encodeMetadata(module, literalOffsets);
  Section metadata;
  metadata.append(encoded);

  const uint64_t seed = checksumSeed(moduleFormatVersion);
  Header header = {.version = moduleFormatVersion,
                   .metadataBytes = metadata.size(),
                   .constantsBytes = constants.size(),
                   .metadataChecksum = metadata.checksum(seed),
                   .constantsChecksum = constants.checksum(seed)};
  std::ranges::copy(magic, header.signature.begin());
  stream.write(reinterpret_cast<const char *>(&header), sizeof header);
  metadata.write(stream);
  constants.write(stream);
}

Module readModule(const SharedBytes &file) {
  Header header = readHeader(file.bytes);
  // A copy is aligned, and cannot change after it has been verified.
  SharedBytes metadata =
      copyBytes(file.bytes.subspan(sizeof header, header.metadataBytes));
  SharedBytes constants = {file.bytes.last(header.constantsBytes), file.owner};
  const uint64_t seed = checksumSeed(header.version);
  verifyChecksum(metadata.bytes, seed, header.metadataChecksum, "metadata");
  verifyChecksum(constants.bytes, seed, header.constantsChecksum, "constants");

  try {
    Module module = decodeMetadata(metadata.bytes, constants);
    validate(module.plan);
    if (!module.deviceCode.empty() &&
        module.deviceCode.size() != module.plan.steps.size())
      fail("expected device code for ", module.plan.steps.size(),
           " steps, got it for ", module.deviceCode.size());
    return module;
  } catch (const Error &error) {
    fail("the module is not valid: ", error.what());
  }
}

Module readModule(const SharedBytes &file, std::string_view name) {
  try {
    return readModule(file);
  } catch (const Error &error) {
    fail(name, ": ", error.what());
  }
}

} // namespace postfuse
