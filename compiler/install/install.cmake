# `cmake --install` and the Debian package. The compiler finds its runtime in ../lib/dslc, and holds
# the standard library itself, so the installed tree may be moved.
include(CMakePackageConfigHelpers)
set(here ${CMAKE_CURRENT_LIST_DIR})

install(TARGETS dslc RUNTIME DESTINATION bin)
install(DIRECTORY ${PROJECT_BINARY_DIR}/lib/dslc DESTINATION lib USE_SOURCE_PERMISSIONS)
install(DIRECTORY stdlib/ DESTINATION share/dslc/stdlib FILES_MATCHING PATTERN *.dsl
        PATTERN runtime EXCLUDE PATTERN python EXCLUDE)
install(DIRECTORY docs/ DESTINATION share/doc/dslc)
install(FILES LICENSE DESTINATION share/doc/dslc RENAME copyright)
install(FILES ${here}/completion.bash DESTINATION share/bash-completion/completions RENAME dslc)

install(CODE "set(DSLC \"$<TARGET_FILE:dslc>\")
              set(OUTPUT \"${PROJECT_BINARY_DIR}/dslc.1\")
              include(\"${here}/manual_page.cmake\")")
install(FILES ${PROJECT_BINARY_DIR}/dslc.1 DESTINATION share/man/man1)

write_basic_package_version_file(dslc-config-version.cmake COMPATIBILITY AnyNewerVersion)
install(FILES ${here}/dslc-config.cmake ${PROJECT_BINARY_DIR}/dslc-config-version.cmake
        DESTINATION lib/cmake/dslc)

set(CPACK_GENERATOR DEB)
set(CPACK_STRIP_FILES ON)
set(CPACK_PACKAGE_CONTACT "The dslc maintainers")
set(CPACK_PACKAGE_DESCRIPTION_SUMMARY "compiler for a language of tensors, images and fields")
set(CPACK_PACKAGE_DESCRIPTION
    "It compiles .dsl and Diderot programs, and ONNX models, to executables, libraries or C.")
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SECTION science)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
# The C compiler links programs. The codecs are loaded on demand, so the linker does not list them.
set(CPACK_DEBIAN_PACKAGE_DEPENDS
    "gcc | c-compiler, libc6-dev, zlib1g, libbz2-1.0, libpng16-16, libjpeg62-turbo, libtiff6")
set(CPACK_DEBIAN_PACKAGE_RECOMMENDS "libgdcm3.0, xdg-utils")
include(CPack)
