dslc_library(compiler dslc_frontend dslc_passes dslc_backend)
add_executable(dslc main.cpp)
target_link_libraries(dslc PRIVATE dslc_compiler)
target_compile_definitions(dslc_compiler PRIVATE DSLC_VERSION="${PROJECT_VERSION}")
add_dependencies(dslc dsl_runtime)

# Lets the driver link while some declared functions have no body: calling one names it.
target_link_options(dslc PRIVATE -Wl,--unresolved-symbols=ignore-all -Wl,-z,lazy)
