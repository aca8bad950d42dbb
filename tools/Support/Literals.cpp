#include "Support/Literals.h"

#include "Core/Scalar/Encoding.h"
#include "Core/Scalar/Evaluate.h"
#include "Core/Support/Error.h"
#include "Runtime/Explanation/Words.h"
#include "Support/Elements.h"
#include "Support/Inputs.h"
#include "Support/Npy.h"

#include <charconv>
#include <cstring>
#include <filesystem>
#include <regex>

namespace postfuse::tools {
namespace {

template <typename Number>
std::optional<Number> readNumber(std::string_view word) {
  Number number = 0;
  word.remove_prefix(word.starts_with('+'));
  auto [end, error] = std::from_chars(word.begin(), word.end(), number);
  return error == std::errc() && end == word.end() ? std::optional(number)
                                                   : std::nullopt;
}

std::optional<uint64_t> readFloatItem(std::string_view word, ElementType type) {
  if (type == ElementType::F64) {
    std::optional<double> wide = readNumber<double>(word);
    return wide ? std::optional(realToBits(*wide, ScalarType::F64))
                : std::nullopt;
  }
  std::optional<float> number = readNumber<float>(word);
  ProgramBuilder folder;
  return number ? folder.constantBits(encodeFloat(folder.f32(*number), type))
                : std::nullopt;
}

std::optional<uint64_t> readIntegerItem(std::string_view word, ElementType type,
                                        bool signless) {
  bool isBool = type == ElementType::Bool;
  if (isBool && (word == "true" || word == "false"))
    return word == "true";
  uint64_t allBits = ~uint64_t{0} >> (64 - (isBool ? 1 : bitWidth(type)));
  bool isNegative = word.starts_with('-');
  uint64_t greatest = !isSignedInteger(type) ? (isNegative ? 0 : allBits)
                      : isNegative           ? allBits / 2 + 1
                      : signless             ? allBits
                                             : allBits / 2;
  std::optional<uint64_t> magnitude =
      readNumber<uint64_t>(word.substr(isNegative));
  if (!magnitude || *magnitude > greatest)
    return std::nullopt;
  uint64_t bits = isNegative ? -*magnitude : *magnitude;
  return bitWidth(type) == 4 ? std::to_integer<uint64_t>(widenNibble(
                                   static_cast<std::byte>(bits), type))
                             : bits;
}

std::vector<std::string_view> splitAt(std::string_view text,
                                      std::string_view separators) {
  std::vector<std::string_view> words;
  for (size_t begin = text.find_first_not_of(separators); begin != text.npos;) {
    size_t end = text.find_first_of(separators, begin);
    words.push_back(text.substr(begin, end - begin));
    begin = text.find_first_not_of(separators, end);
  }
  return words;
}

Array readLiteral(std::string_view text, ElementType type, bool signless) {
  static const std::regex typeSyntax(
      R"(\s*(?:tensor<)?((?:\d{1,18}x){0,64})(\w{1,16})>?\s*)");
  std::string_view head = text.substr(0, text.find('='));
  std::string name = runtime::elementTypeName(type, signless);
  std::cmatch parts;
  if (!std::regex_match(head.begin(), head.end(), parts, typeSyntax))
    fail("expected a file, or a tensor such as 2x2x", name, "=1,0,0,1");
  if (parts[2] != name &&
      parts[2] != runtime::elementTypeName(type, !signless) &&
      (parts[2] != "index" || type != ElementType::S64))
    fail("expected the element type ", name, ", got ", parts.str(2));
  std::vector<int64_t> shape;
  for (std::string_view extent :
       splitAt({parts[1].first, parts[1].second}, "x"))
    shape.push_back(readNumber<int64_t>(extent).value_or(0));

  Array array = makeArray(type, shape);
  std::vector<std::string_view> words =
      splitAt(text.substr(head.size() + 1), ",[] \t\r\n");
  if (words.size() != 1 && words.size() != elementCount(array))
    fail("expected ", elementCount(array), " elements, or one for all, got ",
         words.size());
  for (size_t index = 0; index < elementCount(array); ++index) {
    std::string_view word = words[index % words.size()];
    std::optional<uint64_t> item = isFloat(type)
                                       ? readFloatItem(word, type)
                                       : readIntegerItem(word, type, signless);
    if (!item)
      fail("expected a value of ", name, ", got '", word, "'");
    std::memcpy(&array.data[index * itemBytes(type)], &*item, itemBytes(type));
  }
  return array;
}

} // namespace

Array readTensor(const std::string &text, ElementType type, bool signless) {
  std::error_code ignored;
  if (text.find('=') != text.npos && !std::filesystem::exists(text, ignored))
    return readLiteral(text, type, signless);
  return readNpy(Input(text).contents.bytes, type, signless);
}

} // namespace postfuse::tools
