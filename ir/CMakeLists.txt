dslc_library(ir dslc_formats)

# The budget of static evaluation counts steps, and should run out within seconds in any build.
set_source_files_properties(scalar.cpp constant.cpp type.cpp evaluator/machine.cpp
                            evaluator/arrays.cpp
                            PROPERTIES COMPILE_OPTIONS -O2 SKIP_PRECOMPILE_HEADERS ON)
