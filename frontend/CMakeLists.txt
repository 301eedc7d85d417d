dslc_library(frontend dslc_ir)

file(GLOB_RECURSE stdlib_sources CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/stdlib/*.dsl)
add_custom_command(
  OUTPUT stdlib_files.cpp
  COMMAND ${CMAKE_COMMAND} -DFOLDER=${PROJECT_SOURCE_DIR}/stdlib -DOUTPUT=stdlib_files.cpp
          -P ${CMAKE_CURRENT_SOURCE_DIR}/embed_stdlib.cmake
  DEPENDS embed_stdlib.cmake ${stdlib_sources})
target_sources(dslc_frontend PRIVATE stdlib_files.cpp)

find_program(RE2C re2c REQUIRED)
add_custom_command(
  OUTPUT lexer.cpp
  COMMAND ${RE2C} -W -Werror --utf8 --input-encoding utf8 --no-generation-date --no-debug-info
          -o lexer.cpp ${CMAKE_CURRENT_SOURCE_DIR}/lexer.re
  DEPENDS lexer.re)

find_package(BISON 3.8 REQUIRED)
add_custom_command(
  OUTPUT parser.cpp parser.h
  COMMAND ${BISON_EXECUTABLE} -Wall -Werror --no-lines --header=parser.h -o parser.cpp
          ${CMAKE_CURRENT_SOURCE_DIR}/parser.y
  DEPENDS parser.y)
set_source_files_properties(parser.cpp PROPERTIES COMPILE_OPTIONS -Wno-unused-but-set-variable)
target_sources(dslc_frontend PRIVATE lexer.cpp parser.cpp parser.h)

# The lite runtime is linked statically, since every shared library delays each start of dslc.
set(Protobuf_USE_STATIC_LIBS ON)
# The generator must match the headers, which one from a conda environment on the PATH does not.
find_path(Protobuf_INCLUDE_DIR google/protobuf/service.h REQUIRED)
find_program(Protobuf_PROTOC_EXECUTABLE protoc HINTS ${Protobuf_INCLUDE_DIR}/../bin REQUIRED)
find_package(Protobuf REQUIRED)
add_custom_command(
  OUTPUT onnx.pb.cc onnx.pb.h
  COMMAND protobuf::protoc -I${CMAKE_CURRENT_SOURCE_DIR}/onnx --cpp_out=. onnx.proto
  DEPENDS onnx/onnx.proto)
target_sources(dslc_frontend PRIVATE onnx.pb.cc onnx.pb.h)
target_link_libraries(dslc_frontend PRIVATE protobuf::libprotobuf-lite)

# Clang 19 finds a deprecated call inside the std::stable_sort of GCC 12's library.
target_compile_options(dslc_frontend PRIVATE -Wno-deprecated-declarations)
