// The words and numbers that logs and problem lists are made of.

#ifndef POSTFUSE_ONEDNN_TEXT_H
#define POSTFUSE_ONEDNN_TEXT_H

#include <cstdint>
#include <map>
#include <string>
#include <string_view>
#include <vector>

namespace postfuse::onednn {

/// `bytes` without a byte-order mark, with UTF-16 narrowed to ASCII and with a
/// line feed for each kind of line ending.
std::string decodeText(std::string_view bytes);

/// `text` in quotes for a message: short, and with only printable characters.
std::string quote(std::string_view text);
/// `text` with a `?` for each character that is not printable ASCII.
std::string printable(std::string_view text);

std::string toLower(std::string_view text);

/// Removes `prefix` from `text`, and says whether it was there.
bool consumePrefix(std::string_view &text, std::string_view prefix);

/// The parts between separators, empty ones too.
std::vector<std::string_view> split(std::string_view text, char separator);
/// The parts between any of `separators` that are not empty.
std::vector<std::string_view> splitWords(std::string_view text,
                                         std::string_view separators = " \t");

/// The parts of a text, of which those at the end may be left out.
class Fields {
public:
  Fields(std::string_view text, char separator)
      : parts(split(text, separator)) {}

  /// `fallback` stands for a part that is empty or missing.
  std::string_view at(size_t index, std::string_view fallback = {}) const {
    return index < size() && !parts[index].empty() ? parts[index] : fallback;
  }
  size_t size() const { return parts.size(); }

private:
  std::vector<std::string_view> parts;
};

bool startsWithDigit(std::string_view text);

// Each of these reads all of `text`, or throws Error.

int32_t parseInteger(std::string_view text);
float parseFloat(std::string_view text);
/// Reads `2x*x3`, where `*` gives unknownExtent.
std::vector<int64_t> parseExtents(std::string_view text);
/// Reads `mb32_ic64oc10`.
std::map<std::string_view, int64_t> parseNamedExtents(std::string_view text);

/// The shortest text that reads back as `number`. It has no `+`, which
/// separates post-ops.
std::string formatFloat(float number);
/// Such as `12.5%`.
std::string formatShare(double part, double whole);

} // namespace postfuse::onednn

#endif // POSTFUSE_ONEDNN_TEXT_H
