add_subdirectory(runtime/formats)

# The archive that programs and libraries link. A linker takes only the members that they use.
file(GLOB sources CONFIGURE_DEPENDS runtime/*.cpp runtime/executable/*.cpp runtime/gpu/*.cpp
  runtime/library/*.cpp runtime/viewed/*.cpp)
add_library(dsl_runtime STATIC ${sources} $<TARGET_OBJECTS:dslc_formats>)
set(runtime_folder ${PROJECT_BINARY_DIR}/lib/dslc)
set_target_properties(dsl_runtime PROPERTIES
  ARCHIVE_OUTPUT_DIRECTORY ${runtime_folder}
  POSITION_INDEPENDENT_CODE ON CXX_VISIBILITY_PRESET hidden VISIBILITY_INLINES_HIDDEN ON)
target_compile_options(dsl_runtime PRIVATE
  -O2 -g0 -fno-exceptions -fno-rtti -ffunction-sections -fdata-sections)
if(CMAKE_SYSTEM_PROCESSOR MATCHES "x86_64")
  set_source_files_properties(runtime/index_query_avx2.cpp runtime/sort_avx2.cpp PROPERTIES
    COMPILE_OPTIONS "-mavx2;-mfma")
  set_source_files_properties(runtime/index_query_avx512.cpp runtime/sort_avx512.cpp PROPERTIES
    COMPILE_OPTIONS "-mavx512f;-mfma")
endif()
target_link_libraries(dsl_runtime PUBLIC ${CMAKE_DL_LIBS} m pthread)

file(MAKE_DIRECTORY ${runtime_folder})
foreach(source abi.h executable/network.h executable/mpi.c)
  configure_file(runtime/${source} ${runtime_folder} COPYONLY)
endforeach()
