dslc_library(compiler dslc_frontend dslc_passes dslc_backend)
add_executable(dslc main.cpp)
# Each pass rebuilds the IR, and glibc's allocator would take a fifth of a large compilation.
find_library(MIMALLOC mimalloc REQUIRED)
target_link_libraries(dslc_compiler PUBLIC ${MIMALLOC})
target_link_libraries(dslc PRIVATE dslc_compiler)
target_compile_definitions(dslc_compiler PRIVATE DSLC_VERSION="${PROJECT_VERSION}")
add_dependencies(dslc dsl_runtime)
# The wheel brings its own copy of the allocator.
set_target_properties(dslc PROPERTIES BUILD_RPATH "$ORIGIN/../lib/dslc")

add_subdirectory(viewer)

# The editor shows the manual's words for what is built in.
set(manual ${PROJECT_SOURCE_DIR}/docs/language.md ${PROJECT_SOURCE_DIR}/docs/derivatives.md)
add_custom_command(
  OUTPUT manual_text.cpp
  COMMAND ${CMAKE_COMMAND} "-DPAGES=${manual}" -DOUTPUT=manual_text.cpp
          -P ${CMAKE_CURRENT_SOURCE_DIR}/editor/embed_manual.cmake
  DEPENDS editor/embed_manual.cmake ${manual} VERBATIM)
target_sources(dslc_compiler PRIVATE manual_text.cpp)
