# Writes OUTPUT, the manual page, from the --help of the compiler DSLC, so that the two agree.
execute_process(COMMAND ${DSLC} --help OUTPUT_VARIABLE help COMMAND_ERROR_IS_FATAL ANY)
string(REPLACE "-" "\\-" help "${help}")
string(REGEX MATCH "^usage: (.*)\n\n(FILE.*)\n\noptions:(.*)\n$" whole "${help}")
set(usage "\n  ${CMAKE_MATCH_1}")
set(description "${CMAKE_MATCH_2}")
set(options "${CMAKE_MATCH_3}")
foreach(table usage options)
  string(REGEX REPLACE "\n +([^ \n]+( [^ \n]+)*)  +" "\n.TP\n\\\\fB\\1\\\\fR\n" ${table} "${${table}}")
endforeach()

file(WRITE ${OUTPUT} ".TH DSLC 1
.SH NAME
dslc \\- compile programs on tensors, images and fields to native code
.SH SYNOPSIS${usage}
.SH DESCRIPTION
${description}
.SH OPTIONS${options}
.SH ENVIRONMENT
.TP
.B DSLC_CC
the C compiler that links programs; by default cc
.TP
.B DSLC_CACHE_DIR
where run and call keep executables; by default ~/.cache/dslc
.SH EXIT STATUS
0 on success, 1 for a fault in the program or its files, 2 for a wrong command line, and 70 for a
fault of the compiler.
.SH SEE ALSO
The manual in share/doc/dslc, under the prefix where dslc is installed.
")
