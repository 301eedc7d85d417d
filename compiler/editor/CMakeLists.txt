dslc_library(editor dslc_frontend)
target_compile_definitions(dslc_editor PRIVATE DSLC_VERSION="${PROJECT_VERSION}")

# The editor shows the manual's words for what is built in.
set(manual ${PROJECT_SOURCE_DIR}/docs/language.md ${PROJECT_SOURCE_DIR}/docs/derivatives.md)
add_custom_command(
  OUTPUT manual_text.cpp
  COMMAND ${CMAKE_COMMAND} "-DPAGES=${manual}" -DOUTPUT=manual_text.cpp
          -P ${CMAKE_CURRENT_SOURCE_DIR}/embed_manual.cmake
  DEPENDS embed_manual.cmake ${manual} VERBATIM)
target_sources(dslc_editor PRIVATE manual_text.cpp)
