#include "Support/Npy.h"

#include "Core/Plan/Symbols.h"
#include "Core/Support/Error.h"
#include "Support/Elements.h"
#include "Support/Physical.h"

#include <algorithm>
#include <charconv>
#include <cstring>

namespace postfuse::tools {
namespace {

constexpr std::string_view magic = "\x93NUMPY";

/// A NumPy type without its byte order, such as `f4`.
struct NumpyType {
  char kind = 0;
  size_t bytes = 0;
  bool operator==(const NumpyType &) const = default;
};

std::ostream &operator<<(std::ostream &stream, NumpyType type) {
  switch (type.kind) {
  case 'b':
    return stream << "bool";
  case 'f':
    return stream << "float" << 8 * type.bytes;
  case 'i':
    return stream << "int" << 8 * type.bytes;
  case 'u':
    return stream << "uint" << 8 * type.bytes;
  default:
    return stream << "'" << type.kind << type.bytes << "'";
  }
}

NumpyType numpyTypeOf(ElementType type) {
  if (type == ElementType::Bool)
    return {'b', 1};
  if (type == ElementType::F64 || type == ElementType::F32 ||
      type == ElementType::F16)
    return {'f', itemBytes(type)};
  return {isSignedInteger(type) ? 'i' : 'u', itemBytes(type)};
}

struct Header {
  NumpyType type;
  bool isBigEndian = false;
  bool isFortranOrder = false;
  Extents shape;
};

/// Reads the Python dictionary in a file's header.
class HeaderParser {
public:
  explicit HeaderParser(std::string_view text) : rest(text) {}

  Header parse() {
    std::vector<std::string_view> missing = {"descr", "fortran_order", "shape"};
    parseList("{", "}", [&] {
      std::string_view key = parseString();
      if (!std::erase(missing, key))
        fail("its header has the unexpected key '", key, "'");
      expect(":");
      if (key == "descr")
        parseType();
      else if (key == "shape")
        parseList("(", ")", [&] { parseExtent(); });
      else if (header.isFortranOrder = take("True"); !header.isFortranOrder)
        expect("False");
    });
    if (!missing.empty())
      fail("its header lacks the key '", missing.front(), "'");
    return header;
  }

private:
  bool take(std::string_view token) {
    rest.remove_prefix(std::min(rest.find_first_not_of(" \t\n"), rest.size()));
    if (!rest.starts_with(token))
      return false;
    rest.remove_prefix(token.size());
    return true;
  }

  [[noreturn]] void refuse(std::string_view expected) const {
    constexpr size_t quotedCharacters = 16;
    fail("expected ", expected, " in its header, got '",
         rest.substr(0, std::min(quotedCharacters, rest.find('\n'))), "'");
  }

  void expect(std::string_view token) {
    if (!take(token))
      refuse(token);
  }

  template <typename ParseItem>
  void parseList(std::string_view open, std::string_view close,
                 ParseItem parseItem) {
    expect(open);
    while (!take(close)) {
      parseItem();
      if (!take(","))
        return expect(close);
    }
  }

  std::string_view parseString() {
    std::string_view quote = take("'") ? "'" : take("\"") ? "\"" : "";
    size_t length = rest.find(quote);
    if (quote.empty() || length == std::string_view::npos)
      refuse("a string");
    std::string_view text = rest.substr(0, length);
    rest.remove_prefix(length + 1);
    return text;
  }

  void parseExtent() {
    constexpr size_t mostAxesInNumpy = 64;
    if (header.shape.size() == mostAxesInNumpy)
      fail("expected at most ", mostAxesInNumpy, " axes, got more");
    int64_t number = 0;
    auto [end, error] =
        std::from_chars(rest.data(), rest.data() + rest.size(), number);
    if (error != std::errc() || number < 0)
      refuse("an extent");
    rest.remove_prefix(end - rest.data());
    take("L"); // Python 2
    header.shape.push_back(number);
  }

  void parseType() {
    std::string_view text = parseString();
    header.isBigEndian = text.starts_with('>');
    std::string_view name = text.substr(text.find_first_of("<>|=") == 0);
    const char *end = name.data() + name.size();
    if (name.size() < 2 ||
        std::from_chars(&name[1], end, header.type.bytes).ptr != end)
      fail("expected an array of numbers, got the type '", text, "'");
    header.type.kind = name[0];
  }

  std::string_view rest;
  Header header;
};

/// Reads the header, and leaves the elements in `file`.
Header takeHeader(std::span<const std::byte> &file) {
  auto take = [&](size_t count) {
    if (file.size() < count)
      fail("it is cut short within its header");
    std::string_view text(reinterpret_cast<const char *>(file.data()), count);
    file = file.subspan(count);
    return text;
  };
  if (file.size() < magic.size() || take(magic.size()) != magic)
    fail("not a .npy file");
  int version = static_cast<uint8_t>(take(2)[0]);
  if (version < 1 || version > 3)
    fail("expected .npy version 1, 2 or 3, got ", version);
  uint32_t length = 0;
  std::string_view lengthBytes = take(version == 1 ? 2 : 4);
  std::memcpy(&length, lengthBytes.data(), lengthBytes.size());
  return HeaderParser(take(length)).parse();
}

void checkType(NumpyType found, ElementType type, bool signless) {
  NumpyType expected = numpyTypeOf(type);
  bool eitherSign = signless && isSignedInteger(type);
  if (found == expected ||
      (eitherSign && found == NumpyType{'u', expected.bytes}))
    return;
  if (isFloat(type) && expected.kind == 'u')
    fail("expected ", nameOf(type), " as the bits of ", expected, ", got ",
         found);
  fail("expected ", expected, eitherSign ? " of either sign" : "", ", got ",
       found);
}

void checkLength(const Header &header, size_t found) {
  size_t expected = std::ranges::count(header.shape, 0) ? 0 : header.type.bytes;
  for (int64_t extent : header.shape)
    if (__builtin_mul_overflow(expected, extent, &expected))
      fail("the shape ", formatShape(header.shape), " is too large");
  if (found != expected)
    fail("expected ", expected, " bytes of data for the shape ",
         formatShape(header.shape), ", got ", found);
}

/// Checks that each byte of a 4-bit array, read as `written`, fits in 4 bits,
/// and extends it as the array's type needs.
void narrowToNibbles(Array &array, NumpyType written) {
  bool isSigned = written.kind == 'i';
  for (std::byte &item : array.data) {
    if (widenNibble(item, isSigned ? ElementType::S4 : ElementType::U4) != item)
      fail("expected 4-bit values, from ", isSigned ? "-8 to 7" : "0 to 15",
           ", got ",
           isSigned ? std::to_integer<int8_t>(item)
                    : std::to_integer<int>(item));
    item = widenNibble(item, array.type);
  }
}

Array readItems(const Header &header, std::span<const std::byte> file,
                ElementType type) {
  checkLength(header, file.size());

  Layout layout;
  if (header.isFortranOrder)
    for (size_t axis = header.shape.size(); axis-- > 0;)
      layout.order.push_back(axis);
  bool hasNibbles = bitWidth(type) == 4;
  Array array = gather(hasNibbles ? ElementType::U8 : type, header.shape,
                       layout, file.data());
  array.type = type;

  if (header.isBigEndian)
    for (auto item = array.data.begin(); item != array.data.end();
         item += header.type.bytes)
      std::reverse(item, item + header.type.bytes);
  if (hasNibbles)
    narrowToNibbles(array, header.type);
  if (type == ElementType::Bool)
    for (std::byte &item : array.data)
      item = std::byte{item != std::byte{0}};
  return array;
}

void writeItems(const Array &array, NumpyType type, std::ostream &stream) {
  std::ostringstream dictionary;
  dictionary << "{'descr': '" << (type.bytes == 1 ? '|' : '<') << type.kind
             << type.bytes << "', 'fortran_order': False, 'shape': (";
  for (int64_t extent : array.shape)
    dictionary << extent << ", ";
  dictionary << ")}";

  // The version, 1.0, and a 16-bit length lie between the magic and the text.
  constexpr size_t prefixBytes = magic.size() + 4;
  constexpr size_t dataAlignment = 64;
  std::string text = dictionary.str();
  size_t length =
      roundUp(prefixBytes + text.size() + 1, dataAlignment) - prefixBytes;
  text.resize(length - 1, ' ');
  stream << magic << '\1' << '\0' << static_cast<char>(length)
         << static_cast<char>(length >> 8) << text << '\n';
  stream.write(reinterpret_cast<const char *>(array.data.data()),
               array.data.size());
}

} // namespace

Array readNpy(std::span<const std::byte> file, ElementType type,
              bool signless) {
  Header header = takeHeader(file);
  checkType(header.type, type, signless);
  return readItems(header, file, type);
}

void writeNpy(const Array &array, std::ostream &stream) {
  writeItems(array, numpyTypeOf(array.type), stream);
}

} // namespace postfuse::tools
