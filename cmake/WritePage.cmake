# A script: writes what the command GENERATOR prints to the file PAGE, under
# TITLE. With CHECK, it fails if that would change the file.

execute_process(COMMAND ${GENERATOR} OUTPUT_VARIABLE text
  COMMAND_ERROR_IS_FATAL ANY)

# Drop what is meant for MLIR's web site, and the generator's own title.
string(REGEX REPLACE "<!--[^\n]*-->|\\[TOC\\]|\n# '[a-z]+' Dialect" "" text "${text}")
string(REGEX REPLACE " \\(::?postfuse::[A-Za-z:]+\\)" "" text "${text}")
if(NOT text MATCHES "\n## ")
  string(REPLACE "\n###" "\n##" text "${text}")
endif()
string(REGEX REPLACE " +\n" "\n" text "${text}")
string(REGEX REPLACE "\n\n+" "\n\n" text "${text}")
string(STRIP "${text}" text)
set(text "<!-- Generated from TableGen by ./dev docs. -->\n\n# ${TITLE}\n\n${text}\n")

if(NOT CHECK)
  file(WRITE ${PAGE} "${text}")
  return()
endif()
file(READ ${PAGE} committed)
if(NOT text STREQUAL committed)
  message(FATAL_ERROR "${PAGE} is stale. Run ./dev docs.")
endif()
