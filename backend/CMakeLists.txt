find_library(LLD_ELF lldELF HINTS ${LLVM_LIBRARY_DIR} REQUIRED)
find_library(LLD_COMMON lldCommon HINTS ${LLVM_LIBRARY_DIR} REQUIRED)
find_library(TCC libtcc.a REQUIRED)
dslc_library(backend dslc_ir ${LLD_ELF} ${LLD_COMMON} ${TCC})

# The linker would start every target and plug-in of LLVM, for link-time optimisation.
set(absent "extern \"C\" void _Z18getPollyPluginInfov() { __builtin_trap(); }\n")
foreach(target IN LISTS LLVM_TARGETS_TO_BUILD)
  if(NOT target MATCHES "^(X86|AArch64)$")
    foreach(part TargetInfo Target TargetMC AsmPrinter AsmParser)
      string(APPEND absent "extern \"C\" void LLVMInitialize${target}${part}() {}\n")
    endforeach()
  endif()
endforeach()
file(CONFIGURE OUTPUT absent_targets.cpp CONTENT "${absent}")
target_sources(dslc_backend PRIVATE ${CMAKE_CURRENT_BINARY_DIR}/absent_targets.cpp)

# What a C compiler would link beside a program.
file(MAKE_DIRECTORY ${PROJECT_BINARY_DIR}/lib/dslc/start)
foreach(name Scrt1.o crti.o crtn.o crtbeginS.o crtendS.o libgcc.a libc_nonshared.a)
  execute_process(COMMAND ${CMAKE_C_COMPILER} -print-file-name=${name}
                  OUTPUT_VARIABLE path OUTPUT_STRIP_TRAILING_WHITESPACE)
  configure_file(${path} ${PROJECT_BINARY_DIR}/lib/dslc/start/${name} COPYONLY)
endforeach()

set(runtime ${PROJECT_SOURCE_DIR}/stdlib/runtime)
file(GLOB pieces CONFIGURE_DEPENDS ${runtime}/library/*.c)
add_custom_command(
  OUTPUT pieces_text.cpp
  COMMAND ${CMAKE_COMMAND} -DFOLDER=${runtime} -DOUTPUT=pieces_text.cpp
          -P ${CMAKE_CURRENT_SOURCE_DIR}/library/embed_pieces.cmake
  DEPENDS library/embed_pieces.cmake ${runtime}/abi.h ${runtime}/library/library.h ${pieces})
target_sources(dslc_backend PRIVATE pieces_text.cpp)
