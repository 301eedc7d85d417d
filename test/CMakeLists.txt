add_subdirectory(fuzz)

find_package(GTest QUIET)
find_program(DSLC_PYTHON python3 HINTS /usr/bin)
find_file(DSLC_LIT lit.py HINTS ${LLVM_INSTALL_PREFIX}/build/utils/lit)
if(NOT GTest_FOUND OR NOT DSLC_PYTHON OR NOT DSLC_LIT)
  message(STATUS "No tests: they need GoogleTest, Python and LLVM's lit")
  return()
endif()

file(GLOB unit_sources CONFIGURE_DEPENDS unit/*.cpp)
add_executable(unit_tests EXCLUDE_FROM_ALL ${unit_sources})
target_compile_definitions(unit_tests PRIVATE DSLC_SOURCE_DIR="${PROJECT_SOURCE_DIR}")
target_link_libraries(unit_tests PRIVATE dslc_compiler fuzz_targets GTest::gtest_main GTest::gmock
                      dsl_runtime)
# Optimising the tests' own code costs far more than it saves.
target_compile_options(unit_tests PRIVATE -O0)
dslc_precompile(unit_tests <gmock/gmock.h>)

# `build/bin/lit PATH...` runs any tests of the source tree against this build.
configure_file(lit.in ${CMAKE_RUNTIME_OUTPUT_DIRECTORY}/lit @ONLY
               FILE_PERMISSIONS OWNER_READ OWNER_WRITE OWNER_EXECUTE GROUP_READ GROUP_EXECUTE)
