cmake_minimum_required(VERSION 3.25)
project(dslc VERSION 0.1.0 LANGUAGES C CXX)

set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)
if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release)
endif()

# Assertions stay on: a wrong number is worse than a slower compiler.
set(CMAKE_CXX_FLAGS_RELEASE -O2)

option(DSLC_WERROR "Treat compiler warnings as errors" OFF)
# Designated initialisers leave fields at their defaults on purpose.
add_compile_options(-Wall -Wextra -Wno-missing-field-initializers $<$<BOOL:${DSLC_WERROR}>:-Werror>)
include_directories(${PROJECT_SOURCE_DIR} ${PROJECT_BINARY_DIR})

option(DSLC_RUNTIME_ONLY "Build only the runtime, as for another machine" OFF)
if(DSLC_RUNTIME_ONLY)
  add_subdirectory(stdlib)
  return()
endif()

find_package(LLVM 19.1 REQUIRED CONFIG HINTS /usr/lib/llvm-19)
# LLVM is linked in, with only the targets that we write code for. So the compiler starts sooner, and
# its wheel needs none on the system.
execute_process(
  COMMAND ${LLVM_TOOLS_BINARY_DIR}/llvm-config --link-static --libfiles
          x86 aarch64 lto objcopy option passes
  OUTPUT_VARIABLE llvm_archives OUTPUT_STRIP_TRAILING_WHITESPACE COMMAND_ERROR_IS_FATAL ANY)
separate_arguments(llvm_archives)
list(FILTER llvm_archives EXCLUDE REGEX "libPolly")
find_library(ZSTD_ARCHIVE libzstd.a REQUIRED)
add_library(dslc_llvm INTERFACE)
target_include_directories(dslc_llvm SYSTEM INTERFACE ${LLVM_INCLUDE_DIRS})
target_link_libraries(dslc_llvm INTERFACE ${llvm_archives} ${ZSTD_ARCHIVE} z)
target_link_options(dslc_llvm INTERFACE -B${LLVM_TOOLS_BINARY_DIR} -fuse-ld=lld -Wl,--gc-sections)

# Most of the time to compile a file goes to these headers.
option(DSLC_PRECOMPILE "Precompile the common standard and LLVM headers" ON)
function(dslc_precompile target)
  if(DSLC_PRECOMPILE AND NOT CMAKE_CXX_COMPILER_LAUNCHER)
    target_precompile_headers(${target} PRIVATE
      <algorithm> <deque> <functional> <map> <memory> <optional> <span> <string> <vector>
      <llvm/ADT/ArrayRef.h> <llvm/ADT/DenseMap.h> <llvm/ADT/STLExtras.h> <llvm/ADT/Twine.h> ${ARGN})
  endif()
endfunction()

# Makes the library dslc_NAME from every source under the current folder.
function(dslc_library name)
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cpp)
  list(FILTER sources EXCLUDE REGEX "/(main\\.cpp$|node_modules/)")
  list(FILTER sources EXCLUDE REGEX "^${CMAKE_CURRENT_SOURCE_DIR}/(editor|viewer)/")
  add_library(dslc_${name} STATIC ${sources})
  dslc_precompile(dslc_${name})
  target_link_libraries(dslc_${name} PUBLIC dslc_llvm ${ARGN})
endfunction()

foreach(folder stdlib ir frontend passes backend compiler test)
  add_subdirectory(${folder})
endforeach()

include(compiler/install/install.cmake)
