# The licence notices of the libraries whose code is compiled into ours. They come
# from Debian's packages, where those are installed.

set(POSTFUSE_NOTICE_PACKAGES libdlpack-dev libflatbuffers-dev libmlir-22-dev
  libvulkan-dev libxbyak-dev libxxhash-dev llvm-22-dev nlohmann-json3-dev)

# Installs them into `folder`. Further arguments go to install().
function(postfuse_install_notices folder)
  foreach(package ${POSTFUSE_NOTICE_PACKAGES})
    install(FILES /usr/share/doc/${package}/copyright DESTINATION ${folder}
      RENAME ${package}.txt OPTIONAL ${ARGN})
  endforeach()
  # Several of them only refer to this text.
  install(FILES /usr/share/common-licenses/Apache-2.0 DESTINATION ${folder}
    RENAME Apache-2.0.txt OPTIONAL ${ARGN})
endfunction()
