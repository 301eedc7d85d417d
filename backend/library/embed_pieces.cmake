# Writes OUTPUT, the C++ source that defines the texts of pieces.h, from the runtime in FOLDER.
set(names abiHeaderText libraryHeaderText portablePiecesText marshalPiecesText)
set(files abi.h library/library.h library/portable.c library/marshal.c)
set(source "#include \"backend/library/pieces.h\"\n")
foreach(name file IN ZIP_LISTS names files)
  file(READ ${FOLDER}/${file} text)
  string(APPEND source "const char *const dslc::backend::${name} = R\"piece(${text})piece\";\n")
endforeach()
file(WRITE ${OUTPUT} "${source}")
