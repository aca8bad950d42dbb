#include "OneDnn/Text.h"

#include "Core/Support/Error.h"
#include "OneDnn/Problem.h"

#include <algorithm>
#include <charconv>
#include <cmath>
#include <iomanip>
#include <memory>
#include <sstream>

namespace postfuse::onednn {
namespace {

constexpr std::string_view digits = "0123456789";

std::string narrow(std::string_view bytes, bool isBigEndian) {
  std::string text;
  for (size_t unit = 0; unit + 1 < bytes.size(); unit += 2)
    text += bytes[unit + !isBigEndian] == 0 ? bytes[unit + isBigEndian] : '?';
  return text;
}

template <typename Number>
Number parseNumber(std::string_view text, std::string_view expected) {
  Number number = 0;
  const char *begin = std::to_address(text.begin());
  auto [stop, error] = std::from_chars(begin, begin + text.size(), number);
  if (error != std::errc() || stop != begin + text.size() || std::isnan(number))
    fail("expected ", expected, ", got ", quote(text));
  return number;
}

int64_t parseExtent(std::string_view text) {
  if (text == "*")
    return unknownExtent;
  if (!startsWithDigit(text))
    fail("expected an extent, got ", quote(text));
  return parseNumber<int64_t>(text, "an extent");
}

} // namespace

std::string decodeText(std::string_view bytes) {
  std::string narrowed;
  if (consumePrefix(bytes, "\xFF\xFE"))
    bytes = narrowed = narrow(bytes, /*isBigEndian=*/false);
  else if (consumePrefix(bytes, "\xFE\xFF"))
    bytes = narrowed = narrow(bytes, /*isBigEndian=*/true);
  else if (bytes.size() > 1 && (bytes[0] == 0) != (bytes[1] == 0))
    bytes = narrowed = narrow(bytes, /*isBigEndian=*/bytes[0] == 0);
  consumePrefix(bytes, "\xEF\xBB\xBF");

  std::string text;
  for (size_t index = 0; index < bytes.size(); ++index)
    if (!bytes.substr(index).starts_with("\r\n"))
      text += bytes[index] == '\r' ? '\n' : bytes[index];
  return text;
}

std::string printable(std::string_view text) {
  std::string result(text);
  std::ranges::replace_if(
      result, [](char letter) { return letter < ' ' || letter > '~'; }, '?');
  return result;
}

std::string quote(std::string_view text) {
  constexpr size_t mostQuoted = 60;
  return '\'' + printable(text.substr(0, mostQuoted)) +
         (text.size() > mostQuoted ? "...'" : "'");
}

std::string toLower(std::string_view text) {
  std::string lower(text);
  for (char &letter : lower)
    letter = std::tolower(static_cast<unsigned char>(letter));
  return lower;
}

bool consumePrefix(std::string_view &text, std::string_view prefix) {
  if (!text.starts_with(prefix))
    return false;
  text.remove_prefix(prefix.size());
  return true;
}

std::vector<std::string_view> split(std::string_view text, char separator) {
  std::vector<std::string_view> parts;
  for (size_t end = 0; end != std::string_view::npos;
       text.remove_prefix(end + 1)) {
    end = text.find(separator);
    parts.push_back(text.substr(0, end));
  }
  return parts;
}

std::vector<std::string_view> splitWords(std::string_view text,
                                         std::string_view separators) {
  std::vector<std::string_view> words;
  for (size_t begin = 0; begin < text.size();) {
    size_t end = std::min(text.find_first_of(separators, begin), text.size());
    if (end > begin)
      words.push_back(text.substr(begin, end - begin));
    begin = end + 1;
  }
  return words;
}

bool startsWithDigit(std::string_view text) {
  return !text.empty() && digits.find(text.front()) != std::string_view::npos;
}

int32_t parseInteger(std::string_view text) {
  return parseNumber<int32_t>(text, "an integer");
}

float parseFloat(std::string_view text) {
  return parseNumber<float>(text, "a number");
}

std::vector<int64_t> parseExtents(std::string_view text) {
  std::vector<int64_t> extents;
  for (std::string_view extent : split(text, 'x'))
    extents.push_back(parseExtent(extent));
  if (extents.size() > rankLimit)
    fail("expected at most ", rankLimit, " extents, got ", extents.size());
  return extents;
}

std::map<std::string_view, int64_t> parseNamedExtents(std::string_view text) {
  std::map<std::string_view, int64_t> extents;
  for (std::string_view rest : splitWords(text, "_")) {
    while (!rest.empty()) {
      size_t begin = rest.find_first_of(digits);
      if (begin == 0 || begin == std::string_view::npos)
        fail("expected a problem such as 'mb32ic64oc10', got ", quote(text));
      size_t end = std::min(rest.find_first_not_of(digits, begin), rest.size());
      extents[rest.substr(0, begin)] =
          parseExtent(rest.substr(begin, end - begin));
      rest.remove_prefix(end);
    }
  }
  return extents;
}

std::string formatFloat(float number) {
  std::array<char, sizeof("-1.23456789e-38")> buffer{};
  std::string text(
      buffer.data(),
      std::to_chars(buffer.data(), buffer.data() + buffer.size(), number).ptr);
  std::erase(text, '+');
  return text;
}

std::string formatShare(double part, double whole) {
  return (std::ostringstream()
          << std::fixed << std::setprecision(1) << 100 * part / whole << '%')
      .str();
}

} // namespace postfuse::onednn
