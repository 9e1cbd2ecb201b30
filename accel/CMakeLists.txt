add_library(accel_anchor OBJECT anchor.c)
target_link_libraries(accel_anchor PRIVATE cholfact_headers)

# Planning is plain C++, so that it is built and tested without CUDA.
add_library(accel_planning STATIC
  plan/batches.cpp plan/schedule.cpp plan/tables.cpp plan/validate.cpp)
target_include_directories(accel_planning PUBLIC .)
target_link_libraries(accel_planning PUBLIC cholfact_headers)

if(NOT CHOLFACT_HAS_CUDA)
  return()
endif()

# Everything behind accel.h. The tests link it directly, to send small fronts down every path.
add_library(accel_device STATIC
  context.cpp
  kernels/diagonal.cu
  kernels/small_fronts.cu
  kernels/sweep_small.cu
  kernels/sweep_tiles.cu
  kernels/tiles.cu
  resident.cpp
  resident_solve.cpp
  runtime/cuda.cpp
  runtime/lanes.cpp
  runtime/libraries.cpp
  runtime/replay.cpp)
target_link_libraries(accel_device
  PUBLIC accel_planning CUDA::cudart_static CUDA::cublas CUDA::cusolver ${CMAKE_DL_LIBS})

cholfact_add_accel_library(accel ${CMAKE_LIBRARY_OUTPUT_DIRECTORY} accel.cpp)
target_link_libraries(accel_shared PRIVATE accel_device)
target_link_options(accel_shared PRIVATE LINKER:--exclude-libs,ALL)
add_library(cholfact::accel ALIAS accel)
