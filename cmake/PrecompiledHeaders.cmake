# Parsing the standard library takes about half of the build, so the targets share it precompiled.
# CMAKE_DISABLE_PRECOMPILE_HEADERS turns that off.

function(cholfact_precompile name)
  file(CONFIGURE OUTPUT ${PROJECT_BINARY_DIR}/${name}.cpp CONTENT "")
  add_library(${name} OBJECT ${PROJECT_BINARY_DIR}/${name}.cpp)
  list(TRANSFORM ARGN REPLACE ".+" "$<$<COMPILE_LANGUAGE:CXX>:<\\0$<ANGLE-R>>")
  target_precompile_headers(${name} PRIVATE ${ARGN})
endfunction()

function(cholfact_share_precompiled_headers)
  set(standard algorithm array atomic bit chrono cmath functional future limits map memory mutex
    numeric optional span sstream string thread vector)
  cholfact_precompile(cholfact_precompiled_standard ${standard})
  if(TARGET test_support)
    cholfact_precompile(cholfact_precompiled_tests ${standard} random gtest/gtest.h)
    target_link_libraries(cholfact_precompiled_tests PRIVATE GTest::gtest)
  endif()
  get_target_property(common_options cholfact_precompiled_standard COMPILE_OPTIONS)

  get_directory_property(folders SUBDIRECTORIES)
  # The examples go without, and so show that the public headers stand alone. Python.h must come first.
  list(FILTER folders EXCLUDE REGEX "/(examples|python)$")
  while(folders)
    list(POP_FRONT folders folder)
    get_directory_property(subfolders DIRECTORY ${folder} SUBDIRECTORIES)
    list(APPEND folders ${subfolders})
    get_directory_property(targets DIRECTORY ${folder} BUILDSYSTEM_TARGETS)
    foreach(target IN LISTS targets)
      get_target_property(options ${target} COMPILE_OPTIONS)
      get_target_property(sources ${target} SOURCES)
      get_target_property(links ${target} LINK_LIBRARIES)
      if(NOT options STREQUAL common_options OR NOT sources MATCHES "\\.cpp(;|$)")
        continue()  # GCC would refuse headers that were compiled with other options
      elseif(links MATCHES "GTest|test_support")
        target_precompile_headers(${target} REUSE_FROM cholfact_precompiled_tests)
      else()
        target_precompile_headers(${target} REUSE_FROM cholfact_precompiled_standard)
      endif()
    endforeach()
  endwhile()
endfunction()

cholfact_share_precompiled_headers()
