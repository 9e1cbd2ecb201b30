add_executable(example-solve solve.cpp)
target_link_libraries(example-solve PRIVATE cholfact::cholfact $<TARGET_NAME_IF_EXISTS:accel>)

if(TARGET accel)
  add_executable(example-dense-cholesky dense_cholesky.c)
  target_link_libraries(example-dense-cholesky PRIVATE cholfact::accel m)
endif()
