# SELFTEST_WARNINGS
# Sets WARNING_CFLAGS and WARNING_CXXFLAGS.
AC_DEFUN([SELFTEST_WARNINGS], [
  AC_ARG_ENABLE([werror], [AS_HELP_STRING([--enable-werror], [treat warnings as errors])])
  warnings="-Wall -Wextra -Wshadow -Wformat=2 -Wundef -Wvla -Wpointer-arith"
  # Text from the driver is cut to fit fixed fields on purpose.
  warnings="$warnings -Wno-format-truncation"
  AS_IF([test "$enable_werror" = yes], [warnings="$warnings -Werror"])
  AC_SUBST([WARNING_CFLAGS], ["$warnings -Wstrict-prototypes -Wmissing-prototypes"])
  AC_SUBST([WARNING_CXXFLAGS], ["$warnings"])
])

# SELFTEST_SANITIZER
# Sets SANITIZER_FLAGS, and SANITIZER_RUNTIME to the library that an ordinary collectd has to
# preload before it can load an instrumented module.
AC_DEFUN([SELFTEST_SANITIZER], [
  AC_ARG_ENABLE([sanitizer],
    [AS_HELP_STRING([--enable-sanitizer=LIST], [instrument host code: address,undefined or thread])],
    [], [enable_sanitizer=no])
  AS_CASE([$enable_sanitizer],
    [no], [],
    [address | address,undefined], [SANITIZER_RUNTIME=`$CC -print-file-name=libasan.so`],
    [thread], [SANITIZER_RUNTIME=`$CC -print-file-name=libtsan.so`],
    [AC_MSG_ERROR([--enable-sanitizer takes "address,undefined" or "thread", not "$enable_sanitizer"])])
  AS_IF([test "$enable_sanitizer" != no],
    [SANITIZER_FLAGS="-fsanitize=$enable_sanitizer -fno-sanitize-recover=all -fno-omit-frame-pointer"])
  AC_SUBST([SANITIZER_FLAGS])
  AC_SUBST([SANITIZER_RUNTIME])
])
