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

# DICOM is read by a small program that links GDCM. The runtime holds its bytes, so an executable
# needs no file of dslc's, and needs GDCM only once it meets DICOM.
if(NOT CMAKE_CROSSCOMPILING)
  find_path(GDCM_HEADERS gdcmReader.h PATH_SUFFIXES gdcm-3.0 gdcm-3.2 REQUIRED)
  file(GLOB sources CONFIGURE_DEPENDS dicom/*.cpp)
  add_executable(dicom_reader ${sources})
  set_target_properties(dicom_reader PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})
  target_include_directories(dicom_reader SYSTEM PRIVATE ${GDCM_HEADERS})
  target_link_options(dicom_reader PRIVATE -s)
  foreach(part MSFF DSED DICT Common)
    find_library(GDCM_${part} gdcm${part} REQUIRED)
    target_link_libraries(dicom_reader PRIVATE ${GDCM_${part}})
  endforeach()
  set(reader $<TARGET_FILE:dicom_reader>)
endif()
add_custom_command(
  OUTPUT dicom_reader_bytes.cpp
  COMMAND ${CMAKE_COMMAND} -DPROGRAM=${reader} -DOUTPUT=dicom_reader_bytes.cpp
          -P ${CMAKE_CURRENT_SOURCE_DIR}/dicom/embed.cmake
  DEPENDS dicom/embed.cmake ${reader})
target_sources(dslc_formats PRIVATE dicom_reader_bytes.cpp)
