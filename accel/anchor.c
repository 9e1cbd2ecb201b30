/* The one strong reference that keeps libaccel in a program under --as-needed. */
#include "accel/accel.h"

__attribute__((used)) static const char* (*const anchor)(void) = accel_message;
