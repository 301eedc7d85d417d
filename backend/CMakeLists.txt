dslc_library(backend dslc_ir)

set(runtime ${PROJECT_SOURCE_DIR}/stdlib/runtime)
file(GLOB pieces CONFIGURE_DEPENDS ${runtime}/library/*.c)
add_custom_command(
  OUTPUT pieces_text.cpp
  COMMAND ${CMAKE_COMMAND} -DFOLDER=${runtime} -DOUTPUT=pieces_text.cpp
          -P ${CMAKE_CURRENT_SOURCE_DIR}/library/embed_pieces.cmake
  DEPENDS library/embed_pieces.cmake ${runtime}/abi.h ${runtime}/library/library.h ${pieces})
target_sources(dslc_backend PRIVATE pieces_text.cpp)
