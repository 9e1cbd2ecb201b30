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
  target_link_libraries(${name}
    INTERFACE cholfact_headers $<TARGET_OBJECTS:accel_anchor> ${name}_shared)
endfunction()
