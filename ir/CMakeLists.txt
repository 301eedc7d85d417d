dslc_library(ir)
