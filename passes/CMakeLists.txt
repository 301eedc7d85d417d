dslc_library(passes dslc_ir)
