# Build type, output folders and compiler flags.

if(PROJECT_IS_TOP_LEVEL AND NOT CMAKE_BUILD_TYPE AND NOT CMAKE_CONFIGURATION_TYPES)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "Build type" FORCE)
endif()
# A parent project without a build type would get a solver that is many times slower.
if(NOT CMAKE_BUILD_TYPE AND NOT CMAKE_CONFIGURATION_TYPES AND NOT CMAKE_CXX_FLAGS MATCHES "-O")
  add_compile_options("$<$<COMPILE_LANGUAGE:CXX>:-O3>")
endif()

include(GNUInstallDirs)

set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)
set(CMAKE_LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib)
set(CMAKE_BUILD_RPATH_USE_ORIGIN ON)
if(PROJECT_IS_TOP_LEVEL)
  set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
endif()
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_CXX_COMPILE_OPTIONS_PIE -fPIC)  # as for libraries, whose precompiled headers they share
set(CMAKE_VISIBILITY_INLINES_HIDDEN ON)
set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CUDA_STANDARD 17)  # CMake 3.25.1, as in Debian 12, cannot ask nvcc for C++20
foreach(language CXX CUDA)
  set(CMAKE_${language}_STANDARD_REQUIRED ON)
  set(CMAKE_${language}_EXTENSIONS OFF)
endforeach()

set(CMAKE_COMPILE_WARNING_AS_ERROR ${CHOLFACT_WERROR})
add_compile_options(
  "$<$<COMPILE_LANGUAGE:C,CXX>:-Wall;-Wextra;-Wpedantic;-Wshadow;-fno-semantic-interposition>"
  "$<$<COMPILE_LANGUAGE:CUDA>:-Xcompiler=-Wall,-Wextra;-lineinfo>")

# A parent project must ask for ccache. Whoever runs CMake may choose another launcher.
if((PROJECT_IS_TOP_LEVEL OR CHOLFACT_CCACHE) AND NOT DEFINED CMAKE_CXX_COMPILER_LAUNCHER)
  find_program(CHOLFACT_CCACHE ccache DOC "The path of ccache, or OFF to compile without it")
  if(CHOLFACT_CCACHE)
    # ccache passes over whatever uses a precompiled header unless it has this sloppiness. With a
    # base folder, checkouts share their results. In depend mode, a miss runs no extra preprocessor.
    # Huge pages make Clang a tenth faster.
    foreach(language C CXX CUDA)
      set(CMAKE_${language}_COMPILER_LAUNCHER env CCACHE_SLOPPINESS=pch_defines,time_macros
        CCACHE_BASEDIR=${PROJECT_SOURCE_DIR} CCACHE_DEPEND=1 GLIBC_TUNABLES=glibc.malloc.hugetlb=1
        ${CHOLFACT_CCACHE})
    endforeach()
    # Clang would refuse a cached precompiled header whose source has since been written again.
    add_compile_options("$<$<COMPILE_LANG_AND_ID:CXX,Clang>:SHELL:-Xclang -fno-pch-timestamp>")
  endif()
endif()

if(CHOLFACT_SANITIZE)
  # Quick to build, with the lines for reports and the standard library's checks of bounds.
  set(CMAKE_CXX_FLAGS_RELEASE "-O1 -g1 -fno-omit-frame-pointer -D_GLIBCXX_ASSERTIONS")
  add_compile_options(
    "$<$<COMPILE_LANGUAGE:CXX>:-fsanitize=${CHOLFACT_SANITIZE};-fno-sanitize-recover=all>"
    "$<$<BOOL:${CHOLFACT_FUZZ}>:-fsanitize=fuzzer-no-link>")
  add_link_options("$<$<LINK_LANGUAGE:CXX>:-fsanitize=${CHOLFACT_SANITIZE}>")
endif()
