# The page's three files become one string literal.
set(parts Page.css Page.js Page.html)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${parts})
file(READ Page.css style)
file(READ Page.js script)
file(READ Page.html page)
string(CONFIGURE "${page}" page @ONLY)
file(CONFIGURE OUTPUT Page.inc CONTENT "R\"page(@page@)page\"\n" @ONLY)

postfuse_library(PostfuseExplanation
  Listing.cpp
  Page.cpp
  Screen.cpp
  Words.cpp
  LINK PostfuseExecution nlohmann_json::nlohmann_json)
target_include_directories(PostfuseExplanation PRIVATE ${CMAKE_CURRENT_BINARY_DIR})
