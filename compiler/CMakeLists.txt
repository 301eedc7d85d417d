add_executable(dslc main.cpp)
file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cpp)
list(FILTER sources EXCLUDE REGEX "/main\\.cpp$")
add_library(dslc_compiler STATIC ${sources})
target_link_libraries(dslc_compiler PUBLIC dslc_frontend dslc_passes dslc_backend)
target_link_libraries(dslc PRIVATE dslc_compiler)
set_source_files_properties(commands.cpp PROPERTIES
  COMPILE_DEFINITIONS DSLC_VERSION="${PROJECT_VERSION}")
add_dependencies(dslc dsl_runtime)

# Lets the driver link while some declared functions have no body: calling one names it.
target_link_options(dslc PRIVATE -Wl,--unresolved-symbols=ignore-all -Wl,-z,lazy)
