dslc_library(frontend dslc_ir)

file(GLOB_RECURSE stdlib_sources CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/stdlib/*.dsl)
add_custom_command(
  OUTPUT stdlib_files.cpp
  COMMAND ${CMAKE_COMMAND} -DFOLDER=${PROJECT_SOURCE_DIR}/stdlib -DOUTPUT=stdlib_files.cpp
          -P ${CMAKE_CURRENT_SOURCE_DIR}/embed_stdlib.cmake
  DEPENDS embed_stdlib.cmake ${stdlib_sources})
target_sources(dslc_frontend PRIVATE stdlib_files.cpp)
