# find_package(dslc) gives the compiler as dslc::dslc, and two functions:
#
#   dslc_add_executable(NAME FILE [OPTION...])   builds the program NAME in the current build folder
#   dslc_add_library(NAME FILE [OPTION...])      a static library to link; its header is NAME.h
#
# Each is built again when FILE, a module that it imports or a file that it embeds changes.
if(NOT TARGET dslc::dslc)
  get_filename_component(_dslc_prefix "${CMAKE_CURRENT_LIST_DIR}/../../.." ABSOLUTE)
  add_executable(dslc::dslc IMPORTED GLOBAL)
  set_target_properties(dslc::dslc PROPERTIES IMPORTED_LOCATION "${_dslc_prefix}/bin/dslc")
endif()

function(_dslc_compile target file output)
  cmake_parse_arguments(PARSE_ARGV 3 arg "" "HEADER" "OPTIONS")
  get_filename_component(file "${file}" ABSOLUTE)
  add_custom_command(
    OUTPUT "${output}" ${arg_HEADER}
    COMMAND dslc::dslc "${file}" ${arg_OPTIONS} -o "${output}" "--depfile=${output}.d"
    DEPENDS dslc::dslc "${file}"
    DEPFILE "${output}.d"
    VERBATIM)
  add_custom_target(${target} ALL DEPENDS "${output}")
endfunction()

function(dslc_add_executable name file)
  _dslc_compile(${name}_dslc "${file}" "${CMAKE_CURRENT_BINARY_DIR}/${name}" OPTIONS ${ARGN})
endfunction()

function(dslc_add_library name file)
  set(folder "${CMAKE_CURRENT_BINARY_DIR}/${name}.dslc")
  file(MAKE_DIRECTORY "${folder}")
  _dslc_compile(${name}_dslc "${file}" "${folder}/lib${name}.a" HEADER "${folder}/${name}.h"
                OPTIONS --emit=static ${ARGN})
  add_library(${name} STATIC IMPORTED GLOBAL)
  set_target_properties(${name} PROPERTIES
    IMPORTED_LOCATION "${folder}/lib${name}.a"
    INTERFACE_INCLUDE_DIRECTORIES "${folder}"
    INTERFACE_LINK_LIBRARIES "m;pthread;${CMAKE_DL_LIBS}")
  add_dependencies(${name} ${name}_dslc)
endfunction()
