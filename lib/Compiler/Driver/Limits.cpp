#include "Compiler/Driver/Limits.h"

#include "Compiler/Driver/Bytecode/Structure.h"
#include "Core/Support/Error.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/ADT/StringMap.h"

#include <vector>

using llvm::StringRef;

namespace postfuse {
namespace {

/// Splits text as MLIR's lexer does, as far as that matters to nesting.
class Lexer {
public:
  explicit Lexer(StringRef text) : rest(text) {}

  /// Empty at the end.
  StringRef next() {
    for (rest = rest.ltrim(); rest.starts_with("//"); rest = rest.ltrim())
      rest = rest.substr(rest.find_first_of("\r\n"));
    StringRef token = rest.take_front(rest.empty() ? 0 : tokenLength());
    rest = rest.drop_front(token.size());
    return token;
  }

private:
  size_t tokenLength() const {
    char first = rest.front();
    if (first == '"')
      return stringLength();
    if (rest.starts_with("->") || rest.starts_with("<="))
      return 2;
    bool hasSigil = first == '#' || first == '!' || first == '%';
    if (!hasSigil && !isInWord(first))
      return 1;
    return rest.find_if_not(
        [&](char next) { return isInWord(next) || (hasSigil && next == '-'); },
        1);
  }

  static bool isInWord(char character) {
    return llvm::isAlnum(character) || character == '_' || character == '$' ||
           character == '.';
  }

  /// Weights are strings of gigabytes, so this goes from quote to quote.
  size_t stringLength() const {
    for (size_t end = 0; (end = rest.find('"', end + 1)) != StringRef::npos;) {
      size_t backslashes = end - rest.take_front(end).rtrim('\\').size();
      if (backslashes % 2 == 0)
        return end + 1;
    }
    return rest.size();
  }

  StringRef rest;
};

/// Measures text as if each alias were written out where it is used.
class TextChecker {
public:
  TextChecker(StringRef text, std::string_view name) : text(text), name(name) {}

  void check() {
    Lexer lexer(text);
    StringRef previous;
    for (StringRef token = lexer.next(); !token.empty();) {
      StringRef following = lexer.next();
      if (open.empty() && isAliasName(token) && following == "=")
        definition = &aliases[token];
      else if (open.empty() && startsOp(token, previous))
        definition = nullptr;
      else
        take(token);
      previous = std::exchange(token, following);
    }
  }

private:
  struct Bracket {
    char opening = 0;
    /// Those since the last comma. Each is a level of an affine expression.
    size_t operators = 0;
  };

  struct Measure {
    size_t depth = 0;
    size_t bytes = 0;
  };

  static bool isAliasName(StringRef token) {
    return token.front() == '#' || token.front() == '!';
  }

  static bool startsOp(StringRef token, StringRef previous) {
    char first = token.front();
    return (llvm::isAlpha(first) || first == '"' || first == '%') &&
           previous != "=" && previous != ":" && previous != "->";
  }

  static bool isOperator(StringRef token) {
    return token == "+" || token == "-" || token == "*" || token == "mod" ||
           token == "floordiv" || token == "ceildiv";
  }

  bool isInside(StringRef openings) const {
    return !open.empty() && openings.contains(open.back().opening);
  }

  void take(StringRef token) {
    if (llvm::isDigit(token.front()) && token.size() > maxNumberLength)
      refuse(token, "a number or a shape of at most ", maxNumberLength,
             " characters, got ", token.size());
    follow(token);

    Measure measure = isAliasName(token) ? aliases.lookup(token) : Measure();
    measure.depth += depth;
    if (measure.depth > maxNesting)
      refuse(token, "at most ", maxNesting,
             " levels of brackets and affine operators, got more");
    if (!definition)
      return;
    definition->depth = std::max(definition->depth, measure.depth);
    definition->bytes += measure.bytes + token.size();
    if (definition->bytes > text.size() + maxAliasGrowth)
      refuse(token, "an alias that expands to at most ",
             text.size() + maxAliasGrowth, " bytes, got more");
  }

  /// Keeps `open` and `depth` up to date.
  void follow(StringRef token) {
    if (token == "(" || token == "[" || token == "{" || token == "<") {
      open.push_back({token.front()});
      ++depth;
    } else if (token == ")" || token == "]" || token == "}") {
      while (isInside("<"))
        close();
      if (!open.empty())
        close();
    } else if (token == ">" && isInside("<")) {
      close();
    } else if (token == "," && !open.empty()) {
      depth -= std::exchange(open.back().operators, 0);
    } else if (isOperator(token) && isInside("([")) {
      ++open.back().operators;
      ++depth;
    }
  }

  void close() {
    size_t operators = open.back().operators;
    open.pop_back();
    --depth;
    // An expression goes on after its parentheses.
    if (isInside("(["))
      open.back().operators += operators;
    else
      depth -= operators;
  }

  [[noreturn]] void refuse(StringRef token, const auto &...expected) const {
    StringRef before = text.take_front(token.data() - text.data());
    size_t lineStart = before.rfind('\n') + 1;
    fail(name, ':', before.count('\n') + 1, ':', before.size() - lineStart + 1,
         ": expected ", expected...);
  }

  StringRef text;
  std::string_view name;
  std::vector<Bracket> open;
  /// The open brackets and their operators.
  size_t depth = 0;
  llvm::StringMap<Measure> aliases;
  /// The alias whose value is being read, if any.
  Measure *definition = nullptr;
};

} // namespace

std::string_view admitSource(std::string_view contents, std::string_view name) {
  if (contents.size() > maxSourceBytes)
    fail(name, ": expected at most ", maxSourceBytes, " bytes, got ",
         contents.size());
  StringRef text = contents;
  if (text.starts_with("\xFF\xFE") || text.starts_with("\xFE\xFF"))
    fail(name, ": expected UTF-8 text or MLIR bytecode, got UTF-16");
  if (text.starts_with("\x89PFM"))
    fail(name,
         ": expected MLIR, got a compiled module, which postfuse-exec runs");
  if (text.starts_with("GGUF"))
    fail(name, ": expected MLIR, got a GGUF file, llama.cpp's format; "
               "`postfuse generate` runs such a model from its ONNX export");
  text.consume_front("\xEF\xBB\xBF");
  if (text.starts_with(bytecodeMagic))
    bytecode::checkStructure(text, name);
  else
    checkText(text, name);
  return contents.substr(contents.size() - text.size());
}

void checkText(std::string_view text, std::string_view name) {
  TextChecker(text, name).check();
}

void checkDepth(size_t depth, std::string_view name) {
  if (depth > maxNesting)
    fail(name, ": expected at most ", maxNesting,
         " levels of regions, attributes, types and locations, got more");
}

} // namespace postfuse
