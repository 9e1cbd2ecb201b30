# What `cmake --install` and CPack give. Every path in it is relative, so the prefix can be moved.

include(CMakePackageConfigHelpers)
set(package_folder ${CMAKE_INSTALL_LIBDIR}/cmake/cholfact)
file(RELATIVE_PATH bin_to_lib ${CMAKE_INSTALL_FULL_BINDIR} ${CMAKE_INSTALL_FULL_LIBDIR})
file(RELATIVE_PATH pc_to_include
  ${CMAKE_INSTALL_FULL_LIBDIR}/pkgconfig ${CMAKE_INSTALL_FULL_INCLUDEDIR})

# Dependencies outside the system's folders are found where they were when this was built.
function(cholfact_search_from_origin path)
  set_property(TARGET ${ARGN} APPEND PROPERTY INSTALL_RPATH $ORIGIN${path})
  set_property(TARGET ${ARGN} PROPERTY INSTALL_RPATH_USE_LINK_PATH ON)
endfunction()

function(cholfact_install_library pc_name description library requires export_set)
  install(TARGETS ${ARGN} EXPORT ${export_set} INCLUDES DESTINATION ${CMAKE_INSTALL_INCLUDEDIR})
  install(EXPORT ${export_set} NAMESPACE cholfact:: DESTINATION ${package_folder})
  configure_file(cmake/library.pc.in ${pc_name}.pc @ONLY)
  install(FILES ${PROJECT_BINARY_DIR}/${pc_name}.pc DESTINATION ${CMAKE_INSTALL_LIBDIR}/pkgconfig)
endfunction()

install(DIRECTORY include/ TYPE INCLUDE)
install(FILES LICENSE TYPE DOC)
install(FILES LICENSE TYPE DOC RENAME copyright)  # where Debian's packages have it
cholfact_install_library(cholfact "${PROJECT_DESCRIPTION}" cholfact "" cholfact-targets cholfact)
cholfact_search_from_origin("" cholfact)

if(TARGET cholfact_mpi)
  cholfact_install_library(cholfact-mpi "cholfact across MPI ranks; compile with mpicc or mpicxx"
    cholfact_mpi "cholfact = ${PROJECT_VERSION}" cholfact-mpi-targets cholfact_mpi)
  cholfact_search_from_origin("" cholfact_mpi)
endif()

if(TARGET cholfact_petsc)
  install(TARGETS cholfact_petsc LIBRARY DESTINATION ${CMAKE_INSTALL_LIBDIR})
  cholfact_search_from_origin("" cholfact_petsc)
endif()

if(TARGET accel)
  cholfact_install_library(cholfact-accel "The GPU library of cholfact"
    accel "" cholfact-accel-targets accel accel_shared)
  install(FILES ${CMAKE_LIBRARY_OUTPUT_DIRECTORY}/libaccel.so
    ${CMAKE_LIBRARY_OUTPUT_DIRECTORY}/libaccel_anchor.o TYPE LIB)
endif()

if(CHOLFACT_PROGRAMS)
  install(TARGETS cholfact_program cholfact-cpu cholfact-gen)
  cholfact_search_from_origin(/${bin_to_lib} cholfact_program cholfact-cpu cholfact-gen)
endif()

if(CHOLFACT_PYTHON)
  cholfact_search_from_origin("" cholfact_python)
endif()

configure_package_config_file(cmake/cholfact-config.cmake.in cholfact-config.cmake
  INSTALL_DESTINATION ${package_folder} PATH_VARS CMAKE_INSTALL_INCLUDEDIR)
write_basic_package_version_file(cholfact-config-version.cmake COMPATIBILITY AnyNewerVersion)
install(FILES ${PROJECT_BINARY_DIR}/cholfact-config.cmake
  ${PROJECT_BINARY_DIR}/cholfact-config-version.cmake DESTINATION ${package_folder})

if(PROJECT_IS_TOP_LEVEL)
  set(CPACK_GENERATOR TGZ)
  set(CPACK_PACKAGE_FILE_NAME cholfact-${PROJECT_VERSION}-${CMAKE_SYSTEM_PROCESSOR})
  set(CPACK_PACKAGE_CONTACT "The cholfact authors")
  set(CPACK_PACKAGE_VENDOR "The cholfact authors")
  set(CPACK_RESOURCE_FILE_LICENSE ${PROJECT_SOURCE_DIR}/LICENSE)
  set(CPACK_RPM_PACKAGE_LICENSE BSD-3-Clause)
  set(CPACK_STRIP_FILES ON)
  set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
  set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
  set(CPACK_SOURCE_IGNORE_FILES /\\.git/ /build[^/]*/ _cache/ __pycache__)
  set(CPACK_VERBATIM_VARIABLES ON)
  include(CPack)
endif()
