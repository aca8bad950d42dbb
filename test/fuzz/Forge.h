#ifndef POSTFUSE_TEST_FUZZ_FORGE_H
#define POSTFUSE_TEST_FUZZ_FORGE_H

#include "Core/File/ReadFile.h"

#include <cstring>

#define XXH_INLINE_ALL
#include <xxhash.h>

namespace postfuse::fuzz {

/// As docs/modules.md has it.
struct Header {
  uint64_t signature, version, metadataBytes, constantsBytes, metadataChecksum,
      constantsChecksum;
  std::array<uint64_t, 2> reserved;
};

/// A copy of a .pfm file, with its sizes and checksums put right.
inline SharedBytes forge(std::string_view input) {
  std::string file(input);
  if (Header header; file.size() >= sizeof header) {
    std::memcpy(&header, file.data(), sizeof header);
    std::string_view body = input.substr(sizeof header);
    std::string_view metadata = body.substr(0, header.metadataBytes);
    std::string_view constants = body.substr(metadata.size());
    header.metadataBytes = metadata.size();
    header.constantsBytes = constants.size();
    const auto checksum = [&](std::string_view section) {
      return XXH3_64bits_withSeed(section.data(), section.size(),
                                  header.version < 3 ? 0 : header.version);
    };
    header.metadataChecksum = checksum(metadata);
    header.constantsChecksum = checksum(constants);
    std::memcpy(file.data(), &header, sizeof header);
  }
  return copyBytes(std::as_bytes(std::span(file)));
}

} // namespace postfuse::fuzz

#endif // POSTFUSE_TEST_FUZZ_FORGE_H
