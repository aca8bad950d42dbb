# A script: writes what the command GENERATOR prints to the file PAGE, under
# TITLE. With CHECK, it fails if that would change the file.
#
# If there is a file TEMPLATE, that text goes where it says @reference@, and a
# table row for each op or pass where it says @index@.

execute_process(COMMAND ${GENERATOR} OUTPUT_VARIABLE text
  COMMAND_ERROR_IS_FATAL ANY)

# Drop what is meant for MLIR's web site, and the generator's own title.
string(REGEX REPLACE "<!--[^\n]*-->|\\[TOC\\]|\n# '[a-z]+' Dialect" "" text "${text}")
string(REGEX REPLACE " \\(::?postfuse::[A-Za-z:]+\\)" "" text "${text}")
string(REPLACE "\n### Options" "\n#### Options" text "${text}")
string(REGEX REPLACE " +\n" "\n" text "${text}")
string(REGEX REPLACE "\n\n+" "\n\n" text "${text}")
string(STRIP "${text}" text)

if(EXISTS "${TEMPLATE}")
  set(entry "### `([^`\n]+)`\n\n_([^\n]+)_\n")
  string(REPLACE ";" "," entries "${text}")
  string(REGEX MATCHALL "${entry}" entries "${entries}")
  list(TRANSFORM entries REPLACE "${entry}" "| [`\\1`](#\\1) | \\2 |")
  # An anchor has no dots.
  list(TRANSFORM entries REPLACE "(\\(#[a-z]+)\\." "\\1")
  list(JOIN entries "\n" index)
  # The dialect's summary repeats the title.
  string(REGEX REPLACE "^_[^\n]+_\n\n(.)" "\\1" reference "${text}")
  file(READ ${TEMPLATE} text)
  string(REGEX REPLACE "<!--[^\n]*-->\n" "" text "${text}")
  string(CONFIGURE "${text}" text @ONLY)
  string(STRIP "${text}" text)
endif()
set(text "<!-- Generated from TableGen by ./dev docs. -->\n\n# ${TITLE}\n\n${text}\n")

if(NOT CHECK)
  file(WRITE ${PAGE} "${text}")
  return()
endif()
file(READ ${PAGE} committed)
if(NOT text STREQUAL committed)
  message(FATAL_ERROR "${PAGE} is stale. Run ./dev docs.")
endif()
