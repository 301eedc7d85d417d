dslc_library(backend dslc_ir)
