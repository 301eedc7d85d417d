add_subdirectory(editor)
dslc_library(compiler dslc_editor dslc_passes dslc_backend)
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
