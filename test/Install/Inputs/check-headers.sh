#!/bin/bash
# Compiles by itself each header that is installed at the top of postfuse/.
set -euo pipefail

cd "${prefix:?}/include"
flags=(-fsyntax-only -Wall -Wextra -Wpedantic -Werror -I.)
for header in postfuse/*.h*; do
  case $header in
  postfuse/[[:lower:]]*.h) compiler=("$CC" -xc -std=c11) ;;
  *) compiler=("$CXX" -xc++ -std=c++20 -isystem "$(llvm-config --includedir)") ;;
  esac
  echo "#include <$header>" | "${compiler[@]}" "${flags[@]}" -
done
