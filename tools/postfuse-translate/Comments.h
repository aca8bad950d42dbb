#ifndef POSTFUSE_TRANSLATE_COMMENTS_H
#define POSTFUSE_TRANSLATE_COMMENTS_H

#include "llvm/Support/JSON.h"

namespace postfuse::tools {

/// A name from the user as valid UTF-8 that cannot end the line of a comment.
inline std::string asComment(llvm::StringRef name) {
  std::string text =
      llvm::json::isUTF8(name) ? name.str() : llvm::json::fixUTF8(name);
  std::ranges::replace_if(
      text, [](unsigned char letter) { return letter < ' '; }, '?');
  return text;
}

} // namespace postfuse::tools

#endif // POSTFUSE_TRANSLATE_COMMENTS_H
