# A libFuzzer program for each reader. Other builds only compile them, so that they are checked.
add_library(fuzzer_main OBJECT fuzzer.cpp)
target_include_directories(fuzzer_main PUBLIC ..)
target_link_libraries(fuzzer_main PUBLIC cholfact cholfact_internals cholfact_generators ZLIB::ZLIB)

foreach(reader factor matrix mesh permutation vectors)
  if(CHOLFACT_FUZZ)
    add_executable(fuzz_${reader} ${reader}.cpp)
    target_link_options(fuzz_${reader} PRIVATE -fsanitize=fuzzer)
  else()
    add_library(fuzz_${reader} OBJECT ${reader}.cpp)
  endif()
  target_link_libraries(fuzz_${reader} PRIVATE fuzzer_main)
endforeach()
