# The unit tests replay Inputs/NAME through each target. `test/fuzz/run` builds the fuzzers.
file(GLOB sources CONFIGURE_DEPENDS *_targets.cpp)
add_library(fuzz_targets STATIC EXCLUDE_FROM_ALL ${sources})
target_link_libraries(fuzz_targets PUBLIC dslc_editor)

option(DSLC_FUZZER "Build the libFuzzer program; the flags must instrument everything" OFF)
if(DSLC_FUZZER)
  add_executable(fuzzer fuzzer.cpp)
  target_link_libraries(fuzzer PRIVATE fuzz_targets)
  target_link_options(fuzzer PRIVATE -fsanitize=fuzzer)
endif()
