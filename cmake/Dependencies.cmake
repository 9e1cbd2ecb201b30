# Finds every dependency, and prints what was found.

# Defines the target dependency::NAME for a library that may ship without a CMake package.
function(cholfact_find_library name header)
  cmake_parse_arguments(PARSE_ARGV 2 arg "" "REQUIRED_FROM" "")
  string(TOUPPER ${name} prefix)
  find_path(${prefix}_INCLUDE_DIR ${header} PATH_SUFFIXES suitesparse)
  find_library(${prefix}_LIBRARY ${name})
  if(${prefix}_INCLUDE_DIR AND ${prefix}_LIBRARY)
    add_library(dependency::${name} UNKNOWN IMPORTED)
    set_target_properties(dependency::${name} PROPERTIES
      IMPORTED_LOCATION ${${prefix}_LIBRARY}
      INTERFACE_INCLUDE_DIRECTORIES ${${prefix}_INCLUDE_DIR})
    message(STATUS "cholfact: ${name}: ${${prefix}_LIBRARY}")
  elseif(arg_REQUIRED_FROM)
    message(FATAL_ERROR "${header} or lib${name} is missing. Install ${arg_REQUIRED_FROM}, "
                        "or add its prefix to CMAKE_PREFIX_PATH.")
  else()
    message(STATUS "cholfact: ${name}: not found (optional)")
  endif()
endfunction()

find_package(Threads REQUIRED)
find_package(ZLIB REQUIRED)
# Prefers OpenBLAS unless BLA_VENDOR names another.
if(NOT BLA_VENDOR AND NOT DEFINED ENV{BLA_VENDOR})
  set(BLA_VENDOR OpenBLAS)
  find_package(LAPACK QUIET)
  if(NOT LAPACK_FOUND)
    unset(BLA_VENDOR)
  endif()
endif()
find_package(LAPACK REQUIRED)
message(STATUS "cholfact: BLAS and LAPACK: ${LAPACK_LIBRARIES}")
cholfact_find_library(amd amd.h REQUIRED_FROM libsuitesparse-dev)
cholfact_find_library(metis metis.h REQUIRED_FROM libmetis-dev)

# Both are headers alone, and only the programs use them.
find_path(CLI11_INCLUDE_DIR CLI/CLI.hpp REQUIRED)
find_path(JSON_INCLUDE_DIR nlohmann/json.hpp REQUIRED)
add_library(dependency::flags_and_json INTERFACE IMPORTED)
target_include_directories(dependency::flags_and_json
  INTERFACE ${CLI11_INCLUDE_DIR} ${JSON_INCLUDE_DIR})

set(CHOLFACT_HAS_CUDA OFF)
if(CHOLFACT_CUDA)
  find_package(CUDAToolkit 12 QUIET)
endif()
if(CHOLFACT_CUDA AND CUDAToolkit_FOUND)
  if(NOT CMAKE_CUDA_COMPILER AND NOT DEFINED ENV{CUDACXX})
    set(CMAKE_CUDA_COMPILER ${CUDAToolkit_NVCC_EXECUTABLE})
  endif()
  if(NOT CMAKE_CUDA_ARCHITECTURES AND NOT DEFINED ENV{CUDAARCHS})
    # Machine code for Ampere, Ada and Hopper, and PTX that the driver compiles for later GPUs.
    set(CMAKE_CUDA_ARCHITECTURES 80-real 90 CACHE STRING "CUDA architectures")
  endif()
  enable_language(CUDA)
  set(CHOLFACT_HAS_CUDA ON)
  message(STATUS "cholfact: CUDA ${CUDAToolkit_VERSION}: libaccel will be built")
else()
  message(STATUS "cholfact: CUDA 12 or later not found, or turned off: CPU only")
endif()

if(CHOLFACT_TESTS OR CHOLFACT_BENCH)
  cholfact_find_library(cholmod cholmod.h)
endif()
if(CHOLFACT_BENCH AND CHOLFACT_HAS_CUDA)
  cholfact_find_library(cudss cudss.h)
endif()
if(CHOLFACT_TESTS)
  find_package(GTest)
endif()
