# Readers and writers, for the compiler and for executables. Only the codecs' headers are needed
# here: their libraries are loaded when a file calls for one.
if(CMAKE_CROSSCOMPILING)
  # This machine's headers suit any other of 64 bits and the same byte order.
  add_compile_options(-idirafter/usr/include/${CMAKE_HOST_SYSTEM_PROCESSOR}-linux-gnu)
else()
  foreach(codec ZLIB BZip2 PNG JPEG TIFF)
    find_package(${codec} REQUIRED)
  endforeach()
endif()

file(GLOB sources CONFIGURE_DEPENDS *.cpp)
add_library(dslc_formats STATIC ${sources})
set_target_properties(dslc_formats PROPERTIES
  POSITION_INDEPENDENT_CODE ON CXX_VISIBILITY_PRESET hidden VISIBILITY_INLINES_HIDDEN ON)
target_compile_options(dslc_formats PRIVATE
  -O2 -fno-exceptions -fno-rtti -ffunction-sections -fdata-sections)
target_include_directories(dslc_formats SYSTEM PRIVATE
  ${ZLIB_INCLUDE_DIRS} ${BZIP2_INCLUDE_DIRS} ${PNG_INCLUDE_DIRS} ${JPEG_INCLUDE_DIRS}
  ${TIFF_INCLUDE_DIRS})
target_link_libraries(dslc_formats PUBLIC ${CMAKE_DL_LIBS} m)
