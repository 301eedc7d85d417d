# Writes the bytes of PROGRAM, or none if that is empty, as the C++ source OUTPUT.
if(PROGRAM)
  file(READ ${PROGRAM} bytes HEX)
  string(REGEX REPLACE "(..)" "\\\\x\\1" bytes "${bytes}")
endif()
file(WRITE ${OUTPUT} "#include <string_view>
namespace dslc::formats {
static const char bytes[] = \"${bytes}\";
std::string_view dicomReaderProgram() { return {bytes, sizeof bytes - 1}; }
}\n")
