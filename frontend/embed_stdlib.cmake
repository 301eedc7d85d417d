# Writes OUTPUT, the C++ source that defines stdlibFiles(), from the .dsl files under FOLDER.
file(GLOB_RECURSE files RELATIVE ${FOLDER} ${FOLDER}/*.dsl)
set(entries "")
foreach(file IN LISTS files)
  file(READ ${FOLDER}/${file} text)
  string(REGEX REPLACE "\\.dsl$" "" name ${file})
  string(APPEND entries "      {\"${name}\", R\"stdlib(${text})stdlib\"},\n")
endforeach()
file(WRITE ${OUTPUT} "#include \"frontend/stdlib.h\"

#include <vector>

std::span<const dslc::StdlibFile> dslc::stdlibFiles() {
  static const std::vector<StdlibFile> files = {
${entries}  };
  return files;
}
")
