# A script: copies HEADERS from the folders ROOTS to DESTINATION, with all that
# they include from there. Each such include gains the prefix postfuse/, so that
# names such as Core/Size.h stay off a host's include path. The folders within
# Core are not a part of the published names.
#
# It touches STAMP, and lists what it read in STAMP.d.
cmake_minimum_required(VERSION 3.25)

# Sets `variable` to the file that the include `header` names, if it is ours.
function(locate variable header)
  set(${variable} "" PARENT_SCOPE)
  foreach(root IN LISTS ROOTS)
    if(EXISTS ${root}/${header})
      set(${variable} ${root}/${header} PARENT_SCOPE)
    endif()
  endforeach()
endfunction()

# Sets `variable` to the name under which `header` is published.
function(name_publicly variable header)
  string(REGEX REPLACE "^Core/[^/]+/" "Core/" ${variable} ${header})
  return(PROPAGATE ${variable})
endfunction()

file(REMOVE_RECURSE ${DESTINATION})
set(depfile "${STAMP}:")
while(HEADERS)
  list(POP_FRONT HEADERS header)
  name_publicly(published ${header})
  if(EXISTS ${DESTINATION}/${published})
    continue()
  endif()
  locate(source ${header})
  file(READ ${source} text)
  string(REGEX MATCHALL "#include \"[^\"]+" includes "${text}")
  list(TRANSFORM includes REPLACE "#include \"" "")
  foreach(include IN LISTS includes)
    locate(found ${include})
    if(found)
      list(APPEND HEADERS ${include})
      name_publicly(name ${include})
      string(REPLACE "#include \"${include}\"" "#include \"postfuse/${name}\""
        text "${text}")
    endif()
  endforeach()
  file(WRITE ${DESTINATION}/${published} "${text}")
  string(APPEND depfile "\t${source}")
endwhile()

string(REPLACE " " "\\ " depfile "${depfile}")
file(WRITE ${STAMP}.d "${depfile}\n")
file(TOUCH ${STAMP})
