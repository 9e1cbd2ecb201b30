# How the shared libraries are made.

add_library(cholfact_headers INTERFACE)
target_include_directories(cholfact_headers INTERFACE ${PROJECT_SOURCE_DIR}/include)
target_compile_features(cholfact_headers INTERFACE cxx_std_20)

set(cholfact_FORTRAN_SOURCE ${PROJECT_SOURCE_DIR}/include/cholfact/cholfact.f90 CACHE INTERNAL "")

# A version script says what a library exports, and calls within the library bind there.
function(cholfact_export_only target map)
  set(map ${CMAKE_CURRENT_FUNCTION_LIST_DIR}/${map})
  target_link_options(${target} PRIVATE -Xlinker --version-script=${map} -Xlinker -Bsymbolic-functions)
  set_property(TARGET ${target} APPEND PROPERTY LINK_DEPENDS ${map})
endfunction()

# cholfact_add_solver_library(NAME EXPORT_NAME SOURCE...) builds what users know as cholfact::EXPORT_NAME.
function(cholfact_add_solver_library name export_name)
  add_library(${name} SHARED ${ARGN})
  add_library(cholfact::${export_name} ALIAS ${name})
  target_link_libraries(${name} PUBLIC $<BUILD_INTERFACE:cholfact_headers>)
  target_compile_features(${name} PUBLIC cxx_std_20)
  cholfact_export_only(${name} cholfact.map)
  # The C++ structs grow between minor versions, so programs must then be compiled again.
  set_target_properties(${name} PROPERTIES
    EXPORT_NAME ${export_name} SOVERSION ${PROJECT_VERSION_MAJOR}.${PROJECT_VERSION_MINOR})
endfunction()

# cholfact_add_accel_library(NAME FOLDER SOURCE...) builds an implementation of accel.h in FOLDER.
#
# The solver refers to accel.h only weakly, and under --as-needed the linker drops a library that
# nothing refers to strongly. So libaccel.so is a linker script. It names the real library,
# libaccel.so.1, and an anchor object that holds one strong reference.
#
# Link NAME to use the library. NAME_shared is the real library, for setting how it is built.
function(cholfact_add_accel_library name folder)
  add_library(${name}_shared SHARED ${ARGN})
  target_link_libraries(${name}_shared PRIVATE cholfact_headers)
  # With the version in the suffix, CMake makes no libaccel.so link in the script's place.
  set_target_properties(${name}_shared PROPERTIES
    OUTPUT_NAME accel SUFFIX .so.1 LIBRARY_OUTPUT_DIRECTORY ${folder})

  add_dependencies(${name}_shared accel_anchor)
  add_custom_command(TARGET ${name}_shared POST_BUILD
    COMMAND ${CMAKE_COMMAND} -E copy $<TARGET_OBJECTS:accel_anchor> ${folder}/libaccel_anchor.o
    VERBATIM)
  file(CONFIGURE OUTPUT ${folder}/libaccel.so CONTENT "INPUT(libaccel_anchor.o libaccel.so.1)\n")

  add_library(${name} INTERFACE)
  target_link_libraries(${name} INTERFACE
    $<BUILD_INTERFACE:cholfact_headers>
    $<BUILD_INTERFACE:$<TARGET_OBJECTS:accel_anchor>>
    $<INSTALL_INTERFACE:$<INSTALL_PREFIX>/${CMAKE_INSTALL_LIBDIR}/libaccel_anchor.o>
    ${name}_shared)
endfunction()
