add_executable(example-solve solve.cpp)
target_link_libraries(example-solve PRIVATE cholfact::cholfact $<TARGET_NAME_IF_EXISTS:accel>)
