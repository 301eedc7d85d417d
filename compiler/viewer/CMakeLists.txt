# The server of `dslc view`, and its page, which the server reads from its own folder.
set(folder ${PROJECT_BINARY_DIR}/lib/dslc/viewer)
find_library(HTTPLIB cpp-httplib REQUIRED)
add_executable(dslc-view main.cpp routes.cpp session.cpp)
set_target_properties(dslc-view PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${folder})
# These must match Debian's build of the library.
target_compile_definitions(dslc-view PRIVATE
  CPPHTTPLIB_OPENSSL_SUPPORT CPPHTTPLIB_ZLIB_SUPPORT CPPHTTPLIB_BROTLI_SUPPORT)
target_link_libraries(dslc-view PRIVATE dslc_llvm ${HTTPLIB})
add_dependencies(dslc dslc-view)

file(GLOB page CONFIGURE_DEPENDS page/*.js page/*.css page/*.html)
foreach(file ${page} /usr/share/javascript/three/three.min.js /usr/share/javascript/chart.js/chart.min.js
        /usr/share/javascript/three/examples/js/controls/OrbitControls.js)
  get_filename_component(name ${file} NAME)
  file(REAL_PATH ${file} file)
  configure_file(${file} ${folder}/page/${name} COPYONLY)
endforeach()
