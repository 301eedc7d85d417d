# Writes OUTPUT, the C++ source that defines manualText, from the PAGES.
set(all "")
foreach(page IN LISTS PAGES)
  file(READ ${page} text)
  string(APPEND all "${text}")
endforeach()
file(WRITE ${OUTPUT} "#include \"compiler/editor/manual.h\"

const char *const dslc::editor::manualText = R\"manual(${all})manual\";
")
