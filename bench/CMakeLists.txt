add_library(bench_measure OBJECT measure.cpp)
add_library(bench_measure_part OBJECT measure_part.cpp)
foreach(main bench_measure bench_measure_part)
  target_link_libraries(${main}
    PUBLIC cholfact_generators cholfact_program_support Threads::Threads
    PRIVATE dependency::flags_and_json)
endforeach()

# suite.py runs whichever of these programs exist, and inverse.py and schur.py those with PARTS.
function(add_contender name source)
  cmake_parse_arguments(PARSE_ARGV 2 arg PARTS "" "")
  add_library(contender-${name} OBJECT ${source})
  target_link_libraries(contender-${name}
    PUBLIC cholfact_generators cholfact_program_support ${arg_UNPARSED_ARGUMENTS})
  set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})
  add_executable(bench-${name})
  target_link_libraries(bench-${name} PRIVATE bench_measure contender-${name})
  if(arg_PARTS)
    add_executable(study-part-${name})
    target_link_libraries(study-part-${name} PRIVATE bench_measure_part contender-${name})
  endif()
endfunction()

add_contender(cholfact-cpu cholfact_cpu.cpp PARTS)

if(TARGET accel)
  add_contender(cholfact-gpu cholfact_gpu.cpp accel CUDA::cudart_static)
  add_contender(cholfact-vram cholfact_vram.cpp PARTS accel CUDA::cudart_static)
endif()

if(TARGET dependency::cholmod)
  add_contender(cholmod cholmod.cpp dependency::cholmod ${CMAKE_DL_LIBS})
endif()

if(TARGET dependency::mkl_intel_lp64)
  # These libraries need each other without saying so, and only the first is called from here.
  cmake_path(GET MKL_INTEL_LP64_LIBRARY PARENT_PATH mkl_folder)
  find_library(MKL_THREADING_LAYER mkl_intel_thread HINTS ${mkl_folder} REQUIRED)
  find_library(MKL_CORE mkl_core HINTS ${mkl_folder} REQUIRED)
  find_library(MKL_OPENMP iomp5 HINTS ${mkl_folder} REQUIRED)
  add_contender(pardiso pardiso.cpp -Wl,--push-state,--no-as-needed dependency::mkl_intel_lp64
    ${MKL_THREADING_LAYER} ${MKL_CORE} ${MKL_OPENMP} atomic -Wl,--pop-state)
endif()

if(TARGET cholfact_mpi)
  add_contender(cholfact-mpi cholfact_mpi.cpp cholfact_mpi)
endif()

if(TARGET dependency::dmumps)
  add_contender(mumps mumps.cpp PARTS dependency::dmumps cholfact_mpi cholfact_internals LAPACK::LAPACK)
  target_compile_definitions(contender-mumps PRIVATE BENCH_SAME_ORDERING=false)
  add_contender(mumps-same mumps.cpp dependency::dmumps cholfact_mpi cholfact_internals LAPACK::LAPACK)
  target_compile_definitions(contender-mumps-same PRIVATE BENCH_SAME_ORDERING=true)
endif()

# For batches.py.
function(add_batch_contender name)
  add_executable(study-batch-${name} measure_batch.cpp ${name}_batch.cpp)
  target_link_libraries(study-batch-${name} PRIVATE cholfact_generators cholfact_program_support
    dependency::flags_and_json CUDA::cudart_static ${ARGN})
  set_target_properties(study-batch-${name} PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})
endfunction()

if(TARGET accel)
  add_batch_contender(cholfact accel)
endif()

if(TARGET dependency::cudss)
  # cuDSS is not at its best without its threading layer, so that is required.
  cmake_path(GET CUDSS_LIBRARY PARENT_PATH cudss_folder)
  find_library(CUDSS_THREADING_LAYER
    NAMES cudss_mtlayer_gomp libcudss_mtlayer_gomp.so.1 libcudss_mtlayer_gomp.so.0
    HINTS ${cudss_folder} REQUIRED)
  add_contender(cudss cudss.cpp PARTS dependency::cudss CUDA::cudart_static)
  target_compile_definitions(contender-cudss PRIVATE CUDSS_THREADING_LAYER="${CUDSS_THREADING_LAYER}")
  add_batch_contender(cudss dependency::cudss)
  target_compile_definitions(study-batch-cudss PRIVATE CUDSS_THREADING_LAYER="${CUDSS_THREADING_LAYER}")
endif()

# For reading.py.
add_executable(time-read time_read.cpp)
target_link_libraries(time-read PRIVATE cholfact_program_support)
set_target_properties(time-read PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})

add_subdirectory(studies)
